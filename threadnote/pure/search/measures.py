"""Measures of ranking quality: recall at k, reciprocal rank and AUC."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence

CUTOFF = 10


def recall_at(k: int, ranked: Sequence[str], relevant: Collection[str]) -> float:
    """The share of the relevant notes that are among the first `k`.

    >>> recall_at(2, ["a", "b", "c"], {"b", "c"})
    0.5
    """
    return len(set(ranked[:k]).intersection(relevant)) / len(set(relevant))


def reciprocal_rank(ranked: Sequence[str], relevant: Collection[str]) -> float:
    """One over the place of the first relevant note, or 0 past the cutoff.

    >>> reciprocal_rank(["a", "b", "c"], {"b", "c"})
    0.5
    """
    return next((1 / at for at, each in enumerate(ranked[:CUTOFF], 1) if each in relevant), 0.0)


def auc(right: Sequence[float], wrong: Sequence[float]) -> float | None:
    """The chance that a right answer outscores a wrong one. None unless there are both.

    >>> auc([0.9, 0.5], [0.5, 0.1])
    0.875
    """
    ordered = sorted(wrong)
    beaten = sum(bisect_left(ordered, each) + bisect_right(ordered, each) for each in right) / 2
    return beaten / (len(right) * len(wrong)) if right and wrong else None


def mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
