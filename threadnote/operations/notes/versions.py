"""A note's versions: when its text was written, and whether it changed after someone saw it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Annotated

from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

Seen = Annotated[
    Sequence[Annotated[str, Spec(maximum=100)]],
    Spec("Refuse if this note has changed since you saw it: ID@VERSION.", maximum=200),
]


# The journal action of a version in which a model added keywords.
ENRICHED = "enriched"


def edited_since(tx: Transaction, note: Note, version: int) -> bool:
    """Whether a note has changed since someone saw that version. Gaining keywords is no edit."""
    if note.version <= version:
        return note.version != version
    return any(entry.action != ENRICHED for entry in tx.notes.journal(note.id)[version:])


def written_at(tx: Transaction, note: Note) -> datetime:
    """When a note got its current text. Other changes, such as a new tag, do not count."""
    written = note.updated_at
    if note.version > 1:
        for version in reversed(list(replay(tx.notes.journal(note.id)))):
            if version.text != note.text:
                break
            written = version.updated_at
    return written


def uncorrected_versions(tx: Transaction, note: Note) -> list[Note]:
    """A note's earlier versions, latest first, back to the last one that its text corrects.

    That corrected version is not included.
    """
    if note.version == 1:
        return []
    from threadnote.pure.trust.edits import is_correction

    earlier = [it for it in replay(tx.notes.journal(note.id)) if it.version < note.version]
    return list(takewhile(lambda it: not is_correction(it.text, note.text), reversed(earlier)))


def standing_wordings(tx: Transaction, note: Note, asked: Collection[str]) -> set[str]:
    """Select the text hashes in `asked` that match the note or an uncorrected earlier version."""
    wordings = {short_hash(note.text)}
    if not wordings.issuperset(asked):
        wordings.update(short_hash(each.text) for each in uncorrected_versions(tx, note))
    return wordings.intersection(asked)


def as_seen(note: Note) -> str:
    """Format a note as ID@VERSION, the form that a request's `seen` field takes."""
    return f"{note.id}@{note.version}"


def unchanged(tx: Transaction, seen: Sequence[str]) -> Outcome[None, NoteChanged | Invalid]:
    """Fail if any of the notes was edited after the version that `seen` names."""
    for each in seen:
        note_id, _, version = each.rpartition("@")
        if not version.isdecimal():
            return invalid("seen", "must be a note's id, @ and its version")
        if (note := tx.notes.get(note_id)) and edited_since(tx, note, int(version)):
            return Failure(NoteChanged(note.uri, int(version), note.version))
    return Success(None)
