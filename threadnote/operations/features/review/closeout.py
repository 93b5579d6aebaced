"""closeout: propose notes for review. Other features can do the same with `propose`."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import count
from typing import Annotated, TypeAlias, cast, get_args

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import HasSettings, HasTime, WritesNotes
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.citations import resolve_cites
from threadnote.operations.features.review.records import (
    REVIEWS,
    Reviewed,
    audit,
    candidates_of,
    compared_now,
    make_room,
    refreshed,
    save,
    shown,
)
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project, project_of
from threadnote.operations.repository.work_tree import look_at
from threadnote.pure.code.citation import MAX_CITES
from threadnote.pure.encoding import to_document, to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.work_tree import WorkTree
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, Ref, vet
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.review.closeout import Lessons, proposals_from
from threadnote.pure.review.review import Candidate, Origin, Policy, Proposal, Review, allows
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

POLICY_VARIABLE = "THREADNOTE_CANDIDATE_POLICY"

_MOST_ITEMS = 32
_MOST_CHARACTERS = 2000
_MOST_BYTES = 64 * 1024

_Item: TypeAlias = Annotated[str, Spec(maximum=_MOST_CHARACTERS)]


@frozen(kw_only=True)
class Closeout:
    task: Annotated[str, Spec("What the work was.", minimum=1, maximum=_MOST_CHARACTERS)] = field(
        kw_only=False
    )
    outcome: Annotated[str, Spec("How it ended.", minimum=1, maximum=_MOST_CHARACTERS)]
    decisions: Annotated[
        Sequence[_Item], Spec("What was decided, and why.", maximum=_MOST_ITEMS)
    ] = ()
    invariants: Annotated[Sequence[_Item], Spec("What must stay true.", maximum=_MOST_ITEMS)] = ()
    preferences: Annotated[
        Sequence[_Item], Spec("How the user wants things done.", maximum=_MOST_ITEMS)
    ] = ()
    handoff: Annotated[Sequence[_Item], Spec("What is left to do.", maximum=_MOST_ITEMS)] = ()
    evidence: Annotated[
        Sequence[_Item], Spec("A test, command or link that shows it.", maximum=_MOST_ITEMS)
    ] = ()
    cites: Annotated[
        Sequence[Ref], Spec("Code that the decisions rest on, as src/a.py::f.", maximum=MAX_CITES)
    ] = ()
    references: Annotated[Sequence[Ref], Spec("Related URIs or links.", maximum=_MOST_ITEMS)] = ()
    project: Project = None
    topic: Annotated[
        str | None, Spec("A stable name; by default from the task.", maximum=limits.MAX_NAME)
    ] = None
    source: Annotated[str | None, Spec("The agent that did it.", maximum=limits.MAX_NAME)] = None
    session: Annotated[str | None, Spec("The conversation's id.", maximum=limits.MAX_NAME)] = None
    commit: Annotated[str | None, Spec("The commit that has it.", maximum=limits.MAX_NAME)] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(Closeout, "writes")
@fallible
async def closeout(ok: Ok[Invalid | StoreProblem], env: Env, request: Closeout) -> Reviewed:
    """Propose notes from a finished piece of work, for a person to approve.

    No note is written. Each candidate is compared with what is stored, and waits for
    `threadnote review approve`. It needs evidence, a citation, a session id or a commit.

    $ threadnote closeout "Fix VAT" --outcome Merged --decision "Round per line" --commit 9f2c1e0
    """
    if refused := _fault(request):
        return ok(refused)
    repository = env.repository
    named = (request.project or "").strip() or None
    if ok(await env.store.read(lambda tx: project_of(tx, named, repository))) is None:
        return ok(invalid("project", "is required outside a git repository"))
    lessons, redacted = scrub(_lessons_of(request))
    tree = await _work_tree(env, request, repository)
    proposals = [
        evolve(each, references=tuple(request.references)) for each in proposals_from(lessons, tree)
    ]
    if request.cites and proposals:
        cites = ok(await resolve_cites(env, request.cites, repository, request.cwd))
        proposals[0] = evolve(proposals[0], cites=cites)
    made = ok(
        await propose(
            env, proposals, lessons.origin, project=request.project, repository=repository
        )
    )
    kinds = dict.fromkeys((*redacted, *made.redacted))
    return evolve(made, redacted=tuple(kinds))


@fallible
async def propose(
    ok: Ok[Invalid | StoreProblem],
    env: Env,
    proposals: Sequence[Proposal],
    origin: Origin,
    *,
    project: str | None = None,
    repository: Repository | None = None,
) -> Reviewed:
    """Open a review of the proposals that the policy allows, redacted. No note is written.

    Proposing the same again gives the same review, compared afresh, so retrying is safe.
    """
    policy = ok(_policy(env))
    (proposals, origin, project), redacted = scrub((proposals, origin, project))
    allowed = []
    for proposal in proposals:
        tidy = ok(_tidied(proposal))
        if allows(policy, proposal.kind):
            allowed.append(tidy)
    message = _why_fewer(policy, proposals)

    def store(tx: Transaction) -> Outcome[Reviewed, Invalid]:
        if not allowed:
            return Success(_empty(env, project_of(tx, project, repository), origin))
        review = _review_of(env, tx, claim_project(tx, project, repository), allowed, origin)
        return Success(shown(review, candidates_of(tx, review)))

    made = ok(await env.store.write(store))
    return evolve(made, message=message, redacted=redacted)


def _review_of(
    env: WritesNotes,
    tx: Transaction,
    project: str | None,
    proposals: Sequence[Proposal],
    origin: Origin,
) -> Review:
    """Create a review of the proposals, or refresh the existing review of the same content.

    The id is a hash of the content, so a repeated call finds its review, unless part of that review
    has been applied.
    """
    content = to_json([project, to_document(origin), *map(to_document, proposals)])
    for attempt in count():
        review_id = "review-" + blake2b(f"{attempt}{content}".encode(), digest_size=8).hexdigest()
        if (earlier := tx.records.get(REVIEWS, review_id)) is None:
            break
        if sum(each.state != "applied" for each in candidates_of(tx, earlier)) == earlier.size:
            return refreshed(env, tx, earlier)
    review = Review(id=review_id, project=project, created_at=env.time.now(), size=len(proposals))
    candidates = [
        compared_now(tx, review, Candidate(id=candidate_id, proposal=proposal, origin=origin))
        for candidate_id, proposal in zip(review.candidate_ids, proposals, strict=True)
    ]
    make_room(tx)
    save(tx, review, candidates)
    audit(env, tx, "review", review)
    return review


def _why_fewer(policy: Policy, proposals: Sequence[Proposal]) -> str | None:
    if not proposals:
        return "Nothing to propose: give decisions, invariants, preferences or a handoff."
    kinds = " or ".join(dict.fromkeys(p.kind for p in proposals if not allows(policy, p.kind)))
    return f"{POLICY_VARIABLE} is {policy}, so no {kinds} note was proposed." if kinds else None


def _empty(env: HasTime, project: str | None, origin: Origin) -> Reviewed:
    return Reviewed(
        review_id=None,
        revision=0,
        project=project,
        created_at=env.time.now(),
        task=origin.task,
        outcome=origin.outcome,
        evidence=origin.evidence,
        candidates=(),
    )


def _policy(env: HasSettings) -> Outcome[Policy, Invalid]:
    policy = env.settings.variables.get(POLICY_VARIABLE, "").strip().lower() or "suggest"
    if policy not in get_args(Policy):
        return invalid(POLICY_VARIABLE, f"must be one of {', '.join(get_args(Policy))}")
    return Success(cast(Policy, policy))


@fallible
def _tidied(ok: Ok[Invalid], proposal: Proposal) -> Proposal:
    """Normalise a proposal's topic as storing would, so that it is compared under that topic."""
    vetted = ok(vet(Draft(text=proposal.text, topic=proposal.topic)))
    return evolve(proposal, topic=vetted.draft.topic or None)


