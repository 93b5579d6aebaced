"""The HTTP server: the manager's pages and the operations as a JSON API, behind a guard."""
