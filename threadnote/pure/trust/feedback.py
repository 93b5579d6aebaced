"""Feedback on recall, and what it does to a ranking.

A mark records what somebody thought of a note as the answer to a question. Its weight is
proportional to the similarity between that question and the current one, and halves every 90 days.
Marks scale a score, so they reorder the notes that match and never add one that does not.

`wrong` and `dismiss` are about the words that the note had, and lapse when its text is corrected.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from math import sqrt
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.redaction import redact
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.search.similarity import subject_terms

Rating: TypeAlias = Literal["useful", "pin", "dismiss", "wrong"]

_LIFETIME = timedelta(days=365)
MOST_MARKS = 32

_HALF_LIFE = timedelta(days=90)
_REPEAT_WITHIN = timedelta(hours=1)
_MOST_TERMS = 32
_STILL_SAID = 0.85
_AGAINST = ("dismiss", "wrong")
# Two questions count as the same at or above the first similarity, and as unrelated at or below the
# second.
_SAME, _UNRELATED = 0.5, 0.2
_USEFUL, _MOST_USEFUL = 0.15, 0.5
_DISMISSED, _MOST_DISMISSED = 0.25, 0.75
_PINNED = 0.4
_WRONG = 0.8
# A note marked wrong for one question gets this small penalty for every question.
_WRONG_ELSEWHERE = 0.1
# From this strength up, a wrong note ranks under another however well it matches.
_DECISIVE = 0.5


@frozen(kw_only=True)
class Mark:
    """One piece of feedback on a note.

    `terms` are short hashes of the question's words; with none, it applies to any question.
    `wording` is a hash of the note's text. `project` limits a mark on a global note.
    """

    rating: Rating
    at: datetime
    wording: str
    terms: tuple[int, ...] = ()
    project: str | None = None

    def strength(self, now: datetime) -> float:
        """The mark's weight: 1 when it is made, halving every 90 days."""
        return float(0.5 ** ((now - self.at) / _HALF_LIFE))


@frozen
class Marks:
    """All the feedback on one note, oldest first."""

    marks: tuple[Mark, ...] = ()

    def pinned_in(self, project: str | None) -> bool:
        return any(each.rating == "pin" and _holds_in(each, project) for each in self.marks)


def mark(rating: Rating, note: Note, query: str, project: str | None, now: datetime) -> Mark:
    terms = () if rating == "pin" else sorted(_question_terms(query))[:_MOST_TERMS]
    return Mark(
        rating=rating, at=now, wording=short_hash(note.text), terms=tuple(terms), project=project
    )


def with_mark(old: Marks, new: Mark) -> Marks:
    """Add a mark, replacing those that it contradicts. A repeat within an hour returns `old`."""
    if any(_repeats(new, each) for each in old.marks):
        return old
    kept = [each for each in old.marks if not _is_replaced_by(each, new)]
    pins = [each for each in (*kept, new) if each.rating == "pin"][-MOST_MARKS:]
    others = [each for each in (*kept, new) if each.rating != "pin"][-MOST_MARKS:]
    return Marks((*pins, *others))


def passed_on(marks: Marks, source: Note, merged: Note) -> Iterator[Mark]:
    """The marks that a merged note inherits: pins, and `wrong` if it repeats the wrong claim."""
    said = subject_terms(source.text)
    is_kept = len(said & subject_terms(merged.text)) >= _STILL_SAID * len(said)
    for each in marks.marks:
        is_wrong = each.rating == "wrong" and each.wording == short_hash(source.text)
        if each.rating == "pin" or (is_wrong and is_kept):
            yield evolve(each, wording=short_hash(merged.text))


def without_pin(old: Marks, project: str | None) -> Marks:
    return Marks(tuple(m for m in old.marks if m.rating != "pin" or not _holds_in(m, project)))


def adjustments(
    notes: Sequence[Note], marks: Mapping[str, Sequence[Mark]], query: str, now: datetime
) -> list[Adjustment]:
    """Compute the ranking adjustments from feedback. `notes` are the candidates, best first."""
    asked = _question_terms(query)
    found: list[Adjustment] = []
    unseated: dict[str, Adjustment] = {}
    for note in notes:
        live = marks.get(note.id, ())
        wrong = [each for each in live if each.rating == "wrong"]
        strength = _wrongness(wrong, note, asked, now)
        if strength >= _DECISIVE:
            unseated[note.id] = _marked_wrong(note, wrong, strength, now)
            continue
        if wrong:
            found.append(_marked_wrong(note, wrong, strength, now))
        found += _pins_and_ratings(note, live, asked, now)
    rival = next((note.id for note in notes if note.id not in unseated), None)
    return [*found, *(evolve(each, below=rival) for each in unseated.values())]


