"""How a proposed note stands to those that exist, as far as their words can tell.

Words cannot tell much, so every doubt is settled towards asking the reviewer: a text that adds one
word or number to another is never its duplicate.
"""

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.memory.note import Kind, Note
from threadnote.pure.memory.similarity import word_overlap
from threadnote.pure.search.similarity import subject_terms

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

_DUPLICATE = 0.92
_POSSIBLE_DUPLICATE = 0.82
_OPPOSED_ON_ONE_TOPIC = 0.55
_MOST_STATEMENTS = 100
_NEGATION = re.compile(
    r"\b(?:(?:do|does|did) not|no longer|not|no|never|none|nothing"
    r"|cannot|without|avoid|\w+n['’]t)\b",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6} ")
_BULLET = re.compile(r"^\s*[-*+] ")


@frozen
class Comparison:
    relation: Relation
    reason: str
    target: Note | None = None


def compare(text: str, kind: Kind, holder: Note | None, others: Iterable[Note]) -> Comparison:
    """`holder` is the note on the same topic, and `others` are like ones of that kind."""
    if holder is not None:
        return _against_holder(text, kind, holder)
    # Every handoff of a repository reads much like the rest.
    for other in () if kind == "handoff" else others:
        if found := resemblance(text, other):
            return found
    return Comparison("new", "no note has this topic or says much the same")


def resemblance(text: str, other: Note) -> Comparison | None:
    """What there is to say of a note on another topic, if anything."""
    if _opposed(text, other.text, _POSSIBLE_DUPLICATE):
        return Comparison("contradiction", "another note seems to say the opposite", other)
    if _overlap(text, other.text) >= _POSSIBLE_DUPLICATE or _is_within(text, other.text):
        return Comparison("possible_duplicate", "another note says much the same", other)
    return None


def _against_holder(text: str, kind: Kind, holder: Note) -> Comparison:
    if _is_within(text, holder.text):
        return Comparison("duplicate", "the note on this topic already says this", holder)
    if kind != "handoff" and _opposed(text, holder.text, _OPPOSED_ON_ONE_TOPIC):
        return Comparison(
            "contradiction", "the note on this topic seems to say the opposite", holder
        )
    if kind != "handoff" and _only_drops_words(text, holder.text):
        return Comparison("duplicate", "the note on this topic has nearly the same words", holder)
    return Comparison("replacement", "the note on this topic says something else", holder)


def _statements(text: str) -> list[str]:
    """A text's lines, without its headings, bullets, case and final stops."""
    lines = (_BULLET.sub("", line) for line in text.splitlines() if not _HEADING.match(line))
    return [said for line in lines if (said := " ".join(line.casefold().split()).rstrip("."))]


def _overlap(one: str, other: str) -> float:
    return word_overlap(" ".join(_statements(one)), " ".join(_statements(other)))


def _is_within(text: str, other: str) -> bool:
    ours = set(_statements(text))
    return ours <= set(_statements(other)) if ours else text == other


def _only_drops_words(text: str, other: str) -> bool:
    """In order, since "npm, not pnpm" has every word of "pnpm, not npm"."""
    ours, theirs = (" ".join(_statements(each)).split() for each in (text, other))
    remaining = (word.strip(",;:") for word in theirs)
    in_order = all(word.strip(",;:") in remaining for word in ours)
    return in_order and _overlap(text, other) >= _DUPLICATE


def _opposed(one: str, other: str, least: float) -> bool:
    """Whether a statement that is new in `one` is one of `other`'s, but for a negation."""
    theirs = _statements(other)[:_MOST_STATEMENTS]
    ours = [each for each in _statements(one)[:_MOST_STATEMENTS] if each not in theirs]
    claims = [_claim(each) for each in theirs]
    return any(
        denied != their_denied and terms and len(terms & their) >= least * len(terms | their)
        for denied, terms in map(_claim, ours)
        for their_denied, their in claims
    )


def _claim(statement: str) -> tuple[bool, frozenset[int]]:
    affirmed, negations = _NEGATION.subn(" ", statement)
    return negations > 0, subject_terms(affirmed)
