"""The command line, MCP and HTTP. They only translate requests to operations, and results back."""
