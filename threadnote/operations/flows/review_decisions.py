"""approve, defer and reject: the only way from a candidate to a note."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import WritesNotes
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.review.records import (
    CANDIDATES,
    audit,
    find_review,
    save,
    topic_holder,
)
from threadnote.operations.fields import ByUser, a_note
from threadnote.operations.flows.writing import commit_note
from threadnote.operations.notes.versions import edited_since
from threadnote.operations.notes.write import WriteProblem, write_draft
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.rival import Rival
from threadnote.pure.memory.draft import vet
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.redaction import redact
from threadnote.pure.review.approval import How, draft_of
from threadnote.pure.review.review import (
    AuditAction,
    Candidate,
    CandidateErased,
    CandidateSettled,
    Review,
    ReviewChanged,
    ReviewNotFound,
    State,
    TargetChanged,
)
from threadnote.pure.shape import Spec

Refusal: TypeAlias = (
    Invalid
    | ReviewNotFound
    | ReviewChanged
    | CandidateSettled
    | CandidateErased
    | TargetChanged
    | WriteProblem
)

_MOST_EDITED = 64 * 1024


@frozen(kw_only=True)
class Decide:
    candidate: Annotated[str, Spec("A candidate's id.", minimum=1, maximum=100)] = field(
        kw_only=False
    )
    revision: Annotated[
        int | None, Spec("Refuse unless the review is still at this revision.", minimum=1)
    ] = None


@frozen(kw_only=True)
class Approve(Decide):
    text: Annotated[
        str | None, Spec("Store this wording instead.", minimum=1, maximum=_MOST_EDITED)
    ] = None
    operation: Annotated[
        How | None, Spec("Keep both notes, or replace the one that it was compared with.")
    ] = None
    replace: Annotated[str | None, a_note("Replace this note, which must be that one.")] = None
    by_user: ByUser = False


@frozen(kw_only=True)
class Decided:
    """The result of a decision on a candidate.

    `revision` is the review's revision to pass with the next decision. `status` says what became of
    the note at `uri`.
    """

    review_id: str
    candidate_id: str
    revision: int
    state: State
    id: str | None
    uri: str | None
    status: Literal["created", "replaced", "duplicate"] | None = None
    redacted: tuple[str, ...] = ()
    conflicts: tuple[Rival, ...] = ()


_Step: TypeAlias = Callable[[Transaction, Review, Candidate], Outcome[Decided, Refusal]]


@operation(Approve, "writes")
@fallible
async def approve_candidate(ok: Ok[Refusal | StoreProblem], env: Env, request: Approve) -> Decided:
    """Store a candidate as a note.

    It counts as a person's word if it is approved at a terminal, and else as the agent's.
    Where the review recommends manual_review, say whether to create or to replace. If the note
    that it was compared with has changed since, that is a conflict and nothing is stored.

    $ threadnote review approve review-5f0c2a9be1d34c77-1 --operation replace
    """
    if request.text is not None and request.text.isspace():
        return ok(invalid("text", "must not be empty"))
    text, redacted = redact(request.text) if request.text else (None, ())

    @fallible
    def approve(ok: Ok[Refusal], tx: Transaction, review: Review, old: Candidate) -> Decided:
        if old.state == "applied" and text in (None, old.proposal.text):
            return evolve(_decided(review, old), status="duplicate")
        if refusal := _refusal(request, review, old):
            ok.fail(refusal)
        if old.state == "conflict":
            ok.fail(TargetChanged(old.id))
        if change := _change_since(tx, review, old):
            conflicted = evolve(old, state="conflict", reason=change)
            return _recorded(env, tx, "conflict", review, conflicted)
        how = ok(_how(tx, request, old))
        new = evolve(old, proposal=evolve(old.proposal, text=text or old.proposal.text))
        return ok(_applied(env, tx, review, new, how, edited=new != old, by_user=request.by_user))

    done = ok(await _decide(env, request, approve))
    # The conflict must be committed, and a Failure would roll it back, so it is reported only here.
    if done.state == "conflict":
        ok.fail(TargetChanged(done.candidate_id))
    return evolve(done, redacted=redacted)


@operation(Decide, "writes")
async def defer_candidate(env: Env, request: Decide) -> Outcome[Decided, Refusal | StoreProblem]:
    """Leave a candidate for later. It stays in the list.

    $ threadnote review defer review-5f0c2a9be1d34c77-1
    """
    return await _set_aside(env, request, "defer", "deferred")


@operation(Decide, "writes")
async def reject_candidate(env: Env, request: Decide) -> Outcome[Decided, Refusal | StoreProblem]:
    """Turn a candidate down.

    $ threadnote review reject review-5f0c2a9be1d34c77-1
    """
    return await _set_aside(env, request, "reject", "rejected")


@operation(Decide, "writes")
async def reopen_candidate(env: Env, request: Decide) -> Outcome[Decided, Refusal | StoreProblem]:
    """Take back a rejection.

    $ threadnote review reopen review-5f0c2a9be1d34c77-1
    """

    def step(tx: Transaction, review: Review, old: Candidate) -> Outcome[Decided, Refusal]:
        if old.is_open:
            return Success(_decided(review, old))
        if old.state == "applied":
            return Failure(CandidateSettled(old.id, old.state))
        if request.revision not in (None, review.revision):
            return Failure(ReviewChanged(review.id, request.revision or 0, review.revision))
        return Success(_recorded(env, tx, "refresh", review, evolve(old, state="pending")))

    return await _decide(env, request, step)


async def _set_aside(
    env: Env, request: Decide, action: AuditAction, state: State
) -> Outcome[Decided, Refusal | StoreProblem]:
    def step(tx: Transaction, review: Review, old: Candidate) -> Outcome[Decided, Refusal]:
        if old.state == state:
            return Success(_decided(review, old))
        if refusal := _refusal(request, review, old):
            return Failure(refusal)
        if old.state == "conflict" and state == "deferred":
            return Success(_decided(review, old))
        return Success(_recorded(env, tx, action, review, evolve(old, state=state)))

    return await _decide(env, request, step)


async def _decide(
    env: Env, request: Decide, step: _Step
) -> Outcome[Decided, Refusal | StoreProblem]:
    candidate_id = request.candidate.strip()

    def store(tx: Transaction) -> Outcome[Decided, Refusal]:
        if (review := find_review(tx, candidate_id)) is None:
            return Failure(ReviewNotFound(candidate_id))
        if candidate_id == review.id:
            return invalid(
                "candidate", f"is a review; name one of {', '.join(review.candidate_ids)}"
            )
        if (candidate := tx.records.get(CANDIDATES, candidate_id)) is None:
            return Failure(CandidateErased(candidate_id))
        return step(tx, review, candidate)

    return await commit_note(env, store, lambda done: done.id if done.status else None)


def _refusal(request: Decide, review: Review, candidate: Candidate) -> Refusal | None:
    if not candidate.is_open:
        return CandidateSettled(candidate.id, candidate.state)
    if request.revision not in (None, review.revision):
        return ReviewChanged(review.id, request.revision or 0, review.revision)
    return None


def _change_since(tx: Transaction, review: Review, candidate: Candidate) -> str | None:
    """Describe what has changed since the candidate was reviewed, or return None.

    The description names no note, because that note may later be forgotten.
    """
    target = candidate.target
    if target and (
        (note := tx.notes.get(target.id)) is None or edited_since(tx, note, target.version)
    ):
        return "the note that it was compared with has changed"
    holder = topic_holder(tx, review.project, candidate.proposal)
    if holder and holder.id != (target and target.id):
        return "another note has taken its topic"
    return None


def _how(tx: Transaction, request: Approve, candidate: Candidate) -> Outcome[How | None, Invalid]:
    """Decide whether approval creates or replaces a note. None means there is nothing to write."""
    target = candidate.target
    how = request.operation or ("replace" if request.replace else None)
    if how == "create":
        return invalid("replace", "cannot go with create") if request.replace else Success(how)
    if target is None:
        reason = "cannot be replace: the review found no note for this to replace"
        return invalid("operation", reason) if how else Success("create")
    if request.replace and (
        (named := tx.notes.find(request.replace)) is None or named.id != target.id
    ):
        return invalid("replace", f"must be the note that was reviewed, {target.uri}")
    if how is None and candidate.recommendation == "manual_review":
        choice = f"create keeps both, and replace overwrites {target.uri}"
        return invalid("operation", f"is required, since {candidate.reason}: {choice}")
    adds_nothing = candidate.recommendation == "no_action" and not (how or request.text)
    return Success(None if adds_nothing else "replace")


@fallible
def _applied(
    ok: Ok[Refusal],
    env: Env,
    tx: Transaction,
    review: Review,
    candidate: Candidate,
    how: How | None,
    *,
    edited: bool,
    by_user: bool,
) -> Decided:
    target = tx.notes.get(candidate.target.id) if candidate.target else None
    vetted = ok(vet(draft_of(review, candidate, target, how, by_user=by_user)))
    written = ok(write_draft(env, tx, vetted))
    note = written.note
    if note.references:
        from threadnote.operations.features.reasoning.conclusions import tie_to_graphs

        tie_to_graphs(env, tx, note, candidate.proposal.text)
    candidate = evolve(candidate, state="applied", note_id=note.id, uri=note.uri)
    decided = _recorded(env, tx, "approve", review, candidate, edited=edited)
    return evolve(decided, status=written.status, conflicts=written.compared.conflicts)


def _recorded(
    env: WritesNotes,
    tx: Transaction,
    action: AuditAction,
    review: Review,
    candidate: Candidate,
    *,
    edited: bool = False,
) -> Decided:
    review = evolve(review, revision=review.revision + 1)
    save(tx, review, [candidate])
    audit(env, tx, action, review, candidate, edited=edited)
    return _decided(review, candidate)


def _decided(review: Review, candidate: Candidate) -> Decided:
    return Decided(
        review_id=review.id,
        candidate_id=candidate.id,
        revision=review.revision,
        state=candidate.state,
        id=candidate.note_id,
        uri=candidate.uri,
    )
