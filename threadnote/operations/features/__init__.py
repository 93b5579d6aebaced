"""Features built on the core. Each is imported only by a flow or by a later feature."""
