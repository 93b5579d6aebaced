"""Where a query's words stand in a text, found without analysing all of it."""

from collections.abc import Sequence

from threadnote.pure.search.query import Word

_MOST_OF_A_WORD = 40


def mentions(text: str, folded: str, words: Sequence[Word]) -> list[tuple[int, int]]:
    """The position in the text and the index in `words` of each mention, in the text's order."""
    found: list[tuple[int, int]] = []
    for index, word in enumerate(words):
        for needle in word.needles:
            at, most = folded.find(needle), len(found) + _MOST_OF_A_WORD
            while at >= 0 and len(found) < most:
                # A word starts after anything but a Latin letter, or at a capital within one.
                if not at or not "a" <= folded[at - 1] <= "z" or not "a" <= text[at] <= "z":
                    found.append((at, index))
                at = folded.find(needle, at + len(needle))
    found.sort()
    return found
