"""What is built on the core. A feature is imported only by a flow, or by a later feature."""
