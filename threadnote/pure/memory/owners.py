"""The owner of a note that was imported from a tool that stores several users' memories."""

from threadnote.pure.memory.note import Note

OWNER = "user_id"


def have_different_owners(one: Note, other: Note) -> bool:
    """Whether two notes belong to different users, and so are neither repeats nor conflicts."""
    first, second = one.extra.get(OWNER), other.extra.get(OWNER)
    return bool(first and second) and first != second
