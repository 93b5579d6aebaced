"""Where a query's words stand in a text, found without analysing all of it."""

from collections.abc import Sequence

from threadnote.pure.search.query import Word

_MOST_OF_A_WORD = 100
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz")


def mentions(text: str, folded: str, words: Sequence[Word]) -> list[tuple[int, int]]:
    """The position in the text and the index in `words` of each mention, in the text's order."""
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
