"""Gathering what upkeep needs to know about some notes, within a transaction."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.knowledge.guide_records import GUIDE_NOTES
from threadnote.operations.notes import links as records
from threadnote.operations.notes.standings import standings_of
from threadnote.pure.knowledge.upkeep import Survey
from threadnote.pure.links.links import Link
from threadnote.pure.memory.note import Note

_EACH_END = 500


def sample(tx: Transaction, selection: Selection) -> list[Note]:
    """All the notes, or of many the newest and the oldest, where upkeep has most to find."""
    notes = tx.notes.newest(selection, _EACH_END)
    if len(notes) == _EACH_END:
        notes += islice(tx.notes.each(selection), _EACH_END)
    return notes


def survey(tx: Transaction, notes: Iterable[Note], now: datetime) -> Survey:
    by_id = {note.id: note for note in notes}
    ids = list(by_id)
    links: dict[str, list[Link]] = {}
    for link in records.links_of(tx, ids):
        for end in (link.source, link.target):
            links.setdefault(end, []).append(link)
    ties = tx.records.about(GUIDE_NOTES, ids).values()
    conflicts = tx.records.about(records.CONFLICTS, ids).values()
    return Survey(
        now=now,
        notes=by_id,
        standings=standings_of(tx, list(by_id.values()), now),
        links=links,
        distilled=frozenset(each.note for each in ties if each.role == "source"),
        contradicted=frozenset(end for each in conflicts for end in (each.older, each.newer)),
    )
