"""A review: notes that were proposed, and what became of each.

    pending  -> deferred, rejected, applied or conflict
    deferred -> rejected, applied or conflict
    conflict -> rejected, or pending once it is compared again

Rejected and applied are final. Every change to a candidate raises its review's revision.
"""

from datetime import datetime
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.pure.code.citation import Citation
from threadnote.pure.memory.note import Kind, Note
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Blame, Problem
from threadnote.pure.review.comparison import RECOMMENDED, Comparison, Recommendation, Relation

State: TypeAlias = Literal["pending", "deferred", "rejected", "applied", "conflict"]
Policy: TypeAlias = Literal["suggest", "handoff-only", "off"]
AuditAction: TypeAlias = Literal["review", "refresh", "approve", "defer", "reject", "conflict"]

_TARGET_EXCERPT = 400


@frozen(kw_only=True)
class Proposal:
    """A proposed note. Its `cites` keep the fingerprints taken when it was proposed."""

    text: str
    kind: Kind = "durable"
    topic: str | None = None
    title: str | None = None
    tags: tuple[str, ...] = ()
    cites: tuple[Citation, ...] = ()
    references: tuple[str, ...] = ()


@frozen(kw_only=True)
class Origin:
    """The work that produced some proposals, and the evidence for them.

    With `is_typed`, they are the user's own words, which a hook took from a prompt.
    """

    task: str
    outcome: str = ""
    evidence: tuple[str, ...] = ()
    source: str | None = None
    session: str | None = None
    commit: str | None = None
    is_typed: bool = False


@frozen(kw_only=True)
class Target:
    """The note that a candidate was compared with, as it was then."""

    id: str
    uri: str
    version: int
    excerpt: str


@frozen(kw_only=True)
class Candidate:
    """A proposal under review. Once it is applied, `note_id` and `uri` name the stored note.

    Each has its own copy of the origin, so that forgetting a note can erase all that led to it.
    """

    id: str
    proposal: Proposal
    origin: Origin
    state: State = "pending"
    comparison: Relation = "new"
    recommendation: Recommendation = "create"
    reason: str = ""
    target: Target | None = None
    note_id: str | None = None
    uri: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state not in ("rejected", "applied")

    @property
    def is_waiting(self) -> bool:
        """Whether it needs a person. A duplicate does not."""
        return self.is_open and self.recommendation != "no_action"


@frozen(kw_only=True)
class Review:
    """A group of candidates that were proposed together.

    `size` is how many it began with; forgetting a note may have erased some.
    """

    id: str
    project: str | None
    created_at: datetime
    size: int
    revision: int = 1

    @property
    def candidate_ids(self) -> list[str]:
        return [f"{self.id}-{number}" for number in range(1, self.size + 1)]


@frozen(kw_only=True)
class AuditEntry:
    """One step in a review, which left it at `revision`. It holds none of the proposed text."""

    action: AuditAction
    at: datetime
    by: str
    project: str | None
    review_id: str
    revision: int
    candidate_id: str | None = None
    uri: str | None = None
    edited: bool = False


def allows(policy: Policy, kind: Kind) -> bool:
    return policy == "suggest" or (policy == "handoff-only" and kind == "handoff")


def compared(candidate: Candidate, found: Comparison) -> Candidate:
    """The candidate with a fresh comparison, which ends a conflict."""
    return evolve(
        candidate,
        state="pending" if candidate.state == "conflict" else candidate.state,
        comparison=found.relation,
        recommendation=RECOMMENDED[found.relation],
        reason=found.reason,
        target=_target(found.target) if found.target else None,
    )


def without_target(candidate: Candidate) -> Candidate:
    """Update a candidate after the note that it was compared with is forgotten.

    An open candidate is put in conflict, so that it is compared again before it is stored.
    """
    return evolve(
        candidate,
        state="conflict" if candidate.is_open else candidate.state,
        reason="the note that it was compared with was forgotten",
        target=None,
    )


def _target(note: Note) -> Target:
    excerpt = opening(note.text, _TARGET_EXCERPT)
    return Target(id=note.id, uri=note.uri, version=note.version, excerpt=excerpt)


@frozen
class ReviewNotFound(Problem):
    code = "review_not_found"
    blame = Blame.MISSING

    id: str

    @property
    def message(self) -> str:
        return f"No review or candidate has the id {self.id!r:.80}. Try: threadnote review list"


@frozen
class ReviewChanged(Problem):
    """The review has moved on since the caller saw it. Nothing was done."""

    code = "review_changed"
    blame = Blame.CONFLICT

    id: str
    expected: int
    found: int

    @property
    def message(self) -> str:
        return (
            f"{self.id} is at revision {self.found}, not {self.expected}: every decision raises "
            f"it. If this decision still stands, send it with revision {self.found}."
        )


@frozen
class CandidateSettled(Problem):
    code = "candidate_settled"
    blame = Blame.CONFLICT

    id: str
    state: State

    @property
    def message(self) -> str:
        return f"{self.id} was already {self.state}, which is final. Edit or add the note directly."


@frozen
class TargetChanged(Problem):
    """What the reviewer saw is no longer what is stored, so no note was written."""

    code = "target_changed"
    blame = Blame.CONFLICT

    id: str

    @property
    def message(self) -> str:
        return (
            f"{self.id} is in conflict, and was not stored: the note on its topic, or the one it "
            "was compared with, changed after the review. To compare it afresh, make the review "
            f"again or run: threadnote review refresh {self.id}"
        )


@frozen
class CandidateErased(Problem):
    """The candidate was erased, because it or the note that it became was forgotten."""

    code = "candidate_erased"
    blame = Blame.CONFLICT

    id: str

    @property
    def message(self) -> str:
        return (
            f"{self.id} is in conflict: it was erased along with a note that was forgotten. "
            "If it is still wanted, make the review again."
        )
