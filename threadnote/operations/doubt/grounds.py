"""The stored grounds for doubting notes: feedback, ratings, conflicts and verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.judge import FEEDBACK
from threadnote.operations.doubt.rulings import RULINGS, current_rulings
from threadnote.operations.notes.links import CONFLICTS, SUCCESSIONS
from threadnote.operations.notes.standings import DOUBTS
from threadnote.operations.notes.versions import standing_wordings
from threadnote.pure.memory.note import Note
from threadnote.pure.trust.feedback import Mark, Marks, in_force
from threadnote.pure.trust.judgement import Grounds

MARKS = Collection(FEEDBACK, Marks)


def stored_grounds(
    tx: Transaction,
    notes: Sequence[Note],
    held: set[str],
    project: str | None,
    at: datetime,
    past: bool,
) -> dict[str, Grounds]:
    """Load the grounds for doubt of each note that has any, from the collections in `held`."""
    by_id = {note.id: note for note in notes}
    found: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    if CONFLICTS.name in held:
        for conflict in tx.records.about(CONFLICTS, by_id).values():
            newer = tx.notes.get(conflict.newer) if conflict.older in by_id else None
            if newer and not (past and newer.updated_at > at):
                found[conflict.older].setdefault("contradicted_by", []).append(newer)
    if SUCCESSIONS.name in held:
        for link in tx.records.about(SUCCESSIONS, by_id).values():
            newer = tx.notes.get(link.source) if link.target in by_id else None
            if newer and newer.status == "active" and not (past and link.at > at):
                found[link.target].setdefault("superseded_by", []).append(newer)
    if DOUBTS.name in held and not past:
        for note_id, doubt in tx.records.get_many(DOUBTS, by_id).items():
            found[note_id]["rated_down"] = doubt
    if MARKS.name in held:
        for note_id, marks in tx.records.get_many(MARKS, by_id).items():
            found[note_id]["marks"] = marks_in_force(tx, marks, by_id[note_id], project, at)
    if RULINGS.name in held:
        for note_id, stored in tx.records.get_many(RULINGS, by_id).items():
            given = [each for each in stored if not (past and each.at > at)]
            found[note_id]["rulings"] = current_rulings(tx, by_id[note_id], given)
    return {note_id: Grounds(**fields) for note_id, fields in found.items()}


def marks_in_force(
    tx: Transaction, marks: Marks, note: Note, project: str | None, at: datetime
) -> list[Mark]:
    """The feedback that counts. A note that was marked wrong stays so until it is corrected."""
    wordings = standing_wordings(tx, note, {each.wording for each in marks.marks})
    return in_force(marks, wordings, project, at)


def ids_with_grounds(tx: Transaction, most: int) -> set[str]:
    """The notes that the latest `most` records of each kind may put in doubt."""
    return {
        *tx.records.newest(MARKS, limit=most),
        *tx.records.newest(RULINGS, limit=most),
        *tx.records.newest(DOUBTS, limit=most),
        *(each.older for each in tx.records.newest(CONFLICTS, limit=most).values()),
        *(each.target for each in tx.records.newest(SUCCESSIONS, limit=most).values()),
    }
