"""Where remember and recall call on this subject.

Both are timed in microseconds, so this module imports the rest only once there is work for it.
"""

from datetime import datetime

from threadnote.effects.store.service import Transaction
from threadnote.pure.links.rival import Compared
from threadnote.pure.memory.note import Note

LINKS = "knowledge.link"
SUCCESSIONS = "knowledge.succession"
CONFLICTS = "knowledge.conflict"
DISMISSED = "knowledge.dismissed_conflict"

NEIGHBOURS = 4


def neighbours_of(tx: Transaction, note: Note, most: int = NEIGHBOURS) -> list[Note]:
    """The active notes, global or of its project, that share its rarest words. Closest first."""
    ids = tx.index.similar(note, most)
    return list(filter(None, map(tx.notes.get_many(ids).get, ids)))


def compare(tx: Transaction, note: Note, now: datetime, *, repeat: bool) -> Compared:
    """Hold a note that was just written against its neighbours, and record what that shows.

    A repeat gives the conflicts that its first writing found, so that a retry is told the same.
    """
    # Every handoff of a repository reads much like the rest.
    neighbours = [] if repeat or note.kind == "handoff" else neighbours_of(tx, note)
    if not (neighbours or repeat):
        return Compared()
    from threadnote.operations.notes.links import link_neighbours

    return link_neighbours(tx, note, neighbours, now)


def revised(tx: Transaction, before: Note, after: Note) -> None:
    """A conflict is between two texts in use, so a change to either may end one or begin one."""
    reworded = (before.text, before.project, before.kind) != (after.text, after.project, after.kind)
    if reworded or before.status != after.status:
        from threadnote.operations.notes.links import review_conflicts

        restored = after.status == "active" and before.status != "active"
        review_conflicts(tx, after, reworded=reworded, restored=restored)
