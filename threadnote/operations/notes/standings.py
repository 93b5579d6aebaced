"""The stored standing of notes, and the settings by which it decays, within a transaction."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.links import CONFLICTS, add_link
from threadnote.pure.knowledge.settings import KnowledgeSettings
from threadnote.pure.links.links import Link, pair_key
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome, Success
from threadnote.pure.trust.standing import Standing, after_reads, with_decay

STANDINGS = Collection("knowledge.standing", Standing)
# Stored separately from the standings, which most notes have, so that one look-up can show that no
# note has a doubt.
DOUBTS = Collection("knowledge.doubt", float)
SETTINGS = Collection("knowledge.settings", KnowledgeSettings)

_UNTOUCHED = Standing()


def settings_in(tx: Transaction) -> KnowledgeSettings:
    return tx.records.get(SETTINGS, "") or KnowledgeSettings()


def standings_of(tx: Transaction, notes: Sequence[Note], now: datetime) -> dict[str, Standing]:
    """Each note's standing as of `now`, by id."""
    stored, settings = tx.records.get_many(STANDINGS, [note.id for note in notes]), settings_in(tx)
    return {
        note.id: with_decay(stored.get(note.id, _UNTOUCHED), note, now, settings) for note in notes
    }


def put_standing(tx: Transaction, note: Note, standing: Standing) -> None:
    _put_counts(tx, note, standing)
    if standing.doubt:
        tx.records.put(DOUBTS, note.id, standing.doubt, about=[note.id])
    else:
        tx.records.delete(DOUBTS, note.id)


def _put_counts(tx: Transaction, note: Note, standing: Standing) -> None:
    scope = note.project or ""
    tx.records.put(STANDINGS, note.id, standing, scope=scope, at=standing.as_of, about=[note.id])


def store_reads(
    tx: Transaction,
    reads: Mapping[str, int],
    contexts: Iterable[tuple[str, str]],
    together: Iterable[tuple[str, str]],
    now: datetime,
) -> Outcome[None, None]:
    """Store a batch of read counts, and link the notes that were read together.

    Notes that were forgotten since they were read are skipped.
    """
    notes = tx.notes.get_many(reads)
    told: dict[str, list[str]] = {}
    for note_id, context in sorted(contexts):
        told.setdefault(note_id, []).append(context)
    for note_id, standing in standings_of(tx, list(notes.values()), now).items():
        _put_counts(
            tx, notes[note_id], after_reads(standing, reads[note_id], told.get(note_id, ()))
        )
    for one, other in together:
        if one in notes and other in notes:
            _link_as_read_together(tx, one, other, now)
    return Success(None)


def _link_as_read_together(tx: Transaction, one: str, other: str, now: datetime) -> None:
    if not tx.records.get(CONFLICTS, pair_key(one, other)):
        add_link(tx, Link(source=one, target=other, origin="read_together", at=now))
