"""A note's standing: how it has been rated and used.

Confidence starts at 1, rises a little with use, and decays while the note lies unused. Decay is a
function of the date, so nothing runs at start-up and a restart changes nothing.

Usage must not feed back into recall, or a note that was found once would keep being found. So a
note's judgement uses only `doubt`, the part of the lost confidence that comes from explicit
ratings. Confidence itself orders browsing, the briefing and upkeep.
"""

from collections.abc import Iterable
from datetime import datetime

from attrs import evolve, frozen

from threadnote.pure.knowledge.settings import HALF_LIVES, KnowledgeSettings
from threadnote.pure.memory.note import Note

BOOST = 0.015
PENALTY = 0.02
DAILY_DECAY = 0.002
# Disuse alone never takes confidence under this.
FLOOR = 0.05
LOW, HIGH = 0.3, 0.8

_MOST_CONTEXTS = 20
_UNUSED_DAYS, _UNUSED_BELOW = 30, 0.5


@frozen(kw_only=True)
class Standing:
    """A note's ratings and usage. `confidence` is its value at `as_of`: see `confidence_of`."""

    confidence: float = 1.0
    as_of: datetime | None = None
    doubt: float = 0.0
    reads: int = 0
    last_read: datetime | None = None
    useful: int = 0
    unhelpful: int = 0
    contexts: tuple[str, ...] = ()


def _bounded(value: float) -> float:
    return round(min(max(value, 0.0), 1.0), 4)


def confidence_of(
    standing: Standing, note: Note, now: datetime, settings: KnowledgeSettings
) -> float:
    """Confidence after the whole days since the note was last read, rated or edited."""
    days = max((now - max(standing.as_of or note.updated_at, note.updated_at)).days, 0)
    if settings.decay == "linear":
        decayed = standing.confidence - DAILY_DECAY * days
    else:
        half_life = settings.half_life_days.get(note.type) or HALF_LIVES[note.type]
        decayed = standing.confidence * 0.5 ** (days / half_life)
    return _bounded(max(decayed, min(standing.confidence, FLOOR)))


def with_decay(
    standing: Standing, note: Note, now: datetime, settings: KnowledgeSettings
) -> Standing:
    """Apply decay to a standing, up to `now`. The updates below expect this to be done first."""
    return evolve(standing, confidence=confidence_of(standing, note, now, settings), as_of=now)


def after_reads(standing: Standing, times: int, contexts: Iterable[str] = ()) -> Standing:
    """
    >>> after_reads(Standing(confidence=0.5), 2).confidence
    0.53
    """
    return evolve(
        standing,
        confidence=_bounded(standing.confidence + BOOST * times),
        reads=standing.reads + times,
        last_read=standing.as_of,
        contexts=tuple(dict.fromkeys((*standing.contexts, *contexts)))[-_MOST_CONTEXTS:],
    )


def after_feedback(standing: Standing, useful: bool) -> Standing:
    change = BOOST if useful else -PENALTY
    return evolve(
        standing,
        confidence=_bounded(standing.confidence + change),
        doubt=_bounded(standing.doubt - change),
        useful=standing.useful + useful,
        unhelpful=standing.unhelpful + (not useful),
    )


def set_to(standing: Standing, confidence: float) -> Standing:
    return evolve(standing, confidence=_bounded(confidence), doubt=_bounded(1 - confidence))


def is_unused(standing: Standing, note: Note, now: datetime) -> bool:
    """Whether a note is unread for a month and has low confidence. Call `with_decay` first."""
    unused = (now - (standing.last_read or note.created_at)).days
    return unused > _UNUSED_DAYS and standing.confidence < _UNUSED_BELOW
