"""How alike two texts are: the cosine of their terms, which are those of the search index."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from math import hypot, log, sqrt
from typing import TypeVar

from threadnote.pure.search.terms import word_terms

# From here up, two notes say much the same.
SIMILAR = 0.65
# Only this many characters of a long text are compared.
_READ = 8000


K = TypeVar("K")

_CHARACTERS_READ = 600
_LEAST_LIKENESS = 0.2


def subject_terms(text: str) -> frozenset[int]:
    """The hashes of a text's stemmed words, leaving out stop words.

    >>> subject_terms("How do we deploy?") == subject_terms("deploying")
    True
    """
    return frozenset(word_terms(text[:_READ]))


def term_counts(text: str) -> Counter[int]:
    return Counter(word_terms(text[:_READ]))


def rarity(holders: int, total: int) -> float:
    """Smoothed inverse document frequency, above zero even for a term that every text has."""
    return log((1 + total) / (1 + min(holders, total))) + 1


def cosine(
    one: Mapping[int, int], other: Mapping[int, int], rarities: Mapping[int, float] | None = None
) -> float:
    """TF-IDF cosine of two texts' term counts, from 0 to 1. A term without a rarity weighs 1."""
    return _cosine(_weights(one, rarities or {}), _weights(other, rarities or {}))


def similarity(one: str, other: str) -> float:
    """The cosine of two texts, where no word is known to be rarer than another.

    >>> round(similarity("retry the upload", "uploads are retried"), 2)
    1.0
    """
    return _cosine(_plain_weights(one[:_READ]), _plain_weights(other[:_READ]))


# Cached, since a write compares one note with several, and a scan meets each note repeatedly.
@lru_cache(maxsize=256)
def _plain_weights(text: str) -> Mapping[int, float]:
    return _weights(term_counts(text), {})


def _weights(counts: Mapping[int, int], rarities: Mapping[int, float]) -> dict[int, float]:
    return {term: (1 + log(count)) * rarities.get(term, 1.0) for term, count in counts.items()}


def _cosine(ours: Mapping[int, float], theirs: Mapping[int, float]) -> float:
    product = sum(ours[term] * theirs[term] for term in ours.keys() & theirs.keys())
    return min(product / hypot(*ours.values()) / hypot(*theirs.values()), 1.0) if product else 0.0


def _words(text: str) -> set[int]:
    return set(word_terms(text[:_CHARACTERS_READ]))


def resembling(problem: str, texts: Mapping[K, str]) -> list[K]:
    """The keys of the texts that resemble `problem`, best first.

    A text must share at least two words with it, and a fair part of their weight. A word weighs
    less the more of the texts have it.

    >>> resembling("Invoice totals are off", {1: "Invoice totals round twice", 2: "Slow login"})
    [1]
    """
    ours = _words(problem)
    theirs = {key: _words(text) for key, text in texts.items()}
    counts = Counter(word for words in theirs.values() for word in words)

    def weight(words: set[int]) -> float:
        return sum(1 + log(len(texts) / (counts[word] or 1)) for word in words)

    likeness = {
        key: weight(shared) / sqrt(weight(ours) * weight(words))
        for key, words in theirs.items()
        if len(shared := ours & words) >= 2
    }
    alike = (key for key in likeness if likeness[key] >= _LEAST_LIKENESS)
    return sorted(alike, key=likeness.__getitem__, reverse=True)
