"""Conflicts and similar notes, as reported to whoever has just written a note."""

from typing import Literal, NamedTuple, TypeAlias

from attrs import frozen

from threadnote.pure.memory.note import Note

ConflictKind: TypeAlias = Literal["negation", "opposite", "value", "stated"]


@frozen(kw_only=True)
class Rival:
    """An existing note that conflicts with the note just written.

    `newer` is true only if the written note was given an earlier date.
    """

    id: str
    uri: str
    external_id: str | None
    title: str
    excerpt: str
    kind: ConflictKind
    reason: str
    overlap: float
    newer: bool


class RelatedNotes(NamedTuple):
    """The notes that seem to contradict a note, and those that say much the same."""

    conflicts: tuple[Rival, ...] = ()
    similar: tuple[Note, ...] = ()
