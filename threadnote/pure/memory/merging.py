"""Three-way merging of a note's text with a new version of its source.

The base version is known only by a checksum of each line, so no text of a forgotten note has to be
kept. That is enough, since every line of a merge comes from the note or from the source.
"""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32


class Merged(NamedTuple):
    """The result of a merge.

    `clashed` means that both sides changed the same lines. The note's lines are kept there.
    """

    text: str
    clashed: bool = False


def line_checksums(text: str) -> list[str]:
    """A checksum of each line, which ignores the blank space around it."""
    return [*map(_mark, text.split("\n"))]


def _mark(line: str) -> str:
    return f"{crc32(line.strip().encode(errors='replace')):x}"


def merge_text(base: Sequence[str], ours: str, theirs: str) -> Merged:
    r"""Apply to the note's text (`ours`) what has changed in the source (`theirs`) since `base`.

    >>> merge_text(line_checksums("a\nb\nc"), "A\nb\nc", "a\nb\nc\nd")
    Merged(text='A\nb\nc\nd', clashed=False)
    >>> merge_text(line_checksums("a"), "A", "b")
    Merged(text='A', clashed=True)
    """
    our_marks, their_marks = line_checksums(ours), line_checksums(theirs)
    if list(base) == their_marks:
        return Merged(ours)
    in_ours, in_theirs = _places(base, our_marks), _places(base, their_marks)
    shared = [(at, in_ours[at], in_theirs[at]) for at in in_ours if at in in_theirs]
    bounds = [(-1, -1, -1), *shared, (len(base), len(our_marks), len(their_marks))]
    our_lines, their_lines = ours.split("\n"), theirs.split("\n")
    lines: list[str] = []
    clashed = False
    for start, end in pairwise(bounds):
        was, our_part, their_part = (slice(a + 1, b) for a, b in zip(start, end, strict=True))
        part, clash = _merge_part(list(base[was]), our_lines[our_part], their_lines[their_part])
        clashed |= clash
        lines += part
        lines += our_lines[end[1] : end[1] + 1]
    text = "\n".join(lines)
    return Merged(text, clashed) if text.strip() else Merged(ours, clashed=True)


def _merge_part(base: list[str], ours: list[str], theirs: list[str]) -> tuple[list[str], bool]:
    """Merge what lies between two lines that neither side changed, and say whether it clashed."""
    our_marks, their_marks = [*map(_mark, ours)], [*map(_mark, theirs)]
    if our_marks in (base, their_marks):
        return theirs, False
    if set(base) <= set(their_marks):
        known = {*base, *our_marks}
        return ours + [line for line in theirs if _mark(line) not in known], False
    if len(base) == len(ours) == len(theirs) > 1:
        # Neighbouring lines were edited in place, as the items of a list are.
        rows = zip(base, ours, theirs, strict=True)
        parts = [_merge_part([mark], [our], [their]) for mark, our, their in rows]
        return [line for part, _ in parts for line in part], any(clash for _, clash in parts)
    return ours, True


def _places(base: Sequence[str], other: Sequence[str]) -> dict[int, int]:
    """For each line of `base` that `other` still has, its number there."""
    blocks = SequenceMatcher(None, base, other).get_matching_blocks()
    return {a + n: b + n for a, b, size in blocks for n in range(size)}


def without_lines(text: str, marks: Collection[str]) -> str:
    r"""A text without the lines that have these marks. Blank lines stay between the others.

    >>> without_lines("old\n\nnew", line_checksums("old\n"))
    'new'
    """
    pairs = zip(line_checksums(text), text.split("\n"), strict=True)
    return "\n".join(line for mark, line in pairs if mark not in marks or not line.strip()).strip()
