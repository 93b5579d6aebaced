"""A note as the passages that are embedded. A model reads only a few hundred words at a time."""

import re

from threadnote.pure.memory.note import Note
from threadnote.pure.search.segment import headings

PASSAGE_LENGTH = 600
# What follows in a very long note is found by its words alone.
MOST_PASSAGES = 256
_BREAK = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？])|\n\s*\n")


def spans(text: str) -> list[tuple[int, int]]:
    """Where each passage starts and ends: after as many whole sentences as fit.

    >>> spans("One sentence. " * 50)
    [(0, 602), (602, 700)]
    """
    found: list[tuple[int, int]] = []
    start = 0
    while start < len(text) and len(found) < MOST_PASSAGES:
        end = _end_of_passage(text, start)
        if not text[start:end].isspace():
            found.append((start, end))
        start = end
    return found


def passages(note: Note) -> list[str]:
    """The texts to embed, at least one. Each carries the note's title, topic and tags."""
    heading = headings(note)[:200]
    texts = [" ".join(note.text[start:end].split()) for start, end in spans(note.text)] or [""]
    return [f"{heading}: {text}" for text in texts] if heading else texts


def _end_of_passage(text: str, start: int) -> int:
    limit = start + PASSAGE_LENGTH
    if limit >= len(text):
        return len(text)
    breaks = [each.end() for each in _BREAK.finditer(text, start + 1, limit + 2)]
    return breaks[-1] if breaks else text.rfind(" ", start + 1, limit) + 1 or limit