def _fault(request: Closeout) -> Failure[Invalid] | None:
    for name, text in (("task", request.task), ("outcome", request.outcome)):
        if text.isspace():
            return invalid(name, "must not be empty")
    grounds = (*request.evidence, *request.cites, request.session or "", request.commit or "")
    if not any(map(str.strip, grounds)):
        return invalid("evidence", "is required, unless a citation, session id or commit is given")
    lists = (request.decisions, request.invariants, request.preferences, request.handoff)
    texts = (request.task, request.outcome, *grounds, *(item for each in lists for item in each))
    if sum(len(text.encode()) for text in texts) > _MOST_BYTES:
        return invalid("", "the closeout is over the limit of 64 KiB; keep only what will last")
    return None


def _lessons_of(request: Closeout) -> Lessons:
    origin = Origin(
        task=request.task.strip(),
        outcome=request.outcome.strip(),
        evidence=tuple(filter(None, map(str.strip, request.evidence))),
        source=request.source,
        session=request.session,
        commit=request.commit,
    )
    return Lessons(
        origin=origin,
        topic=(request.topic or "").strip(),
        decisions=request.decisions,
        invariants=request.invariants,
        preferences=request.preferences,
        handoff=request.handoff,
    )


async def _work_tree(env: Env, request: Closeout, repository: Repository | None) -> WorkTree | None:
    """Read the work tree's state for a handoff, unless the repository is another project's."""
    if repository is None or not request.handoff:
        return None
    here = await env.store.read(
        lambda tx: project_of(tx, request.project, repository) == project_of(tx, None, repository)
    )
    return (await look_at(env, repository)).value_or(None) if here.value_or(False) else None
