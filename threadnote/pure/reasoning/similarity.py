"""Which earlier problems a new one resembles."""

from collections import Counter
from collections.abc import Mapping
from math import log, sqrt
from typing import TypeVar

from threadnote.pure.search.terms import word_terms

K = TypeVar("K")

_CHARACTERS_READ = 600
_LEAST_LIKENESS = 0.2


def _words(text: str) -> set[int]:
    return set(word_terms(text[:_CHARACTERS_READ]))


def resembling(problem: str, texts: Mapping[K, str]) -> list[K]:
    """The texts that share two words or more with it, and a fair part of their weight, best first.

    A word weighs less the more of the texts have it.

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
