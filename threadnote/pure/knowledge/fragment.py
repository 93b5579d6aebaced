"""A note together with its standing."""

import re
from datetime import datetime

from attrs import frozen

from threadnote.pure.memory.note import Note, NoteType
from threadnote.pure.memory.summary import JudgedNote, Judgement, judged_fields, opening
from threadnote.pure.trust.standing import Standing

_DESCRIPTION_LENGTH = 150


@frozen(kw_only=True)
class Fragment(JudgedNote):
    """A note in brief, with its standing. A doubted note's `confidence` is at most 1 - `doubt`."""

    description: str
    type: NoteType
    source: str | None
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


def fragment_of(note: Note, standing: Standing, judgement: Judgement) -> Fragment:
    ceiling = round(1 - judgement.doubt, 4) if judgement.doubted else 1.0
    fields = judged_fields(note, judgement)
    fields["title"] = opening(note.title)
    return Fragment(
        **fields,
        description=describe(note),
        type=note.type,
        source=note.source,
        confidence=min(standing.confidence, ceiling),
        reads=standing.reads,
        last_read=standing.last_read,
        useful=standing.useful,
        unhelpful=standing.unhelpful,
        contexts=standing.contexts,
    )