def _question_terms(query: str) -> frozenset[int]:
    return _shortened(subject_terms(redact(query)[0]))


def _shortened(terms: frozenset[int]) -> frozenset[int]:
    """Cut terms to 24 bits: enough to tell words apart, too few to prove a guess at one."""
    return frozenset(term >> 40 & 0xFFFFFF for term in terms)


def _likeness(one: frozenset[int], other: frozenset[int]) -> float:
    """How alike two questions are, from 0 for unrelated to 1 for the same."""
    if not one or not other:
        return float(one == other)
    cosine = len(one & other) / sqrt(len(one) * len(other))
    return min(max((cosine - _UNRELATED) / (_SAME - _UNRELATED), 0.0), 1.0)


def _holds_in(mark: Mark, project: str | None) -> bool:
    return project is None or mark.project in (None, project)


def in_force(
    marks: Marks, wordings: Collection[str], project: str | None, now: datetime
) -> list[Mark]:
    """Select the marks that still count.

    A `wrong` or `dismiss` mark counts only if the hash of the text that it was given on is in
    `wordings`.
    """
    return [
        each
        for each in marks.marks
        if timedelta(0) <= now - each.at <= _LIFETIME
        and _holds_in(each, project)
        and (each.rating not in _AGAINST or each.wording in wordings)
    ]


def _repeats(new: Mark, old: Mark) -> bool:
    return evolve(old, at=new.at) == new and abs(new.at - old.at) < _REPEAT_WITHIN


def _is_replaced_by(old: Mark, new: Mark) -> bool:
    if old.rating == "pin":
        return new.rating == "pin" and old.project == new.project
    if new.at - old.at > _LIFETIME:
        return True
    opposed = new.rating != "pin" and (old.rating in _AGAINST) != (new.rating in _AGAINST)
    either_for_any = not old.terms or not new.terms
    same = either_for_any or _likeness(frozenset(old.terms), frozenset(new.terms)) == 1
    return opposed and same and _holds_in(old, new.project)


def _wrongness(wrong: Sequence[Mark], note: Note, asked: frozenset[int], now: datetime) -> float:
    """Measure, from 0 to 1, how strongly a note's `wrong` marks apply to this question.

    Two questions also count as similar if they match the same words of the note.
    """
    if not wrong:
        return 0.0
    own = _shortened(subject_terms(f"{note.title} {note.topic or ''} {note.text}"))

    def bearing(terms: frozenset[int]) -> float:
        through = _likeness(terms & own, asked & own) if terms & own else 0.0
        return max(_likeness(terms, asked), through) if terms else 1.0

    return min(sum(bearing(frozenset(each.terms)) * each.strength(now) for each in wrong), 1.0)


def _marked_wrong(note: Note, wrong: Sequence[Mark], strength: float, now: datetime) -> Adjustment:
    latest = wrong[-1]
    question = "" if not latest.terms else " for a similar question" if strength else " elsewhere"
    said = f"marked wrong{question} on {latest.at.date()}"
    return Adjustment(
        note_id=note.id,
        code="feedback",
        detail=said,
        factor=1 - max(_WRONG * strength, _WRONG_ELSEWHERE * latest.strength(now)),
    )


def _pins_and_ratings(
    note: Note, live: Sequence[Mark], asked: frozenset[int], now: datetime
) -> Iterator[Adjustment]:
    def total(rating: Rating) -> float:
        rated = (each for each in live if each.rating == rating)
        return sum(_likeness(frozenset(m.terms), asked) * m.strength(now) for m in rated)

    pinned = max((each.strength(now) for each in live if each.rating == "pin"), default=0.0)
    changes = {
        "pinned": _PINNED * pinned,
        "useful for a similar question": min(_USEFUL * total("useful"), _MOST_USEFUL),
        "dismissed for a similar question": -min(_DISMISSED * total("dismiss"), _MOST_DISMISSED),
    }
    for detail, change in changes.items():
        if change:
            yield Adjustment(note_id=note.id, code="feedback", detail=detail, factor=1 + change)
