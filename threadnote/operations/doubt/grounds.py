"""The stored grounds for doubting notes: feedback, ratings, conflicts and verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from attrs import evolve

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.judge import FEEDBACK, RULED
from threadnote.operations.notes.links import CONFLICTS, SUCCESSIONS
from threadnote.operations.notes.standings import DOUBTS
from threadnote.operations.notes.versions import standing_wordings
from threadnote.pure.code.rulings import MAX_REASON, Ruling, with_ruling
from threadnote.pure.memory.limits import MAX_TEXT_BYTES
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.scrubbing import scrub
from threadnote.pure.trust.feedback import Mark, Marks, in_force
from threadnote.pure.trust.judgement import Grounds

MARKS = Collection(FEEDBACK, Marks)
# The verdicts of people, agents and readers, by note id, the oldest first.
RULINGS: Collection[list[Ruling]] = Collection(RULED, list[Ruling])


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


def add_ruling(tx: Transaction, note: Note, ruling: Ruling, evidence: str) -> Ruling:
    """Store a ruling, redacted, for the note's current text and the code hash `evidence`."""
    clean = scrub(ruling)[0]
    kept = evolve(
        clean,
        reason=clean.reason[:MAX_REASON],
        line=clean.line[:MAX_REASON],
        correction=clean.correction[:MAX_TEXT_BYTES],
        wording=short_hash(note.text),
        evidence=evidence,
    )
    stored = with_ruling(tx.records.get(RULINGS, note.id) or [], kept)
    tx.records.put(RULINGS, note.id, stored, at=ruling.at, about=[note.id])
    return kept


def current_rulings(tx: Transaction, note: Note, stored: list[Ruling]) -> list[Ruling]:
    """Select the rulings that apply to the note's current text. Fixing a typo cancels none."""
    wordings = standing_wordings(tx, note, {each.wording for each in stored})
    return [each for each in stored if each.wording in wordings]


def withdraw_ruling(tx: Transaction, note: Note) -> None:
    """Remove the latest ruling that a note is true."""
    stored = tx.records.get(RULINGS, note.id) or []
    if last := next((each for each in reversed(stored) if each.verdict == "true"), None):
        kept = [each for each in stored if each is not last]
        tx.records.put(RULINGS, note.id, kept, at=last.at, about=[note.id])
