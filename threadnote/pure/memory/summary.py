"""A note in brief, for lists and for replies that mention it."""

from datetime import datetime

from attrs import frozen

from threadnote.pure.memory.note import Kind, Note, Status

_EXCERPT_LENGTH = 200


@frozen(kw_only=True)
class Summary:
    id: str
    uri: str
    external_id: str | None
    title: str
    excerpt: str
    project: str | None
    topic: str | None
    kind: Kind
    status: Status
    tags: tuple[str, ...]
    created_at: datetime
    updated_at: datetime


def opening(text: str, length: int = _EXCERPT_LENGTH) -> str:
    """The start of a text on one line, with an ellipsis where it was cut.

    >>> opening("One two\\nthree four", 12)
    'One two thr…'
    """
    text = text.strip()
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length and len(text) <= length * 4 else line[: length - 1] + "…"


def summarise(note: Note) -> Summary:
    return Summary(
        id=note.id,
        uri=note.uri,
        external_id=note.external_id,
        title=note.title,
        excerpt=opening(note.text),
        project=note.project,
        topic=note.topic,
        kind=note.kind,
        status=note.status,
        tags=note.tags,
        created_at=note.created_at,
        updated_at=note.updated_at,
    )
