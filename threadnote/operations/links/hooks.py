"""Where remember and recall call on this subject.

Both are timed in microseconds, so this module imports the rest only once there is work for it.
"""

from collections.abc import Sequence
from datetime import datetime

from threadnote.effects.store.service import Transaction
from threadnote.pure.links.rival import Rival
from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Adjustment

LINKS = "knowledge.link"
SUCCESSIONS = "knowledge.succession"
CONFLICTS = "knowledge.conflict"
DISMISSED = "knowledge.dismissed_conflict"

_RANKING = frozenset({LINKS, SUCCESSIONS, CONFLICTS})


def remembered(
    tx: Transaction, note: Note, neighbours: Sequence[Note], now: datetime, *, repeat: bool
) -> tuple[Rival, ...]:
    """Link a note that was just written, and record and give its conflicts.

    A repeat gives the conflicts that its first writing found, so that a retry is told the same.
    """
    if not (neighbours or repeat):
        return ()
    from threadnote.operations.links.records import link_neighbours

    return link_neighbours(tx, note, neighbours, now)


def arrived(tx: Transaction, note: Note, now: datetime) -> tuple[Rival, ...]:
    """Record and give the conflicts of a note that came in by another way than remember."""
    from threadnote.operations.links import records

    records.record_conflicts(tx, note, records.neighbours_of(tx, note), now)
    return records.rivals_of(tx, note)


def revised(tx: Transaction, before: Note, after: Note) -> None:
    """A conflict is between two texts in use, so it ends when either is changed or retired."""
    reworded = (before.text, before.project, before.kind) != (after.text, after.project, after.kind)
    if not reworded and before.status == after.status:
        return
    restored = after.status == "active" and before.status != "active"
    if restored or tx.records.collections_about([after.id]) & {CONFLICTS, DISMISSED}:
        from threadnote.operations.links.records import review_conflicts

        review_conflicts(tx, after, reworded=reworded, restored=restored)


def weigh(
    tx: Transaction, notes: Sequence[Note], as_of: datetime | None, held: set[str] | None = None
) -> Sequence[Adjustment]:
    """What links and conflicts say of a recall's candidates, given best first.

    `held` names the collections that have a record about them, if the caller has looked.
    """
    if held is None:
        held = tx.records.collections_about([note.id for note in notes])
    if not (held := held & _RANKING):
        return ()
    from threadnote.operations.links.records import adjustments

    return list(adjustments(tx, notes, held, as_of))
