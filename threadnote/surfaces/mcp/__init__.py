"""The MCP server. A toolset is a table that gives operations the names that agents know."""
