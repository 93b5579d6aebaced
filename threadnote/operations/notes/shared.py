"""Which shared notes were changed here, so that a sync need not look at the others."""

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.note import Note

# By note id.
TOUCHED = Collection("local.sharing.touched", bool)


def is_shared(note: Note) -> bool:
    return note.fixed_uri is not None and "/memories/shared/" in note.fixed_uri


def note_revised(tx: Transaction, note: Note) -> None:
    """Mark a shared note as changed here, in the transaction that revises it."""
    if is_shared(note):
        tx.records.put(TOUCHED, note.id, True, about=[note.id])


def left_with_the_team(note: Note) -> tuple[str, ...]:
    """The warning to show when a shared note is forgotten: the team still has it."""
    if not is_shared(note):
        return ()
    return (
        "Only your copy is gone. The team's repository still has the note, as does your clone of "
        f"it. To take it from the team too: threadnote share unpublish {note.uri}",
    )
