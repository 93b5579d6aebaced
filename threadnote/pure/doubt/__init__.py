"""The engine that checks what a text claims against what a repository holds."""
