"""The current state of cited code, and the evidence that it gives about a note."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from attrs import frozen

from threadnote.pure.memory.note import EvidenceState

DOUBTFUL: tuple[EvidenceState, ...] = ("refuted", "missing", "stale")


@frozen(kw_only=True)
class Assessment:
    """The state of one citation. The state is "none" if it could not be checked.

    `detail` is a sentence that names the citation and says what happened, or is empty if nothing
    did. `now` cites the same code at its new location, if it has moved. `diff` is redacted and
    bounded, and is given only on request.
    """

    cite: str
    state: EvidenceState
    detail: str = ""
    now: str | None = None
    diff: str | None = None


def overall(assessments: Iterable[Assessment]) -> EvidenceState:
    """Combine the states of several citations into one. The worst state wins."""
    states = {each.state for each in assessments}
    worst_first: tuple[EvidenceState, ...] = (*DOUBTFUL, "none", "verified", "fresh")
    return next((state for state in worst_first if state in states), "none")


@frozen(kw_only=True)
class CodeChange:
    """A change in the repository that affects a note, and the `doubt` that it alone raises.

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
    """What the code and tests say about a note: a doubt from 0 to 1, and a sentence saying why.

    `seen` is a digest of the code behind this evidence, and changes when that code does.
    `unexamined` says why some of the code could not be checked, if any could not. `branch` is the
    unmerged branch that the note belongs to, which is the only place where it can be judged.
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
    """Group notes by their strongest change. Groups are in the order of their first notes."""
    groups: dict[object, tuple[CodeChange | None, list[N]]] = {}
    for note in notes:
        change = next(iter(note.changes), None)
        key = change and (change.path, change.diff or change.reason)
        groups.setdefault(key, (change, []))[1].append(note)
    return list(groups.values())
