"""Estimate how likely the first hit is to be right, and whether any note answers the query.

The chance is a logistic function of four clues: how good the first hit is in itself, how far it
leads the second and the next four, and how much of the query it has.
`python -m benchmarks.recall_confidence` fits the weights.
"""

from collections.abc import Sequence
from math import exp, log
from operator import mul

from threadnote.pure.memory.summary import Judgement
from threadnote.pure.search.hits import Confidence, Level
from threadnote.pure.search.shortlist import Candidate

HIGH = 0.8
MEDIUM = 0.5
# The confidence cap for a note whose code has changed and has not been checked since.
_MOST_UNCHECKED = 0.7

# A constant, and then a weight for each clue.
_BY_WORDS = (-4.7, 5.1, 4.1, 6.4, -1.1)
_BY_MEANING = (-5.4, 4.5, 3.0, 8.2, 1.9)

# The score that a note gets by chance. Runners-up count as scoring at least this, so that a weak
# match does not look like a clear winner in a store with few notes, or only one.
_NOISE = 0.25
_RIVALS = 4

_LEAST_SIMILARITY = 0.26
_COVERAGE_WITHOUT_SIMILARITY = 0.49
# With this many notes, some are similar to any question on their subject, so similarity alone is
# not enough. `_STANDS_OUT` weighs the best similarity, the best coverage and the first hit's lead.
_CROWDED, _STANDS_OUT = 100, (1.5, 0.7, 2.7)
_MOST_WITHOUT_ANSWER = 0.1
_HIGH_COVERAGE = 0.7
_CLEAR_LEAD = 0.08

NOTHING = Confidence(level="no_answer", score=0.0, margin=0.0, reason="no note matches")


def assess(ranked: Sequence[Candidate], searched: int, judgement: Judgement) -> Confidence:
    """Estimate the confidence in the first of the ranked candidates, out of `searched` notes."""
    if not ranked:
        return NOTHING
    first = ranked[0]
    margin = first.score - (ranked[1].score if len(ranked) > 1 else 0)
    weights = _BY_WORDS if first.evidence.similarity is None else _BY_MEANING
    odds = sum([weight * clue for weight, clue in zip(weights, clues(ranked), strict=True)])
    floor = first.evidence.floor
    # A note ranked by a nomination takes the nomination's score as confidence, whatever its lead.
    nominated = 0 < first.evidence.relevance <= floor
    score = min(floor if nominated else max(1 / (1 + exp(-odds)), floor), 0.99)
    reason = first.evidence.nominated_as if nominated else _reason(first, margin)
    score *= 1 - judgement.doubt
    if judgement.doubted:
        reason = f"the first hit is in doubt: {judgement.reason}"
    elif judgement.verdict == "unchecked":
        score, reason = (
            min(score, _MOST_UNCHECKED),
            f"the first hit is unchecked: {judgement.reason}",
        )
    level: Level = "high" if score >= HIGH else "medium" if score >= MEDIUM else "low"
    if not any(_might_answer(each, searched) for each in ranked) or _is_crowd(ranked, searched):
        level, score = "no_answer", min(score, _MOST_WITHOUT_ANSWER)
        reason = "no note matches more than by accident"
    return Confidence(level=level, score=round(score, 4), margin=round(margin, 4), reason=reason)


def clues(ranked: Sequence[Candidate]) -> tuple[float, float, float, float, float]:
    """The inputs of the logistic model.

    They are a constant 1, then the first hit's quality, its lead over the second hit, its lead over
    the mean of the next four, and its coverage of the query.
    """
    first = ranked[0]
    rivals = [max(each.score, _NOISE) for each in ranked[1 : _RIVALS + 1]]
    rivals += [_NOISE] * (_RIVALS - len(rivals))
    quality = first.score if first.evidence.similarity is None else first.evidence.similarity
    leads = first.score - rivals[0], first.score - sum(rivals) / _RIVALS
    return 1.0, quality, *leads, first.evidence.coverage


def _is_crowd(ranked: Sequence[Candidate], searched: int) -> bool:
    """Whether, in a large store, the candidates all match weakly and none stands out."""
    evidence = [each.evidence for each in ranked]
    if searched < _CROWDED or any(it.similarity is None or it.floor for it in evidence):
        return False
    # A conversation turn is ranked partly by its neighbours, which these figures leave out.
    if any(code in ("conversation", "turn") and part for code, part, _ in ranked[0].parts):
        return False
    coverage = max(it.coverage for it in evidence)
    best = (max(it.similarity or 0 for it in evidence), coverage, clues(ranked)[3])
    return coverage < _HIGH_COVERAGE and sum(map(mul, _STANDS_OUT, best)) < 1


def _might_answer(candidate: Candidate, searched: int) -> bool:
    _, _, coverage, similarity, floor, _ = candidate.evidence
    if similarity is None:
        # The more notes there are, the more of a query one of them has by accident.
        return floor > 0 or coverage >= min(0.17 + 0.03 * log(searched), 0.26)
    return floor > 0 or similarity >= _LEAST_SIMILARITY or coverage >= _COVERAGE_WITHOUT_SIMILARITY


def _reason(first: Candidate, margin: float) -> str:
    coverage, similarity = first.evidence.coverage, first.evidence.similarity
    found = [f"has {coverage:.0%} of the query"] if coverage or similarity is None else []
    if similarity is not None:
        nearness = "close" if similarity >= 0.55 else "related" if similarity >= 0.35 else "far"
        found.append(f"is {nearness} in meaning")
    lead = "it leads clearly" if margin >= _CLEAR_LEAD else "another is nearly as good"
    return f"the first hit {' and '.join(found)}; {lead}"
