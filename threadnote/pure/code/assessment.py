"""What has become of cited code."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from attrs import frozen

from threadnote.pure.memory.note import EvidenceState

DOUBTFUL: tuple[EvidenceState, ...] = ("refuted", "missing", "stale")


@frozen(kw_only=True)
class Assessment:
    """One citation's state, which is none where it could not be checked.

    `detail` is a sentence that names the citation and says what happened, or is empty where nothing
    did. `now` cites the same code where it is now, if that is elsewhere. `diff` is redacted and
    bounded, and is given only on request.
    """

    cite: str
    state: EvidenceState
    detail: str = ""
    now: str | None = None
    diff: str | None = None


def overall(assessments: Iterable[Assessment]) -> EvidenceState:
    """The state of something with these citations: any doubt outweighs all that holds."""
    states = {each.state for each in assessments}
    worst_first: tuple[EvidenceState, ...] = (*DOUBTFUL, "none", "verified", "fresh")
    return next((state for state in worst_first if state in states), "none")


@frozen(kw_only=True)
class CodeChange:
    """Something in the repository that bears on a note, and the `doubt` that it alone raises.

    `reason` is a sentence with the evidence, at `path` and `line`. `commit` made the change; it is
    None where that is not committed, or not known. `before` and `after` are the words that differ.
    `diff` is redacted and bounded, and is given only on request. `rule` is the id of the rule that
    found it, if one did.
    """

    doubt: float
    reason: str
    path: str
    line: int = 1
    commit: str | None = None
    before: str = ""
    after: str = ""
    diff: str | None = None
    is_test: bool = False
    rule: str | None = None


class CodeEvidence(NamedTuple):
    """What the code and the tests say of a note: a doubt from 0 to 1, and one sentence why.

    `seen` stands for the code that this rests on, and changes when that does.
    `unexamined` says why some of that code could not be looked at, if it could not.
    `branch` is the unmerged branch that the note belongs to, and so the only place to judge it.
    """

    doubt: float = 0.0
    warning: str | None = None
    citations: tuple[Assessment, ...] = ()
    changes: tuple[CodeChange, ...] = ()
    anchors: tuple[str, ...] = ()
    seen: str = ""
    unexamined: str | None = None
    branch: str | None = None

    @property
    def has_changed(self) -> bool:
        """Whether there is anything to confirm."""
        return bool(self.changes) or overall(self.citations) in DOUBTFUL


NO_EVIDENCE = CodeEvidence()


class _Changed(Protocol):
    @property
    def changes(self) -> Sequence[CodeChange]: ...


N = TypeVar("N", bound=_Changed)


def by_change(notes: Iterable[N]) -> list[tuple[CodeChange | None, list[N]]]:
    """Notes under the strongest change behind each, in the order of their first notes."""
    groups: dict[object, tuple[CodeChange | None, list[N]]] = {}
    for note in notes:
        change = next(iter(note.changes), None)
        key = change and (change.path, change.diff or change.reason)
        groups.setdefault(key, (change, []))[1].append(note)
    return list(groups.values())
