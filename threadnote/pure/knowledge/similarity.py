"""TF-IDF cosine, over the same terms as the search index."""

from collections import Counter
from collections.abc import Mapping
from math import log, sqrt

from threadnote.pure.search.terms import word_terms

_CHARACTERS_READ = 8000


def term_counts(text: str) -> Counter[int]:
    return Counter(word_terms(text[:_CHARACTERS_READ]))


def rarity(holders: int, total: int) -> float:
    """Smoothed inverse document frequency, above zero even for a term that every text has."""
    return log((1 + total) / (1 + min(holders, total))) + 1


def cosine(
    one: Mapping[int, int], other: Mapping[int, int], rarities: Mapping[int, float] | None = None
) -> float:
    """From 0 to 1. A term without a rarity weighs 1.

    >>> round(cosine(term_counts("retry the upload"), term_counts("uploads are retried")), 2)
    1.0
    """
    weights = rarities or {}
    ours, theirs = (
        {term: (1 + log(count)) * weights.get(term, 1.0) for term, count in counts.items()}
        for counts in (one, other)
    )
    product = sum(weight * theirs.get(term, 0.0) for term, weight in ours.items())
    lengths = sum(w * w for w in ours.values()) * sum(w * w for w in theirs.values())
    return min(product / sqrt(lengths), 1.0) if product else 0.0
