"""Which notes were merged into which."""

from collections.abc import Collection

from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.links import SUCCESSIONS
from threadnote.pure.memory.note import Note

# The journal action of the version that retired a note because it was merged into another.
MERGED = "merged"


def merged_into(tx: Transaction, note_id: str) -> set[str]:
    """The ids of the notes that this note was merged into, directly or indirectly."""
    return _follow(tx, note_id, upward=True)


def merged_from(tx: Transaction, note_id: str) -> set[str]:
    """The ids of the notes that were merged into this note, directly or indirectly."""
    return _follow(tx, note_id, upward=False)


def _follow(tx: Transaction, note_id: str, *, upward: bool) -> set[str]:
    found, edge = set[str](), {note_id}
    while edge:
        links = tx.records.about(SUCCESSIONS, edge).values()
        steps = {
            link.source if upward else link.target
            for link in links
            if (link.target if upward else link.source) in edge
            and any(entry.action == MERGED for entry in tx.notes.journal(link.target))
        }
        found, edge = found | steps, steps - found
    return found


def orphaned_by(tx: Transaction, erased: Collection[str]) -> list[Note]:
    """Find the notes retired by a merge that would have no successor once these are erased."""
    sources = {each for note_id in erased for each in merged_from(tx, note_id)} - {*erased}
    return [
        note
        for note in tx.notes.get_many(sorted(sources)).values()
        if note.status != "active" and merged_into(tx, note.id) <= {*erased}
    ]
