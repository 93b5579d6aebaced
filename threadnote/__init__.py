"""Memory for coding agents that knows when it is wrong."""
