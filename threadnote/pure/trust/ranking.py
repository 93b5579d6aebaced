"""What the grounds of a judgement do to a ranking. Unlike doubt, it depends on the question."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.trust.judgement import Grounds

_OUTDATED = 0.9
_BY_STATE = {"stale": 0.6, "missing": 0.45, "refuted": 0.3}


def by_records(
    notes: Sequence[Note], grounds: Mapping[str, Grounds], query: str, now: datetime
) -> Iterator[Adjustment]:
    """`notes` are the candidates for `query`, best first."""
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
    """One adjustment for each note with citations, however many of them have changed."""
    for note_id, each in judgements.items():
        if each.evidence:
            state = each.evidence_state
            holds = {"verified": "cited tests pass", "fresh": "cited code is unchanged"}.get(state)
            detail = holds or next(it.detail for it in each.evidence if it.state == state)
            factor = _BY_STATE.get(state, 1.0)
            yield Adjustment(note_id=note_id, code="evidence", detail=detail, factor=factor)
