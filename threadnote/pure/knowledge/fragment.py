"""A note together with its standing."""

import re
from datetime import datetime

from attrs import frozen

from threadnote.pure.memory.note import Note, NoteType, Status
from threadnote.pure.memory.summary import opening
from threadnote.pure.trust.standing import Standing

_DESCRIPTION_LENGTH = 150


@frozen(kw_only=True)
class Fragment:
    """A note in brief, with how far it is trusted today and how it has been used."""

    id: str
    uri: str
    title: str
    description: str
    type: NoteType
    project: str | None
    status: Status
    source: str | None
    created_at: datetime
    confidence: float
    reads: int
    last_read: datetime | None
    useful: int
    unhelpful: int
    contexts: tuple[str, ...]


def describe(note: Note) -> str:
    """The description that the note was given, or else its first sentence after any headings."""
    lines = (line for line in note.text[:2000].splitlines() if line.strip())
    line = next((line for line in lines if not re.match(r"#+ ", line)), note.text)
    sentence = re.split(r"(?<=[.!?])\s", line[:2000], maxsplit=1)[0]
    return opening(note.description or sentence, _DESCRIPTION_LENGTH)


def fragment_of(note: Note, standing: Standing) -> Fragment:
    return Fragment(
        id=note.id,
        uri=note.uri,
        title=opening(note.title),
        description=describe(note),
        type=note.type,
        project=note.project,
        status=note.status,
        source=note.source,
        created_at=note.created_at,
        confidence=standing.confidence,
        reads=standing.reads,
        last_read=standing.last_read,
        useful=standing.useful,
        unhelpful=standing.unhelpful,
        contexts=standing.contexts,
    )
