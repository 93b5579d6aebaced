"""Reading and writing guides and their links to notes, within a transaction."""

from collections.abc import Iterable, Sequence

import attrs

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.knowledge.guides import (
    Guide,
    GuideNote,
    GuideNotFound,
    GuideReport,
    GuideRole,
    guide_name,
    joined,
    redirected,
    similar_names,
    success_rate,
)
from threadnote.pure.outcome import Failure, Outcome, Success

GUIDES = Collection("knowledge.guide", Guide)
GUIDE_NOTES = Collection("knowledge.guide_note", GuideNote)


def put_guide(tx: Transaction, guide: Guide) -> None:
    tx.records.put(GUIDES, guide.name, guide)


def find_guide(tx: Transaction, name: str) -> Outcome[Guide, GuideNotFound]:
    if guide := tx.records.get(GUIDES, guide_name(name)):
        return Success(guide)
    return Failure(GuideNotFound(name, names_like(tx, guide_name(name))))


def names_like(tx: Transaction, name: str) -> tuple[str, ...]:
    return similar_names(name, tx.records.scan(GUIDES))


def tie(tx: Transaction, held: GuideNote) -> None:
    key = f"{held.guide}\t{held.role}\t{held.note}"
    if held.learning or not tx.records.get(GUIDE_NOTES, key):
        tx.records.put(GUIDE_NOTES, key, held, about=[held.note])


def remove_guide(tx: Transaction, name: str, heir: str | None) -> None:
    """Delete a guide. Its notes, and other guides' references to it, move to `heir` if given."""
    ties = tx.records.scan(GUIDE_NOTES, f"{name}\t").values()
    tx.records.delete_under(GUIDE_NOTES, f"{name}\t")
    tx.records.delete(GUIDES, name)
    if heir:
        for held in ties:
            tie(tx, attrs.evolve(held, guide=heir))
    for other in tx.records.scan(GUIDES).values():
        if (moved := redirected(other, name, heir)) != other:
            put_guide(tx, moved)


def report_on(tx: Transaction, guide: Guide) -> GuideReport:
    return _report(guide, list(tx.records.scan(GUIDE_NOTES, f"{guide.name}\t").values()))


def all_reports(tx: Transaction) -> list[GuideReport]:
    """Every guide, the most used first."""
    guides: Iterable[Guide] = tx.records.scan(GUIDES).values()
    return [report_on(tx, guide) for guide in sorted(guides, key=lambda guide: -guide.uses)]


def _report(guide: Guide, ties: Sequence[GuideNote]) -> GuideReport:
    def notes(role: GuideRole) -> tuple[str, ...]:
        return tuple(held.note for held in ties if held.role == role)

    learnings = joined(guide.learnings, (held.learning or "" for held in ties))
    return GuideReport(
        **attrs.asdict(attrs.evolve(guide, learnings=learnings), recurse=False),
        success_rate=success_rate(guide),
        source_notes=notes("source"),
        validated_by=notes("validated_by"),
        related_notes=notes("related"),
    )
