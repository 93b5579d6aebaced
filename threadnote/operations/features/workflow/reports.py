"""Looking into runs. Nothing here imports or runs the user's code."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Records
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.host import host_of
from threadnote.operations.fields import Limit, Offset
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.instants import from_microseconds
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.paging import next_offset
from threadnote.pure.shape import Spec
from threadnote.pure.workflow.codec import dump
from threadnote.pure.workflow.context import Context, state_of
from threadnote.pure.workflow.outline import Outline, OutlineEdge, OutlineNode, mermaid
from threadnote.pure.workflow.persistent import FrozenMap
from threadnote.pure.workflow.problems import RunNotFound, VersionNotFound
from threadnote.pure.workflow.run import MAX_NAME, Question, Run, RunError, Status
from threadnote.pure.workflow.snapshot import Difference, differences

RunId = Annotated[str, Spec("The run's id.", minimum=1, maximum=MAX_NAME)]
Version = Annotated[int | None, Spec("A version; by default the latest.", minimum=0)]

_MAX_DIFFERENCES = 500


@frozen(kw_only=True)
class RunSummary:
    """A run's status, without its state.

    A running run whose `lease_until` has passed has lost its owner.
    """

    id: str
    graph: str
    status: Status
    version: int
    next: str | None
    created_at: datetime
    updated_at: datetime
    lease_until: datetime | None
    source: str | None
    forked_from: str | None
    questions: tuple[Question, ...]
    error: RunError | None


def summary_of(records: Records, run: Run) -> RunSummary:
    version, following, updated_at = ledger.head(records, run)
    return RunSummary(
        id=run.id,
        graph=run.graph,
        status=run.status,
        version=version,
        next=following,
        created_at=run.created_at,
        updated_at=updated_at,
        lease_until=run.lease.until if run.status == "running" else None,
        source=run.source,
        forked_from=run.forked_from,
        questions=run.questions,
        error=run.error,
    )


@frozen(kw_only=True)
class ListRuns:
    status: Annotated[Status | None, Spec("Only runs with this status.")] = None
    limit: Limit = 50
    offset: Offset = 0


@frozen(kw_only=True)
class Runs:
    runs: tuple[RunSummary, ...]
    total: int
    next_offset: int | None


@operation(ListRuns, "reads")
async def list_runs(env: Env, request: ListRuns) -> Outcome[Runs, StoreProblem]:
    """List runs, newest first.

    $ threadnote workflow list --status paused
    """

    def read(records: Records) -> Success[Runs]:
        page = records.newest(
            ledger.RUNS, request.status, limit=request.limit, offset=request.offset
        )
        total = records.count(ledger.RUNS, scope=request.status)
        runs = tuple(summary_of(records, run) for run in page.values())
        following = next_offset(request.offset, len(page), total)
        return Success(Runs(runs=runs, total=total, next_offset=following))

    return await host_of(env).read(read)


@frozen(kw_only=True)
class ShowRun:
    run_id: RunId = field(kw_only=False)
    version: Version = None
    since: Annotated[
        int | None, Spec("The version to compare with; by default the one before.", minimum=0)
    ] = None
    limit: Annotated[
        int, Spec("How many steps of the journal, up to the version.", minimum=0, maximum=10_000)
    ] = 20


@frozen
class JournalPatch:
    op: str
    path: str
    value: Any
    by: str | None


@frozen
class JournalStep:
    version: int
    node: str
    at: datetime
    next: str | None
    patches: tuple[JournalPatch, ...]


@frozen
class RunMetrics:
    traversals: int
    errors: int
    by_node: dict[str, int]


@frozen(kw_only=True)
class RunShown:
    """A run's state, journal and changes at one version.

    `run` is as it is now, and the rest is at `version`. Values are in their stored form.
    """

    run: RunSummary
    version: int
    next: str | None
    state: dict[str, Any]
    metrics: RunMetrics
    journal: tuple[JournalStep, ...]
    since: int
    diff: tuple[Difference, ...]
    diff_cut: bool


@operation(ShowRun, "reads")
async def show_run(
    env: Env, request: ShowRun
) -> Outcome[RunShown, RunNotFound | VersionNotFound | StoreProblem]:
    """Show a run's state, journal and changes at any version.

    $ threadnote workflow show r1 --version 7 --since 2
    """
    return await host_of(env).read(lambda records: _shown(records, request))


@fallible
def _shown(ok: Ok[RunNotFound | VersionNotFound], records: Records, request: ShowRun) -> RunShown:
    at = ok(ledger.snapshot(records, request.run_id, request.version, journal=False))
    ctx = at.ctx
    since = max(0, ctx.version - 1) if request.since is None else request.since
    before = ok(ledger.snapshot(records, request.run_id, since, journal=False))
    changes = differences(FrozenMap(state_of(before.ctx)), FrozenMap(state_of(ctx)))
    diff = tuple(islice(changes, _MAX_DIFFERENCES + 1))
    skipped = max(0, ctx.version - request.limit)
    steps = enumerate(ledger.steps(records, request.run_id, skipped, ctx.version), skipped + 1)
    return RunShown(
        run=summary_of(records, ok(ledger.find(records, request.run_id))),
        version=ctx.version,
        next=at.next,
        state=_stored_state(ctx),
        metrics=RunMetrics(ctx.metrics.traversals, ctx.metrics.errors, dict(ctx.metrics.by_node)),
        journal=tuple(_journal_step(version, step) for version, step in steps),
        since=since,
        diff=diff[:_MAX_DIFFERENCES],
        diff_cut=len(diff) > _MAX_DIFFERENCES,
    )


def _stored_state(ctx: Context) -> dict[str, Any]:
    parts = {**state_of(ctx), "global": ctx.global_, "injected": ctx.injected}
    return {name: dump(part) for name, part in parts.items()}


def _journal_step(version: int, step: dict[str, Any]) -> JournalStep:
    patches = tuple(
        JournalPatch(op, path, value, stamps[0] if stamps else step["node"])
        for op, path, value, *stamps in step["patches"]
    )
    return JournalStep(version, step["node"], from_microseconds(step["at"]), step["next"], patches)


@frozen
class ShowGraph:
    run_id: RunId


@frozen
class Diagram:
    """A graph's nodes and edges, and its drawing in Mermaid. The first node is the start."""

    name: str
    nodes: tuple[OutlineNode, ...]
    edges: tuple[OutlineEdge, ...]
    mermaid: str


def diagram_of(outline: Outline) -> Diagram:
    return Diagram(outline.name, outline.nodes, outline.edges, mermaid(outline))


@operation(ShowGraph, "reads")
async def show_graph(env: Env, request: ShowGraph) -> Outcome[Diagram, RunNotFound | StoreProblem]:
    """Draw a run's graph in Mermaid, without its code.

    $ threadnote workflow graph r1
    """

    def read(records: Records) -> Outcome[Diagram, RunNotFound]:
        outline = records.get(ledger.OUTLINES, request.run_id)
        return Success(diagram_of(outline)) if outline else Failure(RunNotFound(request.run_id))

    return await host_of(env).read(read)
