"""Score notes by the query's words with BM25, correcting typos of one letter.

Word statistics come from the visible notes alone. A *slot* is a note's position in the index.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import log
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from attrs import frozen

from threadnote.pure.search.query import Word
from threadnote.pure.search.segment import COUNT_BITS, MAX_COUNT, Floats, Ints, Postings
from threadnote.pure.search.terms import ROLE_BITS, Role, needles, word_term
from threadnote.pure.search.tuning import Tuning
from threadnote.pure.search.view import Corpus, View

# A small store says little about which words are rare, so the statistics assume this many extra
# notes that contain none of the query's words.
UNSEEN_NOTES = 30
# With more unknown words than this, the query is about something else, not mistyped.
_MOST_TYPOS = 2
# Shorter words are a letter away from too many others, and long ones are keys or hashes.
_CORRECTED_LENGTHS = range(5, 21)


class WordHits(NamedTuple):
    """The matches of one query word: the visible slots that have it, and its score in each.

    `share` is the word's fraction of the query's total weight. `typed` is the original spelling, if
    the word was corrected.
    """

    word: Word
    slots: Ints
    scores: Floats
    share: float
    typed: str | None


@frozen(eq=False)
class WordMatch:
    """The BM25 scores of a whole query.

    `scores` has a value for every slot, about 1 for a note that has each word once. `slots` lists
    the slots that matched, once for each query word that they have.
    """

    words: tuple[WordHits, ...]
    scores: Floats
    slots: Ints


def match_words(corpus: Corpus, view: View, typed: Sequence[Word], tuning: Tuning) -> WordMatch:
    """Score every visible note."""
    totals = np.zeros(len(view.visible), np.float32)
    if not typed or not view.count:
        return WordMatch((), totals, np.empty(0, np.int64))
    words, found = _look_up(corpus, view, typed, correcting=tuning.corrected > 0)
    sizes = [len(each) for each in found]
    weights = [
        word.weight * rarity(size, view.count + UNSEEN_NOTES) ** tuning.rarity
        for word, size in zip(words, sizes, strict=True)
    ]
    whole = sum(weights)
    shares = [
        weight / whole * (1 if word is original else tuning.corrected)
        for weight, word, original in zip(weights, words, typed, strict=True)
    ]
    postings = np.concatenate(found)
    slots = (postings >> COUNT_BITS).astype(np.int64)
    scores = (postings & MAX_COUNT).astype(np.float32)
    saturation = view.lengths.take(slots).astype(np.float32)
    saturation *= tuning.k1 * tuning.b * view.count / max(view.total_length, 1)
    saturation += tuning.k1 * (1 - tuning.b)
    saturation += scores
    scores *= np.array([share * (tuning.k1 + 1) for share in shares], np.float32).repeat(sizes)
    scores /= saturation
    np.add.at(totals, slots, scores)
    matched, end = [], 0
    for word, original, size, share in zip(words, typed, sizes, shares, strict=True):
        start, end = end, end + size
        typo = None if word is original else original.text
        matched.append(WordHits(word, slots[start:end], scores[start:end], share, typo))
    return WordMatch(tuple(matched), totals, slots)


def _look_up(
    corpus: Corpus, view: View, typed: Sequence[Word], *, correcting: bool
) -> tuple[list[Word], list[Postings]]:
    """Find each word's visible postings, replacing an unknown word by its commonest correction."""
    words, found = list(typed), _visible_postings(corpus, view, typed)
    unknown = [at for at, word in enumerate(words) if not len(found[at]) and _may_be_a_typo(word)]
    if correcting and len(unknown) <= _MOST_TYPOS:
        for at in unknown:
            taken = {word.term for word in words}
            others = [word for word in _corrections(corpus, words[at]) if word.term not in taken]
            for word, postings in zip(others, _visible_postings(corpus, view, others), strict=True):
                if len(postings) > len(found[at]):
                    words[at], found[at] = word, postings
    return words, found


def _visible_postings(corpus: Corpus, view: View, words: Sequence[Word]) -> list[Postings]:
    found = corpus.postings([word.term for word in words])
    if view.count == len(view.visible):
        return found
    return [each[view.visible.take(each >> COUNT_BITS)] for each in found]


def rarity(having: int, notes: int) -> float:
    """The inverse document frequency of a word that `having` of `notes` notes contain."""
    # A word that no note has is taken to be as rare as one that a single note has.
    having = max(having, 1)
    return log(1 + (notes - having + 0.5) / (having + 0.5))


def _may_be_a_typo(word: Word) -> bool:
    text = word.text
    return (
        len(text) in _CORRECTED_LENGTHS and text.isascii() and text.isalpha() and word.weight == 1
    )


def _corrections(corpus: Corpus, word: Word) -> list[Word]:
    """The indexed words that one letter added, dropped, changed or swapped would give."""
    texts, terms = _neighbours(word.text)
    return [
        Word(terms[at], texts[at], word.weight, needles(texts[at]))
        for at, size in enumerate(corpus.sizes(terms))
        if size
    ]


@lru_cache(maxsize=64)
def _neighbours(text: str) -> tuple[list[str], list[int]]:
    """The words that are one edit away from `text`, and their terms in the index."""
    # The first letter is seldom wrong, and changing it mostly finds other words.
    splits = [(text[:at], text[at:]) for at in range(1, len(text) + 1)]
    edits = [start + end[1::-1] + end[2:] for start, end in splits]
    edits += [start + end[1:] for start, end in splits]
    for letter in ascii_lowercase:
        edits += [start + letter + end[skip:] for start, end in splits for skip in (0, 1)]
    found = {word_term(edit): edit for edit in reversed(edits)}
    terms = [term for term in found if term & ROLE_BITS == Role.WORD]
    return [found[term] for term in terms], terms
