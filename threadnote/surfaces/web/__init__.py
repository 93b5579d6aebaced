"""The HTTP server: the operations as a JSON API, behind a guard."""
