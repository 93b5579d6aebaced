"""The one judgement of a note: how likely it is to be false by now, and why.

Each cause of doubt has its own probability. The causes are treated as independent, so a note is
true only if none of them applies. The question asked and the note's usage play no part: every
caller in the same place gets the same answer. docs/doubt.md has the table of causes.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from threadnote.pure.code.assessment import DOUBTFUL, NO_EVIDENCE, CodeEvidence, overall
from threadnote.pure.code.rulings import Ruling, ruling_on
from threadnote.pure.memory.note import Note, Verdict
from threadnote.pure.memory.summary import DOUBTED, SOUND, Judgement, opening

if TYPE_CHECKING:
    from threadnote.pure.trust.feedback import Mark

_CONTRADICTED, _REPLACED, _MARKED_WRONG = 0.6, 0.9, 0.9
# A note is doubted once ratings have taken away this much of its confidence.
_RATED_FAR_DOWN = 0.7


class Grounds(NamedTuple):
    """All the evidence for judging one note. `marks` is the feedback in force, oldest first."""

    marks: Sequence["Mark"] = ()
    rated_down: float = 0.0
    contradicted_by: Sequence[Note] = ()
    superseded_by: Sequence[Note] = ()
    rulings: Sequence[Ruling] = ()
    code: CodeEvidence = NO_EVIDENCE


NO_GROUNDS = Grounds()


def judge(note: Note, grounds: Grounds, now: datetime) -> Judgement:
    """Combine a note's status, conflicts, rating, feedback and code."""
    if grounds is NO_GROUNDS and note.status == "active" and note.valid_to is None:
        return SOUND
    ruling = ruling_on(grounds.rulings, grounds.code)
    stated = [*_causes(note, grounds, now), *_ruled(ruling, grounds.code)]
    causes = [*stated, *_by_code(grounds.code)]
    doubt = round(1 - prod(1 - each for each, _ in causes), 4)
    return Judgement(
        doubt=doubt,
        verdict=_verdict(doubt, grounds.code),
        warnings=tuple(dict.fromkeys(warning for _, warning in causes if warning)),
        reason=max(causes, key=lambda cause: (cause[0], bool(cause[1])))[1] or "",
        evidence_state=overall(grounds.code.citations),
        code=grounds.code,
        ruling=ruling,
        is_disputed=any(each >= DOUBTED for each, _ in stated),
    )


def _verdict(doubt: float, code: CodeEvidence) -> Verdict:
    if doubt >= DOUBTED:
        return "false"
    if code is NO_EVIDENCE:
        return "untied"
    unexamined = code.unexamined or any(each.state == "none" for each in code.citations)
    return "unchecked" if code.has_changed or unexamined else "holds"


def _causes(note: Note, grounds: Grounds, now: datetime) -> Iterator[tuple[float, str | None]]:
    if note.status != "active":
        yield 0.0 if note.status == "archived" else _REPLACED, f"this note is {note.status}"
    elif note.valid_to and note.valid_to < now:
        yield _REPLACED, f"this note held only until {note.valid_to.date()}"
    # The newer note is quoted, since the reader may not be shown it.
    for newer in grounds.contradicted_by:
        yield _CONTRADICTED, f"conflict: contradicted by the newer note {_quoted(newer)}"
    for newer in grounds.superseded_by:
        yield _REPLACED, f"superseded by {_quoted(newer)}"
    rated = round(grounds.rated_down * DOUBTED / _RATED_FAR_DOWN, 4)
    said = f"this note was rated down to {1 - grounds.rated_down:.2f}"
    yield rated, said if rated >= DOUBTED else None
    if wrong := [mark for mark in grounds.marks if mark.rating == "wrong"]:
        doubt = DOUBTED + (_MARKED_WRONG - DOUBTED) * wrong[-1].strength(now)
        yield doubt, f"this note was marked wrong on {wrong[-1].at.date()}"


def _ruled(ruling: Ruling | None, code: CodeEvidence) -> Iterator[tuple[float, str]]:
    """Yield the doubt from a verdict of false, unless the note's tests pass and overrule it."""
    if ruling and ruling.verdict == "false" and overall(code.citations) != "verified":
        reason = f": {opening(ruling.reason, 200)}" if ruling.reason else ""
        yield _MARKED_WRONG, f"{ruling.by} judged this false on {ruling.at.date()}{reason}"


def _by_code(code: CodeEvidence) -> Iterator[tuple[float, str | None]]:
    """Yield the doubt from the note's code, with a warning however small that doubt is."""
    changed = [each.detail for each in code.citations if each.state in DOUBTFUL]
    changed = [*(each.reason for each in code.changes), *changed]
    yield code.doubt, code.warning or next(iter(changed), None)
    if code.unexamined:
        yield 0.0, f"its code was not examined: {code.unexamined}"


def _quoted(note: Note) -> str:
    return f"{note.id}: {opening(note.text, 120)}"
