"""Approving and rejecting atoms, directly or by a ballot from the review page."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem, Files
from threadnote.operations.features.reasoning.evidence import GraphProblem, amend, read_graph
from threadnote.operations.features.reasoning.fields import AtomId, GraphId
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid, mapped
from threadnote.pure.reasoning.approval import (
    ApprovalStatus,
    Ballot,
    Comment,
    Phase,
    decided,
    phases_of,
    read_ballot,
    status_of,
    step_at,
)
from threadnote.pure.reasoning.changes import absent
from threadnote.pure.reasoning.graph import MAX_ATOMS, Decision, Graph
from threadnote.pure.reasoning.problems import AtomsNotFound
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

DecisionProblem: TypeAlias = AtomsNotFound | Invalid | GraphProblem

DOWNLOADS_VARIABLE = "AOT_DOWNLOADS_DIR"
MAX_BALLOT_BYTES = 1 << 20
_FILES_READ = 50
_MOST_WARNINGS = 5


@frozen
class Remark:
    atom: str
    comment: str


@frozen(kw_only=True)
class Approval:
    """The decisions that stand. `source` and `decided_at` are the latest one's.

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


def _is_for(ballot: Ballot, graph: Graph) -> bool:
    return ballot.graph == graph.heading.id and ballot.key in (None, graph.heading.key)


def _redacted(ballot: Ballot) -> Ballot:
    decisions = {name: (it, scrub(why)[0]) for name, (it, why) in ballot.decisions.items()}
    return evolve(ballot, decisions=decisions)


async def cast_ballot(env: Env, ballot: Ballot, source: str) -> Outcome[Approval, DecisionProblem]:
    """Count a ballot that has just arrived."""
    ballot = _redacted(ballot)
    outdated: list[str] = []

    def count(graph: Graph) -> Outcome[Graph, AtomsNotFound | Invalid]:
        if not _is_for(ballot, graph):
            return invalid("graphKey", "is of another graph that had this id; open the page again")
        if ballot.step is None and (refused := absent(graph, ballot.decisions)):
            return refused
        graph, outdated[:] = decided(graph, ballot, env.time.now(), source)
        return Success(graph)

    counted = await amend(env, ballot.graph, count)
    return mapped(counted, lambda it: _approval(it.graph, outdated))


@frozen(kw_only=True)
class Decide:
    graph: GraphId = field(kw_only=False)
    atoms: Annotated[
        Sequence[AtomId], Spec("Which atoms; by default the whole graph.", maximum=MAX_ATOMS)
    ] = field(default=(), kw_only=False)
    comment: Comment = ""
    step: Annotated[
        int | None, Spec("The step that you saw; atoms edited since stay undecided.", minimum=0)
    ] = None
    key: Annotated[
        str | None, Spec("The key that you saw; refuse if another graph has the id.", maximum=200)
    ] = None
    undecided: Annotated[bool, Spec("Only atoms that nobody has decided meanwhile.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@fallible
async def _decide(
    ok: Ok[DecisionProblem], env: Env, request: Decide, decision: Decision
) -> Approval:
    graph = ok(await read_graph(env, request.graph))
    if refused := absent(graph, request.atoms):
        return ok(refused)
    in_bulk = request.undecided or (decision == "approved" and not request.atoms)
    ballot = Ballot(
        graph=request.graph,
        key=request.key,
        unseen=frozenset(graph.atoms if in_bulk else ()),
        step=graph.heading.step if request.step is None else request.step,
        decisions=dict.fromkeys(request.atoms or graph.atoms, (decision, request.comment)),
    )
    return ok(await cast_ballot(env, ballot, "direct"))


@operation(Decide, "writes")
async def approve(env: Env, request: Decide) -> Outcome[Approval, DecisionProblem]:
    """Approve atoms. Editing one voids its approval. A rejected one must be named.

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
    since: Annotated[datetime | None, Spec("Ignore files that are older.")] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(CheckApproval, "writes", local=True)
@fallible
async def check_approval(ok: Ok[GraphProblem], env: Env, request: CheckApproval) -> Approval:
    """Say what has been approved and rejected, taking in any files that the review page saved.

    $ threadnote reason approval vat
    """
    read = ok(await read_graph(env, request.graph))
    saved, warnings = await _saved_ballots(env, request, read)

    def count(graph: Graph) -> Outcome[Graph, GraphProblem]:
        for at, ballot in saved:
            step = step_at(graph, at) if ballot.step is None else ballot.step
            graph, _ = decided(graph, evolve(ballot, step=step), at, "file")
        return Success(graph)

    if not saved or count(read) == Success(read):
        return evolve(_approval(read), warnings=warnings)
    counted = ok(await amend(env, request.graph, count))
    return evolve(_approval(counted.graph), warnings=warnings)


async def _saved_ballots(
    env: Env, request: CheckApproval, graph: Graph
) -> tuple[list[tuple[datetime, Ballot]], tuple[str, ...]]:
    """This graph's ballots among the latest downloads, oldest first, and any warnings."""
    usual = env.settings.variables.get(DOWNLOADS_VARIABLE) or "Downloads"
    folder = request.downloads or env.settings.user_home / usual.removeprefix("~/")
    found = await env.files.walk(folder, prune=lambda path: not path.match("aot-approval-*.json"))
    paths = found.value_or(())
    dated = sorted(
        (datetime.fromtimestamp(stat.unwrap().mtime_ns / 1e9, UTC), path)
        for path, stat in zip(paths, await env.files.stat_many(paths), strict=True)
        if isinstance(stat, Success)
    )
    since = request.since or graph.heading.created_at
    recent = [(at, path) for at, path in dated if at >= since][-_FILES_READ:]
    ballots, warnings = [], []
    for at, path in recent:
        match await _ballot_in(env.files, path):
            case Failure(problem):
                warnings.append(f"{path.name} was passed over: {scrub(problem.message)[0]:.300}")
            case Success(ballot) if _is_for(ballot, graph):
                ballots.append((at, _redacted(ballot)))
    return ballots, tuple(warnings[-_MOST_WARNINGS:])


@fallible
async def _ballot_in(ok: Ok[FileProblem | Invalid], files: Files, path: Path) -> Ballot:
    data = ok(await files.read_bytes(path, MAX_BALLOT_BYTES))
    try:
        return ok(read_ballot(json.loads(data)))
    except (ValueError, RecursionError) as error:
        return ok(invalid("", f"it is not JSON ({error})"))
