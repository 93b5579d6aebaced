"""What a recall gives back."""

from datetime import datetime
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.memory.summary import JudgedNote

Level: TypeAlias = Literal["high", "medium", "low", "no_answer"]


@frozen
class Reason:
    """One signal's part in a hit's score. A hit's contributions add up to its score."""

    code: str
    contribution: float
    detail: str


@frozen(kw_only=True)
class Hit(JudgedNote):
    """A note that matched. `date` is when its text was written; `score` runs from 0 to 1."""

    date: datetime
    score: float
    reasons: tuple[Reason, ...]
    cites: tuple[str, ...] = ()


@frozen(kw_only=True)
class Confidence:
    """How sure a recall is of its first hit.

    `score` estimates the chance that the hit is right, and `margin` is its lead over the next.
    """

    level: Level
    score: float
    margin: float
    reason: str
