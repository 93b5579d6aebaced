"""Whose memory a note is, where it came from a tool that keeps those of several users."""

from threadnote.pure.memory.note import Note

OWNER = "user_id"


def have_different_owners(one: Note, other: Note) -> bool:
    """Whether they are about two people, and so neither repeat nor contradict each other."""
    first, second = one.extra.get(OWNER), other.extra.get(OWNER)
    return bool(first and second) and first != second
