"""Choosing the hits that fit a number of tokens."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from threadnote.pure.search.bm25 import WordHits
from threadnote.pure.search.excerpt import excerpt
from threadnote.pure.search.hits import Hit
from threadnote.pure.search.segment import opens_with
from threadnote.pure.search.terms import ROLE_BITS, Role, packed_terms

_REPEAT = 0.8
_NEGATIONS = frozenset(memoryview(packed_terms("no not don't doesn't can't cannot")).cast("q"))


def tokens(text: str) -> int:
    """Estimate a text's tokens for any model: one per four ASCII characters, one per other.

    >>> tokens("deploy uses helm"), tokens("缓存")
    (4, 2)
    """
    plain = len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain


def cost(hit: Hit) -> int:
    """The tokens in what a reader is shown of a hit: its id, title, excerpt and warnings."""
    title = "" if opens_with(hit.excerpt, hit.title) else hit.title
    return tokens(" ".join((hit.id, title, hit.excerpt, *hit.warnings)))


def within(budget: int, hits: Iterable[Hit], matched: Sequence[WordHits]) -> list[Hit]:
    """The best hits that fit, without near-repeats. The first is shortened rather than dropped."""
    chosen: list[Hit] = []
    said: list[frozenset[int]] = []
    for hit in hits:
        if not chosen:
            hit = _shortened(hit, budget, matched)
        words = _words(hit.excerpt)
        if cost(hit) <= budget and not any(_repeats(words, earlier) for earlier in said):
            chosen.append(hit)
            said.append(words)
            budget -= cost(hit)
        elif not chosen:
            break
    return chosen


def _shortened(hit: Hit, budget: int, matched: Sequence[WordHits]) -> Hit:
    whole, length = hit.excerpt, len(hit.excerpt)
    while cost(hit) > budget and (length := length * 4 // 5) >= 24:
        hit = evolve(hit, excerpt=excerpt(whole, matched, length).replace("……", "…"))
    return hit


def _words(text: str) -> frozenset[int]:
    terms = memoryview(packed_terms(text)).cast("q")
    return frozenset(term for term in terms if term & ROLE_BITS == Role.WORD or term in _NEGATIONS)


def _repeats(words: frozenset[int], earlier: frozenset[int]) -> bool:
    """Whether two excerpts have nearly the same words and the same negations.

    Negations are compared because a correction shares nearly every word with what it corrects.
    """
    alike = len(words & earlier) >= _REPEAT * len(words | earlier) > 0
    return alike and words & _NEGATIONS == earlier & _NEGATIONS
