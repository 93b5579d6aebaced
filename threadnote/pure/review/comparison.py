"""Comparing a proposed note with the existing notes, by their words alone.

Words reveal little, so every uncertain case goes to the reviewer: a text that adds one word or
number to another is never its duplicate.
"""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.links.contradiction import disagreement
from threadnote.pure.memory.note import Note
from threadnote.pure.search.similarity import similarity

Relation: TypeAlias = Literal[
    "new", "duplicate", "possible_duplicate", "replacement", "contradiction"
]
Recommendation: TypeAlias = Literal["create", "replace", "manual_review", "no_action"]

RECOMMENDED: dict[Relation, Recommendation] = {
    "new": "create",
    "duplicate": "no_action",
    "possible_duplicate": "manual_review",
    "replacement": "replace",
    "contradiction": "manual_review",
}

_DUPLICATE = 0.95
_POSSIBLE_DUPLICATE = 0.9
_NEGATION = re.compile(r"\b(?:not?|never|none|nothing|cannot|without|avoid|\w+n['’]t)\b")
_HEADING = re.compile(r"#{1,6} ")
_BULLET = re.compile(r"^\s*[-*+] ")


@frozen
class Comparison:
    relation: Relation
    reason: str
    target: Note | None = None


def compare(note: Note, holder: Note | None, neighbours: Sequence[Note]) -> Comparison:
    """Compare a note with `holder`, the note on the same topic, or else with its neighbours.

    A contradiction takes priority over a duplicate.
    """
    if holder is not None:
        return _against_holder(note, holder)
    # Handoffs are not compared with their neighbours, since all of a repository's read much alike.
    found = [it for each in neighbours if note.kind != "handoff" and (it := relation(note, each))]
    new = Comparison("new", "no note has this topic or says much the same")
    return min(found, key=lambda it: it.relation != "contradiction", default=new)


def relation(note: Note, other: Note) -> Comparison | None:
    """Report whether a note on another topic contradicts or may duplicate this one."""
    if found := disagreement(other, note):
        return Comparison("contradiction", f"another note disagrees ({found.reason})", other)
    if (note.kind, note.project) == (other.kind, other.project) and (
        _similarity(note.text, other.text) >= _POSSIBLE_DUPLICATE
        or _is_within(note.text, other.text)
    ):
        return Comparison("possible_duplicate", "another note says much the same", other)
    return None


def _against_holder(note: Note, holder: Note) -> Comparison:
    if _is_within(note.text, holder.text):
        return Comparison("duplicate", "the note on this topic already says this", holder)
    found = disagreement(holder, note)
    # A new value under the same topic is an ordinary update.
    if found and found.kind != "value":
        reason = "the note on this topic seems to say the opposite"
        return Comparison("contradiction", reason, holder)
    if not found and note.kind != "handoff" and _only_drops_words(note.text, holder.text):
        return Comparison("duplicate", "the note on this topic has nearly the same words", holder)
    return Comparison("replacement", "the note on this topic says something else", holder)


def _statements(text: str) -> list[str]:
    """A text's lines, without its headings, bullets, case and final stops."""
    lines = (_BULLET.sub("", line) for line in text.splitlines() if not _HEADING.match(line))
    return [said for line in lines if (said := " ".join(line.casefold().split()).rstrip("."))]


def _similarity(one: str, other: str) -> float:
    return similarity(" ".join(_statements(one)), " ".join(_statements(other)))


def _is_within(text: str, other: str) -> bool:
    ours = set(_statements(text))
    return ours <= set(_statements(other)) if ours else text == other


def _only_drops_words(text: str, other: str) -> bool:
    """Whether `text` is nearly the same as `other`, with only a few words left out.

    Word order matters, since "npm, not pnpm" has every word of "pnpm, not npm".
    """
    ours, theirs = (" ".join(_statements(each)) for each in (text, other))
    remaining = (word.strip(",;:") for word in theirs.split())
    in_order = all(word.strip(",;:") in remaining for word in ours.split())
    same_sense = _NEGATION.findall(ours) == _NEGATION.findall(theirs)
    return in_order and same_sense and similarity(ours, theirs) >= _DUPLICATE
