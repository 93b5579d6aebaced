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
    """Somebody's verdict that a note is true or false, with the reason.

    `by` names the author, as in the journal. `line` is the line of code that decided it, and
    `correction` is a proposed replacement text. The ruling applies as long as the note's text
    matches the hash `wording` and its code matches the hash `evidence`.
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
    """Add a ruling, replacing any on the same text and code. Others stay, for other branches."""
    kept = [it for it in stored if (it.wording, it.evidence) != (new.wording, new.evidence)]
    return [*kept, new][-_MOST_KEPT:]


def evidence_mark(code: CodeEvidence) -> str:
    """Return a hash of a note's changed code, or "" if none has changed. Tests are ignored."""
    states = (each.state for each in code.citations if not each.cite.startswith("test:"))
    has_changed = any(not it.is_test for it in code.changes) or not {*states}.isdisjoint(DOUBTFUL)
    return code.seen if has_changed else ""


def ruling_on(rulings: Sequence[Ruling], code: CodeEvidence) -> Ruling | None:
    """The latest ruling that was given on the code as it is."""
    evidence = evidence_mark(code) if rulings else ""
    return next((each for each in reversed(rulings) if each.evidence == evidence), None)
