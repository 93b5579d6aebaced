"""A ruling: the verdict of a person, an agent or a reader on a note, for one state of its code."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from attrs import frozen

from threadnote.pure.code.assessment import DOUBTFUL, CodeEvidence

MAX_REASON = 1000

_MOST_KEPT = 8


@frozen(kw_only=True)
class Ruling:
    """Whether somebody found a note true or false, and why.

    `by` names them, as the journal would. `line` is the line of code that decided it, and
    `correction` a text that they propose instead. It stands while the note says what it said, as
    marked by `wording`, and its code is as marked by `evidence`.
    """

    verdict: Literal["true", "false"]
    by: str
    at: datetime
    reason: str = ""
    line: str = ""
    correction: str = ""
    wording: str = ""
    evidence: str = ""


def with_ruling(stored: Sequence[Ruling], new: Ruling) -> list[Ruling]:
    """Add a ruling in place of any on the same evidence. Others are kept, for other branches."""
    kept = [it for it in stored if (it.wording, it.evidence) != (new.wording, new.evidence)]
    return [*kept, new][-_MOST_KEPT:]


def evidence_mark(code: CodeEvidence) -> str:
    """A mark of how a note's code has changed, which is empty where it has not. Tests aside."""
    states = (each.state for each in code.citations if not each.cite.startswith("test:"))
    has_changed = any(not it.is_test for it in code.changes) or not {*states}.isdisjoint(DOUBTFUL)
    return code.seen if has_changed else ""


def ruling_on(rulings: Sequence[Ruling], code: CodeEvidence) -> Ruling | None:
    """The latest ruling that was given on the code as it is."""
    evidence = evidence_mark(code) if rulings else ""
    return next((each for each in reversed(rulings) if each.evidence == evidence), None)
