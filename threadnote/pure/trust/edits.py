"""Distinguishing a correction of a note from an edit that leaves its meaning unchanged."""

import re
from collections import Counter
from collections.abc import Iterable

from threadnote.pure.links.lexicon import NEGATIONS
from threadnote.pure.search.english import stem

_WORD = re.compile(r"\d+(?:\.\d+)*|\w+")
_FILLERS = frozenset({"a", "an", "the", "that", "which", "also", "just", "please"})
_MOST_RESPELLED = 20


def is_correction(old: str, new: str) -> bool:
    """Whether a new text retracts something that the old one said.

    Fixing a typo, changing punctuation or adding words retracts nothing.

    >>> [is_correction("Sesions last 30 minutes", new) for new in (
    ...     "Sessions last 30 minutes.", "Sesions last 30 minutes; see auth.py",
    ...     "Sesions last 60 minutes", "Sesions never last 30 minutes")]
    [False, False, True, True]
    """
    if old == new:
        return False
    before, after = _words(old), _words(new)
    dropped, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
    if any(word.lower() in NEGATIONS for word in (*dropped, *added)):
        return True
    # A doubled word is a typo too.
    gone = [word for word in dropped if word not in after]
    if len(gone) > _MOST_RESPELLED:
        return True
    if not all(any(_is_respelling(word, other) for other in (*added, *_FILLERS)) for word in gone):
        return True
    # The same words in another order may say the opposite, as in "A wins over B".
    return not dropped and not added and before != after


def keeps_disputed(old: str, new: str, disputed: Iterable[tuple[str, str]]) -> bool:
    """Whether a reworded text still gives a value or name that the code has replaced by another.

    >>> keeps_disputed("It waits 30 s", "The wait is 30 s", [("30", "60")])
    True
    """
    before, after = set(_WORD.findall(old)), set(_WORD.findall(new))
    return any(
        was in before
        and was in after
        and now
        and now not in after
        and after - before <= _plain(after)
        for was, now in disputed
    )


def _plain(words: set[str]) -> set[str]:
    """Select the words that are not names, numbers or negations, and so only reword a text."""
    return {it for it in words if it.isalpha() and it[1:] == it[1:].lower()} - NEGATIONS


def _words(text: str) -> list[str]:
    """Plain words in lower case, and names and numbers as they are."""
    found = _WORD.findall(re.sub(r"n['’]t\b", " not", text))
    words = (word.lower() if word[1:].islower() or len(word) == 1 else word for word in found)
    return [word for word in words if word not in _FILLERS]


def _is_respelling(word: str, other: str) -> bool:
    """Whether two plain words differ by an ending, or by a slip of one or two letters."""
    if not (word + other).isalpha() or not (word + other).islower():
        return False
    if stem(word) == stem(other) or sorted(word) == sorted(other):
        return True
    # A prefix turns a word into its opposite, as with sync and async.
    if word[0] != other[0] or max(len(word), len(other)) < 4:
        return False
    ours, theirs = Counter(word), Counter(other)
    slips = max((ours - theirs).total(), (theirs - ours).total())
    return slips <= (1 if len(word) < 8 else 2)
