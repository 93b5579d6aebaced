"""Text in Mermaid diagrams."""


def quoted(text: str) -> str:
    """A label that Mermaid reads as text, never as markup.

    >>> print(quoted('say "a < b"'))
    "say #34;a #60; b#34;"
    """
    safe = (c if c.isalnum() or c in " _-.,()?!'" else f"#{ord(c)};" for c in text)
    return f'"{"".join(safe)}"'
