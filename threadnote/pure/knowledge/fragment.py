"""A note with its standing and its judgement, and the one confidence that follows from them."""

import re
from datetime import datetime
from typing import NamedTuple

from attrs import evolve, frozen

from threadnote.pure.memory.note import Note, NoteType
from threadnote.pure.memory.summary import JudgedNote, Judgement, judged_fields, opening
from threadnote.pure.trust.standing import Standing

_DESCRIPTION_LENGTH = 150


class AssessedNote(NamedTuple):
    """A note, how it has been used and rated, and how likely it is to be false."""

    note: Note
    standing: Standing
    judgement: Judgement

    @property
    def confidence(self) -> float:
        """The confidence that every report shows: at most 1 - doubt, if the note is doubted."""
        ceiling = round(1 - self.judgement.doubt, 4) if self.judgement.doubted else 1.0
        return min(self.standing.confidence, ceiling)

    @property
    def judged_standing(self) -> Standing:
        """The standing with the doubt-adjusted confidence. It is never stored, as doubt can end."""
        return evolve(self.standing, confidence=self.confidence)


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
    fields = judged_fields(note, judgement)
    fields["title"] = opening(note.title)
    return Fragment(
        **fields,
        description=describe(note),
        type=note.type,
        source=note.source,
        confidence=AssessedNote(note, standing, judgement).confidence,
        reads=standing.reads,
        last_read=standing.last_read,
        useful=standing.useful,
        unhelpful=standing.unhelpful,
        contexts=standing.contexts,
    )
