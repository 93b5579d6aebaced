"""Turn the best-scoring slots into candidates, each with a breakdown of its score."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from math import exp, isnan
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from threadnote.pure.search.adjustment import Nomination
from threadnote.pure.search.bm25 import WordHits
from threadnote.pure.search.fusion import FirstStage
from threadnote.pure.search.priors import ONE, explain
from threadnote.pure.search.segment import CONTENT, VERSION, WRITTEN, Floats, Ints
from threadnote.pure.search.terms import label
from threadnote.pure.search.view import Corpus, View, slots_with

# Confidence is judged on this many candidates, however many hits were asked for.
JUDGED = 10
_LISTED = "listed without a query, newest first"
_LISTED_SCORE = 0.6
_MANY_TIES = 300

# One component of a score, which later becomes a Reason: its code, contribution and detail.
Part: TypeAlias = tuple[str, float, str]


class Evidence(NamedTuple):
    """How well a note matches the query, before priors and adjustments.

    `words` are the query words found in the note, and `coverage` is their share of the query.
    `floor` is the score that the note was nominated with, and `nominated_as` is the reason.
    `similarity` is None if the note has no vector.
    """

    relevance: float
    words: Sequence[WordHits] = ()
    coverage: float = 0.0
    similarity: float | None = None
    floor: float = 0.0
    nominated_as: str = ""


class Candidate(NamedTuple):
    """A note that may be a hit. Its `parts` add up to its `score`."""

    id: str
    slot: int
    version: int
    written: int
    evidence: Evidence
    score: float
    parts: Sequence[Part]

    def rescored(self, score: float, parts: Sequence[Part]) -> "Candidate":
        return Candidate(
            self.id, self.slot, self.version, self.written, self.evidence, score, parts
        )


@frozen
class Shortlist:
    """Candidates, of which the first `judged` are the same whatever size was asked for."""

    candidates: Sequence[Candidate]
    judged: int
    searched: int
    words: Sequence[WordHits] = ()


def shortlist(
    corpus: Corpus, view: View, fused: FirstStage, size: int, nominations: Sequence[Nomination] = ()
) -> Shortlist:
    """The best `size` visible notes, and any that were nominated."""
    totals, size = fused.steps[-1].totals, max(size, JUDGED)
    if fused.scored is None:
        best = _best(corpus, *_near_the_top(totals * view.priors, size), size)
    else:
        values = totals.take(fused.scored) * view.priors.take(fused.scored)
        best = _best(corpus, fused.scored, values, size, repeats=len(fused.words))
    nominated = _nominated(corpus, view, nominations)
    order = list(dict.fromkeys([*best[:JUDGED], *nominated, *best[JUDGED:]]))
    # Scale all scores alike. That keeps the order, and leaves room below 1 for later gains.
    top = totals.item(best[0]) * view.priors.item(best[0]) / ONE if best else 1.0
    scale = 0.75 * (1 - exp(-1.8 * top)) / top
    candidates = list(_candidates(corpus, view, fused, order, scale))
    if nominated:
        candidates = [reduce(_lifted, nominated.get(each.slot, ()), each) for each in candidates]
    return Shortlist(candidates, len({*best[:JUDGED], *nominated}), view.count, fused.words)


def newest(corpus: Corpus, view: View, size: int) -> Shortlist:
    """The visible notes, newest first, for a search that has a filter but no query."""
    slots = view.visible.nonzero()[0]
    best = _best(corpus, slots, np.ones(len(slots), np.float32), max(size, JUDGED))
    evidence = Evidence(_LISTED_SCORE, floor=_LISTED_SCORE, nominated_as=_LISTED)
    parts = [("listed", _LISTED_SCORE, _LISTED)]
    candidates = [
        Candidate(note_id, slot, row[VERSION], row[WRITTEN], evidence, _LISTED_SCORE, parts)
        for slot, (note_id, row) in zip(best, corpus.rows(best), strict=True)
    ]
    return Shortlist(candidates, min(len(best), JUDGED), view.count)


def _candidates(
    corpus: Corpus, view: View, fused: FirstStage, order: list[int], scale: float
) -> Iterator[Candidate]:
    slots, none = np.array(order, np.int64), [None] * len(order)
    in_project = view.scope.projects is not None
    for slot, (note_id, row), totals, words, similarity, dated in zip(
        order,
        corpus.rows(order),
        zip(*[step.totals.take(slots).tolist() for step in fused.steps], strict=True),
        _words_in(slots, fused.words),
        none if fused.similarities is None else fused.similarities[slots].tolist(),
        none if fused.dated is None else fused.dated[slots].tolist(),
        strict=True,
    ):
        if similarity is not None and isnan(similarity):
            similarity = None
        coverage, names = 0.0, []
        for each in words:
            coverage += each.share
            names.append(f"{each.typed} (but for one letter)" if each.typed else each.word.text)
        if dated:
            implied = fused.date_words.difference(each.word.term for each in words)
            coverage += dated * sum(each.share for each in fused.words if each.word.term in implied)
        parts = [("bm25_lexical", totals[0] * scale, "has " + ", ".join(names))]
        if len(totals) > 1:
            parts += _later_parts(fused, totals, scale, similarity)
        score = relevance = totals[-1] * scale
        for code, factor, detail in explain(row, view.now, in_project):
            parts.append((code, score * (factor - 1), detail))
            score *= factor
        evidence = Evidence(relevance, words, coverage, similarity)
        yield Candidate(note_id, slot, row[VERSION], row[WRITTEN], evidence, score, parts)


def _later_parts(
    fused: FirstStage, totals: Sequence[float], scale: float, similarity: float | None
) -> Iterator[Part]:
    for (code, detail, _), (before, after) in zip(fused.steps[1:], pairwise(totals), strict=True):
        if code == "semantic" and similarity is not None:
            detail = f"similarity in meaning {similarity:.2f}"
        yield code, (after - before) * scale, detail


def _words_in(slots: Ints, words: Sequence[WordHits]) -> list[list[WordHits]]:
    found: list[list[WordHits]] = [[] for _ in range(len(slots))]
    for each in words:
        if len(each.slots):
            has = each.slots.take(each.slots.searchsorted(slots), mode="clip") == slots
            for at in has.nonzero()[0].tolist():
                found[at].append(each)
    return found


def _lifted(candidate: Candidate, nomination: Nomination) -> Candidate:
    """Raise a candidate's score to that of its nomination.

    A little of its own score is added, so the better match wins between equal nominations.
    """
    score, evidence = candidate.score, candidate.evidence
    lift = max(nomination.score - score, 0) + 0.1 * min(score, nomination.score)
    return candidate._replace(
        evidence=evidence._replace(
            relevance=max(evidence.relevance, nomination.score),
            floor=max(evidence.floor, nomination.score),
            nominated_as=nomination.detail
            if nomination.score > evidence.floor
            else evidence.nominated_as,
        ),
        score=score + lift,
        parts=[*candidate.parts, (nomination.code, lift, nomination.detail)],
    )


def _near_the_top(scores: Floats, size: int) -> tuple[Ints, Floats]:
    """Select a superset of the best `size` slots, with their scores.

    It uses a threshold, because comparing is far cheaper than sorting.
    """
    top = scores.max(initial=0)
    for share in (0.6, 0.3, 0):
        if len(slots := (scores > share * top).nonzero()[0]) >= size:
            break
    return slots, scores[slots]


def _best(corpus: Corpus, slots: Ints, scores: Floats, size: int, repeats: int = 1) -> list[int]:
    """Select the `size` slots with the highest scores. Ties go to the newest note.

    A slot may occur up to `repeats` times in `slots`.
    """
    if len(slots) > size * repeats:
        kept = (scores >= np.partition(scores, -size * repeats)[-size * repeats]).nonzero()[0]
        slots, scores = slots[kept], scores[kept]
    if len(slots) > _MANY_TIES:
        slots, firsts = np.unique(slots, return_index=True)
        facts = corpus.facts(slots)
        order = np.lexsort((facts[:, CONTENT], -facts[:, WRITTEN], -scores[firsts]))
        best: list[int] = slots[order[:size]].tolist()
        return best
    score_of = dict(zip(slots.tolist(), scores.tolist(), strict=True))
    best = sorted(score_of, key=score_of.__getitem__, reverse=True)
    for start, end in _ties([score_of[slot] for slot in best], size):
        rows = zip(best[start:end], corpus.rows(best[start:end]), strict=True)
        keys = sorted([(-row[WRITTEN], row[CONTENT], slot) for slot, (_, row) in rows])
        best[start:end] = [slot for _, _, slot in keys]
    return best[:size]


def _ties(scores: Sequence[float], size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each run of tied scores that begins among the first `size`."""
    start = 0
    while start < min(size, len(scores)):
        end = start + 1
        while end < len(scores) and scores[end] == scores[start]:
            end += 1
        if end > start + 1:
            yield start, end
        start = end


def _nominated(
    corpus: Corpus, view: View, nominations: Sequence[Nomination]
) -> dict[int, list[Nomination]]:
    found: dict[int, list[Nomination]] = {}
    for nomination in nominations:
        slots = slots_with(corpus, [label("id", nomination.note_id)])
        for slot in slots[view.visible[slots]].tolist():
            found.setdefault(slot, []).append(nomination)
    return found
