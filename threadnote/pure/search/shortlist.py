"""The first stage of ranking: score every visible slot, and keep the best few."""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from threadnote.pure.search import segment as columns
from threadnote.pure.search.adjustment import Nomination
from threadnote.pure.search.bm25 import Matched, match_words
from threadnote.pure.search.conversation import context
from threadnote.pure.search.priors import FACTORS, factors
from threadnote.pure.search.query import Query
from threadnote.pure.search.segment import Floats, Ints
from threadnote.pure.search.terms import label
from threadnote.pure.search.view import Corpus, View, slots_with

# Confidence is judged on this many candidates, however many hits were asked for.
JUDGED = 12
_LISTED_SCORE = 0.6

# A reason in the making: its code, its contribution and its detail.
Part: TypeAlias = tuple[str, float, str]


class Candidate(NamedTuple):
    """A note that may be a hit. `coverage` is the share of the query that its own words match."""

    id: str
    version: int
    written: int
    score: float
    parts: tuple[Part, ...]
    coverage: float = 0.0
    floor: float = 0.0
    relevance: float = 0.0


@frozen
class Shortlist:
    """Candidates, of which the first `judged` are the same whatever size was asked for."""

    candidates: tuple[Candidate, ...]
    judged: int
    words: tuple[Matched, ...] = ()


def shortlist(
    corpus: Corpus, view: View, query: Query, size: int, nominations: Sequence[Nomination] = ()
) -> Shortlist:
    """The best `size` visible notes, and any that were nominated."""
    match = match_words(corpus, view, query.words)
    added = []
    total = match.scores
    if len(view.conversations.slots):
        added.append(("conversation", context(view.conversations, total), "nearby turns match"))
        total = total + added[-1][1]
    total = total * view.priors
    best = _best(corpus, total, max(size, JUDGED))
    nominated = _nominated(corpus, view, nominations)
    order = list(dict.fromkeys([*best[:JUDGED], *nominated, *best[JUDGED:]]))
    if not order:
        return Shortlist((), 0, match.words)
    slots = np.array(sorted(order))
    top = total.item(best[0]) if best else 1.0
    scale = 0.9 * (1 - exp(-1.5 * top)) / top
    facts = corpus.facts(slots)
    priors = factors(facts, view.now, view.scope.projects is not None).T.tolist()
    has = [_among(each.slots, slots) for each in match.words]
    own = (match.scores[slots] * scale).tolist()
    others = [(code, (values[slots] * scale).tolist(), detail) for code, values, detail in added]
    found = {}
    for at, (slot, note_id, row) in enumerate(
        zip(slots.tolist(), corpus.ids(slots), facts.tolist(), strict=True)
    ):
        mine = [each for each, flags in zip(match.words, has, strict=True) if flags[at]]
        parts = [("bm25_lexical", own[at], "has " + ", ".join([each.word.text for each in mine]))]
        parts += [(code, values[at], detail) for code, values, detail in others]
        score = relevance = sum([part[1] for part in parts])
        for code, factor in zip(FACTORS, priors[at], strict=True):
            if factor != 1:
                parts.append((code, score * (factor - 1), code))
                score *= factor
        floor = 0.0
        for nomination in nominated.get(slot, ()):
            floor = max(floor, nomination.score)
            lift = max(nomination.score - score, 0) + 0.1 * min(score, nomination.score)
            parts.append((nomination.code, lift, nomination.detail))
            score += lift
        coverage = sum([each.share for each in mine])
        found[slot] = Candidate(
            note_id,
            row[columns.VERSION],
            row[columns.WRITTEN],
            score,
            tuple(parts),
            coverage,
            floor,
            relevance,
        )
    return Shortlist(
        tuple(map(found.__getitem__, order)), len({*best[:JUDGED], *nominated}), match.words
    )


def newest(corpus: Corpus, view: View, size: int) -> Shortlist:
    """The visible notes, newest first, for a search that has a filter but no query."""
    best = _best(corpus, view.visible.astype(np.float32), max(size, JUDGED))
    slots = np.array(sorted(best), np.int64)
    parts = (("listed", _LISTED_SCORE, "passes the filter"),)
    found = {
        slot: Candidate(
            note_id,
            row[columns.VERSION],
            row[columns.WRITTEN],
            _LISTED_SCORE,
            parts,
            0,
            _LISTED_SCORE,
        )
        for slot, note_id, row in zip(
            slots.tolist(), corpus.ids(slots), corpus.facts(slots).tolist(), strict=True
        )
    }
    return Shortlist(tuple(map(found.__getitem__, best)), min(len(best), JUDGED))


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


def _among(having: Ints, slots: Ints) -> list[bool]:
    if not len(having):
        return [False] * len(slots)
    flags: list[bool] = (having.take(having.searchsorted(slots), mode="clip") == slots).tolist()
    return flags
