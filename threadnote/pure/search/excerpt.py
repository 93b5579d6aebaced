"""The passage of a note that best answers a query."""

import re
from collections.abc import Sequence

from threadnote.pure.search.bm25 import WordHits
from threadnote.pure.search.query import Word
from threadnote.pure.search.terms import aligned_fold

# A whole embedded passage fits.
EXCERPT_LENGTH = 600
_LEAD_IN = 160
_SENTENCE_END = re.compile(r"[.!?:]\s+|[。！？]\s*|\n\s*\n\s*|\n(?=[-*#] )")


_MOST_OF_A_WORD = 100
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz")


def excerpt(
    text: str, matched: Sequence[WordHits], length: int = EXCERPT_LENGTH, start: int | None = None
) -> str:
    """Quote about `length` characters of a note, with … where text is left out.

    Unless `start` is given, the quote is taken from where the matched words are densest.
    """
    if start is None:
        start = 0 if len(text) <= length else _best_start(text, matched, length)
    end = start + length
    if end < len(text) and (space := text.rfind(" ", end - 40, end)) > start:
        end = space
    passage = text[start:end].strip()
    return f"{'…' if start else ''}{passage}{'…' if end < len(text) else ''}"


def _best_start(text: str, matched: Sequence[WordHits], length: int) -> int:
    """Find the stretch of text that covers most of the query, and return its sentence's start."""
    found = mentions(text, aligned_fold(text), [each.word for each in matched])
    lead_in = min(_LEAD_IN, length // 3)
    reach = length - lead_in - 20
    best, best_share, last = 0, 0.0, 0
    for first, (at, _) in enumerate(found):
        while last < len(found) and found[last][0] <= at + reach:
            last += 1
        share = sum([matched[index].share for index in {index for _, index in found[first:last]}])
        if share > best_share + 1e-9:
            best, best_share = at, share
    if best <= lead_in:
        return 0
    ends = [end.end() for end in _SENTENCE_END.finditer(text, best - lead_in, best)]
    return ends[-1] if ends else text.find(" ", best - lead_in, best) + 1 or best - lead_in // 2


def mentions(text: str, folded: str, words: Sequence[Word]) -> list[tuple[int, int]]:
    """Find where the query's words occur, without analysing the whole text.

    Gives pairs of a position in the text and an index into `words`, in the text's order.
    """
    found: list[tuple[int, int]] = []
    find = folded.find
    for index, word in enumerate(words):
        for needle in word.needles:
            at, left = find(needle), _MOST_OF_A_WORD
            while at >= 0 and left:
                # A word starts after anything but a Latin letter, or at a capital within one.
                if folded[at - 1] not in _LETTERS or not at or text[at] not in _LETTERS:
                    found.append((at, index))
                at, left = find(needle, at + len(needle)), left - 1
    found.sort()
    return found
