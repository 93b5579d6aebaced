"""Find and report other notes, proposals and records that contain a note's text."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from attrs import frozen

STILL_HELD = "Its words are still in"

_MOST_NAMED = 10
_BULLET = re.compile(r"(?m)^[ \t]*[-*+] ")
_HEADING = re.compile(r"(?m)^#{1,6} .*")


@frozen
class Copy:
    """A note, proposal or record that repeats a note's text.

    A record is part of something larger, such as a guide, and is never erased with a note.
    """

    kind: Literal["note", "proposal", "record"]
    id: str
    title: str


def plain(text: str) -> str:
    r"""A text's words as they are compared: without case, layout, bullets or a final stop.

    >>> plain("- Deploys go\n  through Helm.")
    'deploys go through helm'
    """
    return " ".join(_BULLET.sub("", text).split()).rstrip(".。").casefold()


def wordings(text: str) -> set[str]:
    """The ways in which a text is quoted: whole, or without its headings."""
    return {plain(text), plain(_HEADING.sub("", text))}


def holds_any(text: str, sought: Iterable[str]) -> bool:
    """Whether a text contains any `sought` text as whole words. Those must already be `plain`.

    >>> holds_any("Ring extension 1420", ["extension 142"]), holds_any("彼は雨だと言った", ["雨だ"])
    (False, True)
    """
    said = plain(text)
    return any(each in said and re.search(_bounded(each), said) for each in sought)


def _bounded(words: str) -> str:
    before = "(?<![a-z0-9])" if words[0].isascii() and words[0].isalnum() else ""
    after = "(?![a-z0-9])" if words[-1].isascii() and words[-1].isalnum() else ""
    return before + re.escape(words) + after


def still_held(copies: Sequence[Copy]) -> list[str]:
    """Warn of the copies that still hold a note's text, without quoting that text."""
    advice = {
        "note": "the notes {}; forget them too",
        "proposal": "the proposals {}; forget them too",
        "record": "the records {}; edit or delete what they belong to",
    }
    warnings = []
    for kind, said in advice.items():
        if ids := [each.id for each in copies if each.kind == kind]:
            more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
            warnings.append(f"{STILL_HELD} {said.format(', '.join(ids[:_MOST_NAMED]) + more)}.")
    return warnings
