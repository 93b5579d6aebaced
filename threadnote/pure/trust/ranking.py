"""How conflicts, feedback and changed code move a note in the results of one question."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.trust.judgement import Grounds

_OUTDATED = 0.9
_MOST_LOST = 0.6


def by_records(
    notes: Sequence[Note], grounds: Mapping[str, Grounds], query: str, now: datetime
) -> Iterator[Adjustment]:
    """Adjust the candidates for `query`, given best first, by conflicts, ratings and feedback."""
    for note_id, each in grounds.items():
        for newer in each.contradicted_by:
            yield _below(note_id, newer, "conflict", "contradicted by the newer note")
        for newer in each.superseded_by:
            yield _below(note_id, newer, "superseded", "superseded by")
        if down := each.rated_down:
            detail = f"rated down to {1 - down:.2f}"
            yield Adjustment(note_id=note_id, code="confidence", detail=detail, factor=1 - down / 2)
    if marks := {note_id: each.marks for note_id, each in grounds.items() if each.marks}:
        from threadnote.pure.trust.feedback import adjustments

        yield from adjustments(notes, marks, query, now)


def _below(note_id: str, newer: Note, code: str, verb: str) -> Adjustment:
    detail = f"{verb} {newer.id}"
    return Adjustment(note_id=note_id, code=code, detail=detail, factor=_OUTDATED, below=newer.id)


def by_code(judgements: Mapping[str, Judgement]) -> Iterator[Adjustment]:
    """Lower the rank of notes whose code has changed, in proportion to their doubt squared."""
    for note_id, each in judgements.items():
        if each.evidence or each.code.doubt:
            holds = {"verified": "its test passes", "fresh": "cited code is unchanged"}
            reasons = (change.reason for change in each.code.changes)
            detail = next(reasons, holds.get(each.evidence_state, "no change touches what it says"))
            factor = 1 - _MOST_LOST * each.code.doubt**2
            yield Adjustment(note_id=note_id, code="evidence", detail=detail, factor=factor)
