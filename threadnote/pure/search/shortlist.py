"""The best few slots as candidates, each with the parts that make up its score."""

from collections.abc import Iterator, Sequence
from functools import reduce
from math import exp
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from threadnote.pure.search import segment as columns
from threadnote.pure.search.adjustment import Nomination
from threadnote.pure.search.bm25 import Matched
from threadnote.pure.search.fusion import Fused
from threadnote.pure.search.priors import explain
from threadnote.pure.search.segment import Floats, Ints
from threadnote.pure.search.terms import label
from threadnote.pure.search.view import Corpus, View, slots_with

# Confidence is judged on this many candidates, however many hits were asked for.
JUDGED = 12
_LISTED_SCORE = 0.6

# A reason in the making: its code, its contribution and its detail.
Part: TypeAlias = tuple[str, float, str]


class Evidence(NamedTuple):
    """How well a note matches, whatever it is worth otherwise.

    `words` are those of the query that it has, and `coverage` their share of the query. `floor`
    is the score that it was nominated with.
    """

    relevance: float
    words: Sequence[Matched] = ()
    coverage: float = 0.0
    similarity: float | None = None
    floor: float = 0.0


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
    words: Sequence[Matched] = ()


def shortlist(
    corpus: Corpus, view: View, fused: Fused, size: int, nominations: Sequence[Nomination] = ()
) -> Shortlist:
    """The best `size` visible notes, and any that were nominated."""
    totals = fused.steps[-1].totals * view.priors
    best = _best(corpus, totals, max(size, JUDGED))
    nominated = _nominated(corpus, view, nominations)
    order = list(dict.fromkeys([*best[:JUDGED], *nominated, *best[JUDGED:]]))
    # One factor for all keeps the order, and puts the best below 1 with room for later gains.
    top = totals.item(best[0]) if best else 1.0
    scale = 0.75 * (1 - exp(-1.8 * top)) / top
    ascending = sorted(order)
    described = _candidates(corpus, view, fused, np.array(ascending, np.int64), scale)
    found = dict(zip(ascending, described, strict=True))
    for slot, its_nominations in nominated.items():
        found[slot] = reduce(_lifted, its_nominations, found[slot])
    return Shortlist(
        [found[slot] for slot in order], len({*best[:JUDGED], *nominated}), fused.words
    )


def newest(corpus: Corpus, view: View, size: int) -> Shortlist:
    """The visible notes, newest first, for a search that has a filter but no query."""
    best = _best(corpus, view.visible.astype(np.float32), max(size, JUDGED))
    slots = np.array(sorted(best), np.int64)
    evidence = Evidence(_LISTED_SCORE, floor=_LISTED_SCORE)
    parts = [("listed", _LISTED_SCORE, "passes the filter")]
    rows = zip(slots.tolist(), corpus.ids(slots), corpus.facts(slots).tolist(), strict=True)
    found = {
        slot: Candidate(
            note_id,
            slot,
            row[columns.VERSION],
            row[columns.WRITTEN],
            evidence,
            _LISTED_SCORE,
            parts,
        )
        for slot, note_id, row in rows
    }
    return Shortlist([found[slot] for slot in best], min(len(best), JUDGED))


def _candidates(
    corpus: Corpus, view: View, fused: Fused, slots: Ints, scale: float
) -> Iterator[Candidate]:
    none = [None] * len(slots)
    for slot, note_id, row, totals, words, similarity, dated in zip(
        slots.tolist(),
        corpus.ids(slots),
        corpus.facts(slots).tolist(),
        zip(*[step.totals.take(slots).tolist() for step in fused.steps], strict=True),
        _words_in(slots, fused.words),
        none if fused.similarities is None else fused.similarities[slots].tolist(),
        none if fused.dated is None else fused.dated[slots].tolist(),
        strict=True,
    ):
        parts = _parts(fused, totals, scale, words, similarity)
        score = relevance = totals[-1] * scale
        for code, factor, detail in explain(row, view.now, view.scope.projects is not None):
            parts.append((code, score * (factor - 1), detail))
            score *= factor
        coverage = sum([each.share for each in words])
        if dated:
            implied = fused.date_words.difference(each.word.term for each in words)
            coverage += dated * sum(each.share for each in fused.words if each.word.term in implied)
        evidence = Evidence(relevance, words, coverage, similarity)
        yield Candidate(
            note_id, slot, row[columns.VERSION], row[columns.WRITTEN], evidence, score, parts
        )


def _parts(
    fused: Fused,
    totals: Sequence[float],
    scale: float,
    words: Sequence[Matched],
    similarity: float | None,
) -> list[Part]:
    names = [
        f"{each.typed} (but for one letter)" if each.typed else each.word.text for each in words
    ]
    parts = [("bm25_lexical", totals[0] * scale, "has " + ", ".join(names))]
    for at in range(1, len(totals)):
        code, detail, _ = fused.steps[at]
        if code == "semantic":
            detail = f"close in meaning ({similarity:.2f})"
        parts.append((code, (totals[at] - totals[at - 1]) * scale, detail))
    return parts


def _words_in(slots: Ints, words: Sequence[Matched]) -> list[list[Matched]]:
    found: list[list[Matched]] = [[] for _ in range(len(slots))]
    for each in words:
        if len(each.slots):
            has = each.slots.take(each.slots.searchsorted(slots), mode="clip") == slots
            for at in has.nonzero()[0].tolist():
                found[at].append(each)
    return found


def _lifted(candidate: Candidate, nomination: Nomination) -> Candidate:
    """Raise a note to its nomination. Of two that are nominated alike, the better match leads."""
    score, evidence = candidate.score, candidate.evidence
    lift = max(nomination.score - score, 0) + 0.1 * min(score, nomination.score)
    return candidate._replace(
        evidence=evidence._replace(
            relevance=max(evidence.relevance, nomination.score),
            floor=max(evidence.floor, nomination.score),
        ),
        score=score + lift,
        parts=[*candidate.parts, (nomination.code, lift, nomination.detail)],
    )


def _best(corpus: Corpus, scores: Floats, size: int) -> list[int]:
    """The slots with the highest positive scores; of equals, the newest."""
    top = scores.max(initial=0)
    if top <= 0:
        return []
    # Comparing is much cheaper than partitioning, so first look only near the top.
    for share in (0.6, 0.3, 0):
        slots = (scores > share * top).nonzero()[0]
        if len(slots) >= size:
            values = scores[slots]
            slots = slots[values >= np.partition(values, -size)[-size]]
            break
    facts = corpus.facts(slots)
    order = np.lexsort((facts[:, columns.CONTENT], -facts[:, columns.WRITTEN], -scores[slots]))
    best: list[int] = slots[order[:size]].tolist()
    return best


def _nominated(
    corpus: Corpus, view: View, nominations: Sequence[Nomination]
) -> dict[int, list[Nomination]]:
    found: dict[int, list[Nomination]] = {}
    for nomination in nominations:
        slots = slots_with(corpus, [label("id", nomination.note_id)])
        for slot in slots[view.visible[slots]].tolist():
            found.setdefault(slot, []).append(nomination)
    return found
