"""Finding a fragment of code in a text, however either is laid out.

Layout is what a formatter may change: white space, semicolons, trailing commas, line continuations
and the kind of quotation mark. A fragment never matches part of a word or of a number.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from heapq import nlargest
from itertools import accumulate
from typing import NamedTuple

_LAYOUT = re.compile(r",(?=\s*+[)\]}])|;|\\(?=\n)")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_RUNS_ON = re.compile(r"\w\w|\d\.\d")
# What turns `LIMIT = 3` into `LIMIT = 3 * 60`, and `is_open` into `not is_open`.
_CONTINUED = re.compile(
    r"[ \t]*+(?:[-+*/%&|^?.<\[(]|[=!>]=|if\b|unless\b)|\s*+(?:&&|\|\||and\b|or\b|\.\w)"
)
_NEGATED = re.compile(r"(?:\bnot |!)\(?\Z")
_MOST_PLACES = 200
_COMPARED_CLOSELY = 8
_COMPARED_LENGTH = 600
_MOST_BETWEEN = 16


class Place(NamedTuple):
    """Where a fragment is: its span of characters, and its first and last lines, from 1."""

    start: int
    end: int
    line: int
    last_line: int


class Nearest(NamedTuple):
    """The lines most like a fragment. `likeness` runs from 0 to 1."""

    line: int
    last_line: int
    likeness: float


def squeezed(fragment: str) -> str:
    """A fragment without its layout.

    >>> squeezed("f(\\n    'a',\\n);")
    'f("a")'
    """
    return "".join(_blanked(fragment).split()).rstrip(",")


def places_of(fragment: str, text: str) -> list[Place]:
    """The places where a text has a fragment, up to 200.

    >>> [place.line for place in places_of("n=3", "n = 30\\nn = 3\\nmin = 3")]
    [2]
    """
    wanted = squeezed(fragment)
    if not wanted:
        return []
    layout, found = _layout_of(text), []
    for _, at in zip(range(_MOST_PLACES * 10), _offsets(wanted, layout.squeezed), strict=False):
        (start, line), (last, last_line) = layout.locate(at), layout.locate(at + len(wanted) - 1)
        if not (start and _splits_a_word(text, start)) and not _splits_a_word(text, last + 1):
            found.append(Place(start, last + 1, line, last_line))
    return found[:_MOST_PLACES]


def joins_at(text: str, place: Place) -> tuple[str, ...]:
    """Report whether the code around a place negates it, continues it, or both."""
    negated = _NEGATED.search(text[max(place.start - 6, 0) : place.start])
    # After an opening bracket or an operator, the fragment is plainly unfinished.
    is_whole = text[place.end - 1].isalnum() or text[place.end - 1] in "_)]'\""
    continued = is_whole and _CONTINUED.match(text, place.end)
    return (*(["negated"] if negated else ()), *(["continued"] if continued else ()))


def nearest(fragment: str, lines: Sequence[str], context: str = "") -> Nearest | None:
    """Find the run of lines most like a fragment, favouring one surrounded by lines of `context`.

    >>> nearest("RETRIES = 3", ["import os", "RETRIES = 5", "WAIT = 3"]).line
    2
    """
    wanted = set(_TOKEN.findall(fragment))
    shared = [wanted.intersection(_TOKEN.findall(line)) for line in lines]
    frequency = Counter(token for tokens in shared for token in tokens)
    weights = {token: len(token) ** 0.5 / (1 + count) ** 0.3 for token, count in frequency.items()}
    height = min(fragment.strip().count("\n") + 1, 12)
    neighbours = {line.strip() for line in context.split("\n") if len(line.strip()) > 3}

    def overlap(at: int) -> float:
        return sum(weights[token] for token in set().union(*shared[at : at + height]))

    def familiarity(at: int) -> float:
        around = {line.strip() for line in lines[max(at - 6, 0) : at + height + 6]}
        return len(around & neighbours) / (len(neighbours) or 1)

    starts = nlargest(_COMPARED_CLOSELY, (at for at, it in enumerate(shared) if it), key=overlap)
    runs = (
        Nearest(at + 1, end, _likeness(fragment, "\n".join(lines[at:end])))
        for at in starts
        for end in {min(at + each, len(lines)) for each in (1, height)}
    )
    return max(runs, key=lambda it: it.likeness + familiarity(it.line - 1) / 2, default=None)


def between(before: Sequence[str], after: Sequence[str], lines: Sequence[str]) -> range | None:
    """Find the line numbers that now lie between the lines that were `before` and `after` a
    fragment.

    On each side, the nearest neighbour that occurs exactly once in the file marks the boundary.
    Lines count from 1, and the range may be empty. Returns None if there is no such short gap.

    >>> between(["def wait():"], ["def stop():"], ["def wait():", "  return 1", "def stop():"])
    range(2, 3)
    """
    stripped = [line.strip() for line in lines]
    counts = Counter(stripped)
    above, below = (
        next((stripped.index(it) + 1 for it in side if len(it) > 3 and counts[it] == 1), None)
        for side in (map(str.strip, reversed(before)), map(str.strip, after))
    )
    # A fragment at the start or end of its file has no neighbour on that side.
    first = 1 if not any(map(str.strip, before)) else above and above + 1
    end = len(lines) + 1 if not any(map(str.strip, after)) else below
    is_found = first and end and (above or below) and 0 <= end - first <= _MOST_BETWEEN
    return range(first, end) if first and end and is_found else None


def _likeness(fragment: str, lines: str) -> float:
    """Score how much of a fragment the lines contain, with a small penalty for extra tokens."""
    ours, theirs = (_TOKEN.findall(_blanked(it[:_COMPARED_LENGTH])) for it in (fragment, lines))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    common = sum(len(token) for at, _, size in blocks for token in ours[at : at + size])
    return sum(
        share * common / max(sum(map(len, tokens)), 1)
        for share, tokens in ((0.8, ours), (0.2, theirs))
    )


def _blanked(text: str) -> str:
    return _LAYOUT.sub(" ", text).replace("'", '"')


def _offsets(wanted: str, text: str) -> Iterator[int]:
    at = text.find(wanted)
    while at >= 0:
        yield at
        at = text.find(wanted, at + len(wanted))


def _splits_a_word(text: str, at: int) -> bool:
    return _RUNS_ON.match(text, at - 1) is not None


class _Layout:
    """A text with its layout removed, and a mapping back to the original offsets and lines."""

    def __init__(self, text: str) -> None:
        self._lines = _blanked(text).split("\n")
        parts = ["".join(line.split()) for line in self._lines]
        self.squeezed = "".join(parts)
        self._squeezed_starts = [0, *accumulate(map(len, parts))]
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._columns: dict[int, list[int]] = {}

    def locate(self, at: int) -> tuple[int, int]:
        """The offset in the text, and the line, of a character of `squeezed`."""
        row = bisect_right(self._squeezed_starts, at) - 1
        if row not in self._columns:
            self._columns[row] = [n for n, it in enumerate(self._lines[row]) if not it.isspace()]
        return self._starts[row] + self._columns[row][at - self._squeezed_starts[row]], row + 1


_layout_of = lru_cache(maxsize=32)(_Layout)
