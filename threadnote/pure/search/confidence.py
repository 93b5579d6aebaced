"""How likely the first hit is to be right."""

from collections.abc import Sequence
from math import exp

from threadnote.pure.search.hits import Confidence, Level
from threadnote.pure.search.shortlist import Candidate

NOTHING = Confidence(level="no_answer", score=0.0, margin=0.0, reason="no note matches")


def assess(ranked: Sequence[Candidate], *, doubtful: bool) -> Confidence:
    """Judge the first of some candidates, which are in their final order."""
    if not ranked:
        return NOTHING
    first = ranked[0]
    margin = first.score - (ranked[1].score if len(ranked) > 1 else 0)
    lead = margin / first.score if first.score > 0 else 0
    coverage = max(each.evidence.coverage for each in ranked)
    score = max(first.evidence.floor, 1 / (1 + exp(3 - 4 * first.evidence.coverage - 3 * lead)))
    level: Level = "high" if score >= 0.8 and not doubtful else "medium" if score >= 0.5 else "low"
    if coverage < 0.25 and not first.evidence.floor:
        level = "no_answer"
    reason = f"the first hit has {first.evidence.coverage:.0%} of the query"
    return Confidence(level=level, score=round(score, 3), margin=round(margin, 3), reason=reason)
