"""BM25 over postings, with the statistics of the visible notes alone."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from attrs import frozen

from threadnote.pure.search.query import Word
from threadnote.pure.search.segment import COUNT_BITS, MAX_COUNT, Floats, Ints
from threadnote.pure.search.view import Corpus, View

K1 = 0.9
B = 0.4

# A store of three notes says little about which words are rare, so `share` takes every store to
# hold this many more notes, without the query's words.
_UNSEEN_NOTES = 30


class Matched(NamedTuple):
    """A query word, the visible slots that have it, and its share of the query's information."""

    word: Word
    slots: Ints
    share: float


@frozen(eq=False)
class WordMatch:
    """`scores` has a value for every slot. It is about 1 for a note that has each word once."""

    words: tuple[Matched, ...]
    scores: Floats


def match_words(corpus: Corpus, view: View, words: Sequence[Word]) -> WordMatch:
    """Score every visible note."""
    scores = np.zeros(len(view.visible), np.float32)
    if not words or not view.count:
        return WordMatch((), scores)
    found = corpus.postings([word.term for word in words])
    if view.count < len(view.visible):
        found = [each[view.visible.take(each >> COUNT_BITS)] for each in found]
    sizes = [len(each) for each in found]
    postings = np.concatenate(found)
    slots = (postings >> COUNT_BITS).astype(np.int64)
    counts = (postings & MAX_COUNT).astype(np.float32)
    weights = [
        word.weight * _rarity(size, view.count + _UNSEEN_NOTES)
        for word, size in zip(words, sizes, strict=True)
    ]
    total = sum(weights)
    shares = [weight / total for weight in weights]
    saturation = view.lengths.take(slots)
    saturation *= K1 * B * view.count / max(view.total_length, 1)
    saturation += K1 * (1 - B)
    saturation += counts
    counts *= np.array([share * (K1 + 1) for share in shares], np.float32).repeat(sizes)
    counts /= saturation
    np.add.at(scores, slots, counts)
    matched, start = [], 0
    for word, size, share in zip(words, sizes, shares, strict=True):
        matched.append(Matched(word, slots[start : start + size], share))
        start += size
    return WordMatch(tuple(matched), scores)


def _rarity(having: int, notes: int) -> float:
    # A word that no note has is taken to be as rare as one that a single note has.
    having = max(having, 1)
    return log(1 + (notes - having + 0.5) / (having + 0.5))
