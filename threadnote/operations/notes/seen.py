"""A decision holds for the notes as they were shown, and no others."""

from collections.abc import Sequence
from typing import Annotated

from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.write import edited_since
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

Seen = Annotated[
    Sequence[Annotated[str, Spec(maximum=100)]],
    Spec("Refuse if this note has changed since you saw it: ID@VERSION.", maximum=200),
]


def as_seen(note: Note) -> str:
    return f"{note.id}@{note.version}"


def unchanged(tx: Transaction, seen: Sequence[str]) -> Outcome[None, NoteChanged | Invalid]:
    for each in seen:
        note_id, _, version = each.rpartition("@")
        if not version.isdecimal():
            return invalid("seen", "must be a note's id, @ and its version")
        if (note := tx.notes.get(note_id)) and edited_since(tx, note, int(version)):
            return Failure(NoteChanged(note.uri, int(version), note.version))
    return Success(None)
