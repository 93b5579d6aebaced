"""The team server: MCP and the JSON API for callers on other machines, each with a token."""
