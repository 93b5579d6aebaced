"""Links and conflicts between notes, and what they do to a ranking."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.links.rival import ConflictKind
from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.search.english import STOP_WORDS

LinkType: TypeAlias = Literal["related_to", "supports", "contradicts", "supersedes"]
Origin: TypeAlias = Literal["stated", "topic", "read_together", "detected"]

# Small, so that a link settles a near tie and never outweighs the words.
_LIFT: dict[Origin, float] = {"stated": 1.10, "topic": 1.02, "read_together": 1.01}
_WHY: dict[Origin, str] = {
    "stated": "linked with",
    "topic": "on the same topic as",
    "read_together": "often read with",
}
_ALWAYS_SHORTLISTED = 3
_SAME_TOPIC = (0.3, 0.97)
_WORD = re.compile(r"\w{2,}")


@frozen(kw_only=True)
class Link:
    """A link between two notes. Only `supersedes` has a direction; other types are symmetric."""

    source: str
    target: str
    at: datetime
    type: LinkType = "related_to"
    origin: Origin = "stated"
    comment: str | None = None

    @property
    def key(self) -> str:
        return f"{pair_key(self.source, self.target)}\t{self.type}"

    def other(self, note_id: str) -> str:
        return self.target if note_id == self.source else self.source


@frozen(kw_only=True)
class Conflict:
    """Two active notes that cannot both be right, by id."""

    older: str
    newer: str
    kind: ConflictKind
    reason: str
    found_at: datetime
    overlap: float = 1.0


def pair_key(one: str, other: str) -> str:
    return "\t".join(sorted((one, other)))


@lru_cache(maxsize=1024)
def _words_of(start: str) -> frozenset[str]:
    return frozenset(_WORD.findall(start.casefold())) - STOP_WORDS


def topic_words(text: str) -> frozenset[str]:
    return _words_of(text[:2000])


def closest_in_topic(scored: Iterable[tuple[float, Note]]) -> Note | None:
    """Pick the most similar note that is on the same topic but is not a near-duplicate."""
    low, high = _SAME_TOPIC
    fitting = [pair for pair in scored if low <= pair[0] < high]
    return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def may_conflict(note: Note) -> bool:
    """Whether a note is active and states a lasting fact, and so can be contradicted.

    Handoffs, incidents and commits describe one moment, so no later note makes them wrong.
    """
    is_standing = note.kind in ("durable", "preference") and note.source != "git"
    return note.status == "active" and is_standing


def lifts(ranked: Sequence[str], links: Iterable[Link]) -> Iterator[Adjustment]:
    """Boost the ranked notes that are linked to the first hit. `links` are the first hit's links.

    If a linked note is near the top, the first hit gets the same boost, so that it is not overtaken
    because of its own link.
    """
    first = ranked[0]
    best: dict[str, Link] = {}
    for link in sorted(links, key=lambda each: _LIFT[each.origin]):
        if link.type in ("related_to", "supports") and (other := link.other(first)) in ranked:
            best[other] = link
            if other in ranked[:_ALWAYS_SHORTLISTED]:
                best[first] = link
    for note_id, link in best.items():
        detail = f"{_WHY[link.origin]} {link.other(note_id)}"
        yield Adjustment(note_id=note_id, code="link", detail=detail, factor=_LIFT[link.origin])
