"""The optional connector to an OpenViking server."""
