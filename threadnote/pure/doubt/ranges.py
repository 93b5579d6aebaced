"""Following a range of lines through edits, knowing only its fingerprint.

The fingerprint is a polynomial (rolling) hash of the lines, so one pass over a file tries every
place where they might now be. It also records how many copies the file had, so that an edited
`return None` is not mistaken for another copy. And it hashes the lines above and below, which tell
copies apart and mark the ends of a range that was edited.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from threadnote.pure.code.outline import digest

Span: TypeAlias = tuple[int, int]

_PRIME = 2**61 - 1
_BASE = 0x1F3D5B79A2C4E681
_AROUND = 2
_LEAST_SHARED = 0.3


class _Print(NamedTuple):
    lines: int
    above: int
    below: int
    copies: int


class Lines:
    """A file's lines, ready to be searched. Spans count from 1, and include both ends."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [line.rstrip() for line in lines]
        # Pad with a value that no line can equal, so the first and last lines have neighbours.
        margin = ["\n"] * _AROUND
        self._sums = [0]
        for line in (*margin, *self._lines, *margin):
            value = int(digest(line.encode(errors="backslashreplace")), 16)
            self._sums.append((self._sums[-1] * _BASE + value) % _PRIME)

    def fingerprint(self, span: Span) -> str:
        start, end = span
        lines = self._hash(start, end - start + 1)
        copies = len(self._starts(lines, end - start + 1))
        found = _Print(lines, self._above(start), self._below(end), copies)
        return "-".join(f"{part:x}" for part in found)

    def follow(self, fingerprint: str, span: Span) -> Span | None:
        """Where the very same lines are now, if anywhere."""
        was, count = _read(fingerprint), span[1] - span[0] + 1
        last = len(self._lines) - count + 1
        starts = [at for at in self._starts(was.lines, count) if 1 <= at <= last]

        def neighbours(start: int) -> int:
            return (self._above(start) == was.above) + (self._below(start + count - 1) == was.below)

        if not starts:
            return None
        best = min(starts, key=lambda start: (-neighbours(start), abs(start - span[0])))
        if len(starts) < was.copies and neighbours(best) < 2:
            return None
        return best, best + count - 1

    def successor(self, fingerprint: str, span: Span, code: str | None) -> Span | None:
        """Find the lines that replaced an edited range, or None if the range was deleted."""
        was, count = _read(fingerprint), span[1] - span[0] + 1
        old = [line.strip() for line in (code or "").split("\n")]
        starts = [at + _AROUND for at in self._starts(was.above, _AROUND)]
        ends = [at - 1 for at in self._starts(was.below, _AROUND)]
        start = min(starts, key=lambda at: abs(at - span[0]), default=None)
        end = next((at for at in ends if start is not None and at >= start - 1), None)
        if start is not None and end is not None:
            return self._filled(self._narrowed(old, start, end) or (start, end))
        if alike := self._narrowed(old, 1, len(self._lines)):
            return alike
        if start is None:
            # If the edit changed the neighbours too, only the line numbers are left to go by.
            nearest = min(ends, key=lambda at: abs(at - span[1]), default=span[1])
            start = nearest - count + 1
        return self._filled((start, start + count - 1))

    def _narrowed(self, old: Sequence[str], start: int, end: int) -> Span | None:
        """The part of a span that has enough of the old lines to be an edit of them."""
        new = [line.strip() for line in self._lines[start - 1 : end]]
        seed = SequenceMatcher(lambda line: len(line) < 4, old, new).find_longest_match()
        low = max(seed.b - seed.a - len(old), 0)
        near = SequenceMatcher(None, old, new[low : seed.b + 2 * len(old)], autojunk=False)
        *blocks, _ = near.get_matching_blocks()
        shared = sum(len(line) for each in blocks for line in old[each.a : each.a + each.size])
        if not shared or shared < _LEAST_SHARED * sum(map(len, old)):
            return None
        first, last = blocks[0], blocks[-1]
        return (
            max(start + low + first.b - first.a, start),
            min(start + low + last.b + len(old) - last.a - 1, end),
        )

    def _filled(self, span: Span) -> Span | None:
        start, end = max(span[0], 1), min(span[1], len(self._lines))
        return (start, end) if start <= end and any(self._lines[start - 1 : end]) else None

    def _above(self, start: int) -> int:
        return self._hash(start - _AROUND, _AROUND)

    def _below(self, end: int) -> int:
        return self._hash(end + 1, _AROUND)

    def _hash(self, start: int, count: int) -> int:
        at = start - 1 + _AROUND
        return (self._sums[at + count] - self._sums[at] * pow(_BASE, count, _PRIME)) % _PRIME

    def _starts(self, wanted: int, count: int) -> list[int]:
        sums, shift = self._sums, pow(_BASE, count, _PRIME)
        return [
            at + 1 - _AROUND
            for at in range(len(sums) - count)
            if (sums[at + count] - sums[at] * shift) % _PRIME == wanted
        ]


def _read(fingerprint: str) -> _Print:
    """Parse a fingerprint. A malformed one gives a value that matches nothing."""
    try:
        return _Print(*(int(part, 16) for part in fingerprint.split("-")))
    except (TypeError, ValueError):
        return _Print(-1, -1, -1, 0)
