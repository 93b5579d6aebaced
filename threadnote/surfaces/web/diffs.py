"""What changed between two versions of a text, word by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_CONTEXT = 2
# Matching is quadratic at worst. Beyond this, a passage is shown as replaced whole.
_MOST_COMPARED = 1500


class Piece(NamedTuple):
    change: Literal["same", "removed", "added", "skipped"]
    text: str


def changes_between(old: str, new: str) -> list[Piece]:
    """The text with both its old and new words, and with long unchanged stretches skipped."""
    pieces: list[Piece] = []
    for same, before, after in _runs(_lines(old), _lines(new)):
        if same:
            pieces += _context(before)
        else:
            pieces += _by_word("".join(before), "".join(after))
    return pieces


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.splitlines()]


def _context(lines: Sequence[str]) -> list[Piece]:
    skipped = len(lines) - 2 * _CONTEXT
    if skipped < 2:
        return [Piece("same", "".join(lines))]
    return [
        Piece("same", "".join(lines[:_CONTEXT])),
        Piece("skipped", f"{skipped:,} unchanged lines"),
        Piece("same", "".join(lines[-_CONTEXT:])),
    ]


def _by_word(old: str, new: str) -> Iterator[Piece]:
    removed = added = ""
    for same, before, after in _runs(_WORDS.findall(old), _WORDS.findall(new)):
        # A lone shared space does not end a change, or a rewording would split into many fragments.
        if same and not (before == [" "] and (removed or added)):
            yield from _replacement(removed, added)
            yield Piece("same", "".join(before))
            removed = added = ""
        else:
            removed, added = removed + "".join(before), added + "".join(after)
    yield from _replacement(removed, added)


def _replacement(removed: str, added: str) -> list[Piece]:
    return [each for each in (Piece("removed", removed), Piece("added", added)) if each.text]


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Both sequences, cut into the runs that they do and do not share."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    if start:
        yield True, old[:start], old[:start]
    if max(len(before), len(after)) > _MOST_COMPARED:
        yield False, before, after
    else:
        for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
            yield tag == "equal", before[a:b], after[c:d]
    if end:
        yield True, old[-end:], old[-end:]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
