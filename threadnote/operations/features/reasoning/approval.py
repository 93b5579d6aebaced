"""Approving and rejecting atoms, directly or by a ballot from the review page."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.operations.features.reasoning.ballots import is_for, redacted, saved_ballots
from threadnote.operations.features.reasoning.evidence import GraphProblem, amend, read_graph
from threadnote.operations.features.reasoning.fields import AtomId, GraphId, KeySeen, StepSeen
from threadnote.operations.features.reasoning.pages import show_decisions
from threadnote.operations.fields import Cwd, as_optional_instant, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.reasoning.approval import (
    ApprovalStatus,
    Ballot,
    Comment,
    Phase,
    decided,
    phases_of,
    status_of,
)
from threadnote.pure.reasoning.changes import absent
from threadnote.pure.reasoning.graph import MAX_ATOMS, Decision, Graph
from threadnote.pure.reasoning.problems import AtomsNotFound
from threadnote.pure.shape import Spec

DecisionProblem: TypeAlias = AtomsNotFound | Invalid | GraphProblem


@frozen
class Remark:
    atom: str
    comment: str


@frozen(kw_only=True)
class Approval:
    """The current decisions on a graph. `source` and `decided_at` describe the latest one.

    `outdated` atoms changed after the reviewer saw them, so the decision about them was dropped.
    `warnings` name the files that could not be read.
    """

    graph: str
    title: str
    status: ApprovalStatus
    phases: Mapping[str, Phase]
    approved: tuple[Remark, ...]
    rejected: tuple[Remark, ...]
    pending: int
    source: str | None
    decided_at: datetime | None
    outdated: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def _approval(graph: Graph, outdated: Sequence[str] = ()) -> Approval:
    verdicts = {each.id: each.verdict for each in graph.atoms.values() if each.verdict}
    latest = max(verdicts.values(), key=lambda each: each.at, default=None)

    def those(decision: Decision) -> tuple[Remark, ...]:
        return tuple(Remark(k, it.comment) for k, it in verdicts.items() if it.decision == decision)

    return Approval(
        graph=graph.heading.id,
        title=graph.title,
        status=status_of(graph),
        phases=phases_of(graph),
        approved=those("approved"),
        rejected=those("rejected"),
        pending=len(graph.atoms) - len(verdicts),
        source=latest.source if latest else None,
        decided_at=latest.at if latest else None,
        outdated=tuple(outdated),
    )


@fallible
async def cast_ballot(
    ok: Ok[DecisionProblem], env: Env, ballot: Ballot, source: str, *, all_or_none: bool = False
) -> Approval:
    """Count a ballot that has just arrived, after any that were saved as files before it.

    With `all_or_none`, it is not counted if any atom has changed since the ballot's step.
    """
    ballot = redacted(ballot)
    saved = await saved_ballots(env, ok(await read_graph(env, ballot.graph)))
    outdated: list[str] = []

    def count(graph: Graph) -> Outcome[Graph, AtomsNotFound | Invalid]:
        if not is_for(ballot, graph):
            return invalid("graphKey", "is of another graph that had this id; open the page again")
        if ballot.step is None and (refused := absent(graph, ballot.decisions)):
            return refused
        before = saved.counted_in(graph)
        after, outdated[:] = decided(before, ballot, env.time.now(), source)
        return Success(before if all_or_none and outdated else after)

    counted = ok(await amend(env, ballot.graph, count))
    await show_decisions(env, counted.graph)
    return _approval(counted.graph, outdated)


@frozen(kw_only=True)
class Decide:
    graph: GraphId = field(kw_only=False)
    atoms: Annotated[
        Sequence[AtomId], Spec("Which atoms; by default the whole graph.", maximum=MAX_ATOMS)
    ] = field(default=(), kw_only=False)
    comment: Comment = ""
    step: StepSeen = None
    key: KeySeen = None
    undecided: Annotated[bool, Spec("Only atoms that nobody has decided meanwhile.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@fallible
async def _decide(
    ok: Ok[DecisionProblem], env: Env, request: Decide, decision: Decision
) -> Approval:
    graph = ok(await read_graph(env, request.graph))
    if refused := absent(graph, request.atoms):
        return ok(refused)
    approves_all = decision == "approved" and not request.atoms
    ballot = Ballot(
        graph=request.graph,
        key=request.key,
        in_bulk=frozenset(graph.atoms if approves_all or request.undecided else ()),
        step=graph.heading.step if request.step is None else request.step,
        decisions=dict.fromkeys(request.atoms or graph.atoms, (decision, request.comment)),
    )
    return ok(await cast_ballot(env, ballot, "direct", all_or_none=approves_all))


@operation(Decide, "writes")
async def approve(env: Env, request: Decide) -> Outcome[Approval, DecisionProblem]:
    """Approve atoms. Editing one voids its approval. A rejected one must be named.

    Approving a whole graph does nothing if an atom has changed since --step.

    $ threadnote reason approve vat H1 C1
    """
    return await _decide(env, request, "approved")


@operation(Decide, "writes")
async def reject(env: Env, request: Decide) -> Outcome[Approval, DecisionProblem]:
    """Reject atoms, and tell the agent why.

    $ threadnote reason reject vat H1 --comment "Totals were wrong before that change"
    """
    return await _decide(env, request, "rejected")


@frozen(kw_only=True)
class CheckApproval:
    graph: GraphId = field(kw_only=False)
    downloads: Annotated[
        Path | None, Spec("Where the page's files land; by default ~/Downloads.")
    ] = field(default=None, converter=as_optional_path)
    since: Annotated[datetime | None, Spec("Ignore files that are older.")] = field(
        default=None, converter=as_optional_instant
    )
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(CheckApproval, "writes", local=True)
@fallible
async def check_approval(ok: Ok[GraphProblem], env: Env, request: CheckApproval) -> Approval:
    """Say what has been approved and rejected, taking in any files that the review page saved.

    $ threadnote reason approval vat
    """
    graph = ok(await read_graph(env, request.graph))
    saved = await saved_ballots(env, graph, request.downloads, request.since)
    if saved.counted_in(graph) != graph:
        counted = await amend(env, request.graph, lambda it: Success(saved.counted_in(it)))
        graph = ok(counted).graph
        await show_decisions(env, graph)
    return evolve(_approval(graph), warnings=saved.warnings)
