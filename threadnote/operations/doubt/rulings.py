"""Where the verdicts of people, agents and readers are stored."""

from attrs import evolve

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.judge import RULED
from threadnote.operations.notes.versions import standing_wordings
from threadnote.pure.code.rulings import MAX_REASON, Ruling, with_ruling
from threadnote.pure.memory.limits import MAX_TEXT_BYTES
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.scrubbing import scrub

# By note id, the oldest first.
RULINGS: Collection[list[Ruling]] = Collection(RULED, list[Ruling])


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
