"""The last stage of ranking: apply adjustments, settle the order, and write the hits."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from threadnote.pure.instants import from_microseconds
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import SOUND, Judgement, judged_fields
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.search.confidence import assess
from threadnote.pure.search.excerpt import excerpt
from threadnote.pure.search.hits import Confidence, Hit, Reason
from threadnote.pure.search.meaning import Meaning, best_passage, spans
from threadnote.pure.search.query import Query
from threadnote.pure.search.rerank import rerank
from threadnote.pure.search.shortlist import Candidate, Part, Shortlist
from threadnote.pure.search.tuning import TUNING, Tuning

_SMALLEST_REASON = 0.002
# Scaling and rounding to a whole number is several times faster than `round(value, 4)`.
_PLACES = 10_000
_JUST_UNDER = 0.98
_OF_THE_FIRST = 0.2
# A slight doubt takes a little off a score, which does not count as marking the note down.
_SOUND = 0.9


@frozen
class Verdict:
    """Candidates in their final order, and the adjustments of each note that has any."""

    ranked: Sequence[Candidate]
    confidence: Confidence
    adjustments: Mapping[str, Sequence[Adjustment]]


def rank(
    found: Shortlist,
    notes: Mapping[str, Note],
    query: Query,
    adjustments: Sequence[Adjustment],
    judgements: Mapping[str, Judgement],
    tuning: Tuning = TUNING,
) -> Verdict:
    """Put the candidates in their final order, and estimate the confidence.

    The confidence uses only the first `found.judged`, so it does not depend on the `limit`.
    """
    by_note: dict[str, list[Adjustment]] = {}
    for adjustment in adjustments:
        by_note.setdefault(adjustment.note_id, []).append(adjustment)
    judged = [
        rerank(each, notes[each.id], query, tuning) for each in found.candidates[: found.judged]
    ]
    rest = found.candidates[found.judged :]
    head = _ordered(judged, by_note)
    first = judgements.get(head[0].id, SOUND) if head else SOUND
    ranked = _ordered([*judged, *rest], by_note) if rest else head
    return Verdict(ranked, assess(head, found.searched, first), by_note)


def worth_showing(verdict: Verdict, threshold: float | None) -> list[Candidate]:
    """Choose the candidates to show: those that reach `threshold`, if one is given.

    Otherwise they are those that score close to the first, or none if the confidence is no_answer.
    A good match that was marked down, as archived or stale, is shown with its warning.
    """
    if threshold is not None:
        return [each for each in verdict.ranked if round(each.score, 4) >= threshold]
    if verdict.confidence.level == "no_answer":
        return []
    least = _OF_THE_FIRST * verdict.ranked[0].score
    return [each for each in verdict.ranked if max(each.score, each.evidence.relevance) >= least]


def hit(
    candidate: Candidate,
    note: Note,
    judgement: Judgement,
    adjustments: Sequence[Adjustment],
    meaning: Meaning | None,
) -> Hit:
    """Turn a ranked candidate into the hit that is shown, with its excerpt and reasons."""
    start = _passage_start(candidate, note, meaning)
    fields = judged_fields(
        note, judgement, excerpt(note.text, candidate.evidence.words, start=start)
    )
    if adjustments:
        fields["warnings"] += tuple(each.warning for each in adjustments if each.warning)
    return Hit(
        **fields,
        date=from_microseconds(candidate.written),
        score=round(candidate.score * _PLACES) / _PLACES,
        reasons=_reasons(candidate.parts, adjustments),
        cites=tuple([each.now or each.cite for each in judgement.evidence]),
    )


def _reasons(parts: Sequence[Part], adjustments: Sequence[Adjustment]) -> tuple[Reason, ...]:
    told = {each.code for each in adjustments}
    reasons = [
        Reason(code, round(contribution * _PLACES) / _PLACES, detail)
        for code, contribution, detail in parts
        if abs(contribution) >= _SMALLEST_REASON or code in told
    ]
    return tuple(reasons)


def _passage_start(candidate: Candidate, note: Note, meaning: Meaning | None) -> int | None:
    """Where the closest passage starts, for a note that was found mainly by meaning."""
    if meaning is None or candidate.slot < 0 or candidate.evidence.coverage >= 0.5:
        return None
    number = best_passage(meaning, candidate.slot)
    # The passage after the text's last is made of the note's cues, and has no position in it.
    starts = [start for start, _ in spans(note.text)] if number else []
    return starts[number] if number < len(starts) else None


def _ordered(
    candidates: Sequence[Candidate], by_note: Mapping[str, Sequence[Adjustment]]
) -> list[Candidate]:
    if by_note:
        adjusted = {each.id: _adjusted(each, by_note.get(each.id, ())) for each in candidates}
        candidates = _kept_below(adjusted, by_note)
    ranked = sorted(candidates, key=lambda each: -each.score)
    if not ranked or (top := ranked[0].score) <= 1:
        return ranked
    # Gains can add up past 1. Scaling all alike keeps the order, and each sum of reasons.
    return [
        each.rescored(each.score / top, [(code, part / top, why) for code, part, why in each.parts])
        for each in ranked
    ]


def _adjusted(candidate: Candidate, adjustments: Sequence[Adjustment]) -> Candidate:
    for each in adjustments:
        score = max(candidate.score * each.factor + each.bonus, 0.0)
        candidate = _rescored(candidate, score, each)
    return candidate


def _kept_below(
    candidates: dict[str, Candidate], by_note: Mapping[str, Sequence[Adjustment]]
) -> list[Candidate]:
    """Lower each note that must rank under another. The passes are bounded, in case of cycles."""
    rules = [
        (note_id, each.below, each)
        for note_id in candidates
        for each in by_note.get(note_id, ())
        if each.below is not None and each.below in candidates and each.below != note_id
        if not (each.if_sound and any(it.factor < _SOUND for it in by_note.get(each.below, ())))
    ]
    scores = {note_id: each.score for note_id, each in candidates.items()}
    causes = {}
    for _ in rules:
        for lower, upper, cause in rules:
            if scores[lower] >= scores[upper]:
                scores[lower], causes[lower] = scores[upper] * _JUST_UNDER, cause
    return [
        _rescored(each, scores[note_id], causes[note_id]) if note_id in causes else each
        for note_id, each in candidates.items()
    ]


def _rescored(candidate: Candidate, score: float, cause: Adjustment) -> Candidate:
    """The candidate at a new score. One adjustment gives one reason, even if it acts twice."""
    mine = [part for part in candidate.parts if part[::2] == (cause.code, cause.detail)]
    others = [part for part in candidate.parts if part not in mine]
    change = score - candidate.score + sum(part[1] for part in mine)
    return candidate.rescored(score, [*others, (cause.code, change, cause.detail)])
