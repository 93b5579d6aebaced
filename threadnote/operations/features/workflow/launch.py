"""The operations that import a graph by name, and so run the user's code."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.callers_loop import runs_on_trio
from threadnote.effects.env import Env
from threadnote.effects.needs import HasConsole, HasSettings
from threadnote.effects.store.records import Records
from threadnote.effects.user_code import NotImported, import_object
from threadnote.operations.features.workflow import ledger, worker
from threadnote.operations.features.workflow.host import DEFAULT_LEASE, host_of
from threadnote.operations.features.workflow.reports import (
    Diagram,
    RunId,
    RunSummary,
    diagram_of,
    summary_of,
)
from threadnote.operations.features.workflow.runner import RunInput, Runner, RunProblem
from threadnote.operations.fields import as_optional_path
from threadnote.operations.listing import listed
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid, mapped
from threadnote.pure.shape import Spec
from threadnote.pure.workflow.codec import dump
from threadnote.pure.workflow.graph import Graph, Plugin
from threadnote.pure.workflow.outline import outline_of
from threadnote.pure.workflow.problems import GraphInvalid, RunNotFound
from threadnote.pure.workflow.run import DEFAULT_MAX_STEPS, MAX_NAME
from threadnote.pure.workflow.snapshot import Snapshot
from threadnote.pure.workflow.values import Secret

Source = Annotated[str, Spec("The graph, as module:name or file.py:name.", minimum=1, maximum=4096)]
Folder = Annotated[Path | None, Spec("Where the module is looked for first.")]
SecretNames = Annotated[
    Sequence[Annotated[str, Spec(minimum=1, maximum=MAX_NAME)]],
    Spec("An environment variable to inject as a Secret: VARIABLE or name=VARIABLE.", maximum=100),
]
Verbose = Annotated[bool, Spec("Report each step as it commits.")]


@frozen
class WorkflowRan:
    """Where a run was left, and its data in stored form. It is not ok if it failed."""

    run: RunSummary
    data: dict[str, Any]

    @property
    def ok(self) -> bool:
        return self.run.status != "failed"


# The catalog's operations by name. The catalog imports this module, so it passes itself to these
# handlers as an argument.
Operations: TypeAlias = Mapping[str, listed[..., Any, Any]]
_NO_OPERATIONS: Operations = MappingProxyType({})


class _NodeClient:
    """The trio client's methods, for the nodes of a run that was not started by a `Manager`."""

    def __init__(self, env: Env, operations: Operations) -> None:
        self.env = env
        self._operations = operations

    def __getattr__(self, name: str) -> Any:
        if name not in self._operations:
            raise AttributeError(f"there is no operation named {name!r}")
        return runs_on_trio(partial(self._operations[name].operation, self.env))


@fallible
def _load(
    ok: Ok[NotImported | GraphInvalid],
    env: Env,
    source: str,
    cwd: Path | None,
    operations: Operations,
) -> Runner:
    if not isinstance(graph := ok(import_object(source, cwd)), Graph):
        ok.fail(NotImported(source, f"it is {type(graph).__name__}, not a Graph"))
    services = {"tn": _NodeClient(env, operations)}
    return Runner(ok(graph.check()), host_of(env), services, source=source)


def _secrets(env: HasSettings, names: Sequence[str]) -> Outcome[dict[str, Secret[Any]], Invalid]:
    secrets = {}
    for number, spelled in enumerate(names):
        name, _, variable = spelled.partition("=")
        if (value := env.settings.variables.get(variable or name)) is None:
            # The text is not repeated, since it may be the secret itself, given by mistake.
            return invalid(f"secrets[{number}]", "must name an environment variable that is set")
        secrets[name] = Secret(value)
    return Success(secrets)


@fallible
async def _execute(
    ok: Ok[RunProblem],
    env: HasConsole,
    runner: Runner,
    verbose: bool,
    action: Callable[[Runner], Awaitable[Outcome[Snapshot, RunProblem]]],
) -> WorkflowRan:
    """Run `action` on a runner, and summarise the run.

    A run that began and then failed still gives a result, because its id is needed to resume it.
    """

    def report(snapshot: Snapshot) -> None:
        if snapshot.step:
            env.console.say(f"{snapshot.run_id} {snapshot.version}: {snapshot.step.node}")

    ends: list[Snapshot] = []
    watcher = Plugin("command line", on_step=report if verbose else None, on_end=ends.append)
    outcome = await action(evolve(runner, plugins=(watcher,)))
    last = ends[0] if ends else ok(outcome)

    def read(records: Records) -> Outcome[RunSummary, RunNotFound]:
        return mapped(ledger.find(records, last.run_id), partial(summary_of, records))

    return WorkflowRan(ok(await runner.host.read(read)), dump(last.ctx.data))


@frozen(kw_only=True)
class RunGraph:
    graph: Source = field(kw_only=False)
    data: Annotated[dict[str, Any] | None, Spec("The data to start with, a JSON object.")] = None
    injected: Annotated[dict[str, Any] | None, Spec("Read-only values, a JSON object.")] = None
    secrets: SecretNames = ()
    run_id: Annotated[str | None, Spec("By default a new one.", minimum=1, maximum=MAX_NAME)] = None
    max_steps: Annotated[int, Spec("Fail after so many steps.", minimum=1)] = DEFAULT_MAX_STEPS
    queue: Annotated[bool, Spec("Leave it for a worker.")] = False
    verbose: Verbose = False
    cwd: Folder = field(default=None, converter=as_optional_path)


@operation(RunGraph, "executes")
@fallible
async def run_graph(
    ok: Ok[NotImported | RunProblem],
    env: Env,
    request: RunGraph,
    operations: Operations = _NO_OPERATIONS,
) -> WorkflowRan:
    """Run a graph until it ends or asks a question.

    $ threadnote workflow run flows:graph --data '{"n": 0}'
    """
    runner = ok(_load(env, request.graph, request.cwd, operations))
    injected = {**(request.injected or {}), **ok(_secrets(env, request.secrets))}
    given = RunInput(request.data, injected, None, request.run_id, request.max_steps)
    begin = Runner.enqueue if request.queue else Runner.start
    return ok(await _execute(env, runner, request.verbose, lambda it: begin(it, given)))


@frozen(kw_only=True)
class ResumeRun:
    run_id: RunId = field(kw_only=False)
    graph: Annotated[
        str | None, Spec("As for run; by default the one that it was run with.", maximum=4096)
    ] = None
    answer: Annotated[Any, Spec("The answer to its one open question.")] = None
    secrets: SecretNames = ()
    max_steps: Annotated[int | None, Spec("A new limit on its steps.", minimum=1)] = None
    verbose: Verbose = False
    cwd: Folder = field(default=None, converter=as_optional_path)


@operation(ResumeRun, "executes")
@fallible
async def resume_run(
    ok: Ok[NotImported | RunProblem],
    env: Env,
    request: ResumeRun,
    operations: Operations = _NO_OPERATIONS,
) -> WorkflowRan:
    """Go on with a run from its last commit.

    $ threadnote workflow resume r1 --answer yes
    """
    run = ok(await host_of(env).read(lambda records: ledger.find(records, request.run_id)))
    if not (source := request.graph or run.source):
        reason = "is needed, as module:name, for a run that was started from Python"
        return ok(invalid("graph", reason))
    runner, secrets = (
        ok(_load(env, source, request.cwd, operations)),
        ok(_secrets(env, request.secrets)),
    )
    answers: dict[str | None, Any] = {} if request.answer is None else {None: request.answer}

    async def resume(runner: Runner) -> Outcome[Snapshot, RunProblem]:
        return await runner.resume(request.run_id, secrets, answers, request.max_steps)

    return ok(await _execute(env, runner, request.verbose, resume))


@frozen(kw_only=True)
class Work:
    graphs: Annotated[
        Sequence[Source], Spec("The graphs to run, as for run.", minimum=1, maximum=100)
    ] = field(kw_only=False)
    concurrency: Annotated[int, Spec("How many runs at once.", minimum=1, maximum=1000)] = 4
    lease: Annotated[
        float,
        Spec("Seconds of silence before another machine takes over.", minimum=0.1, maximum=86_400),
    ] = DEFAULT_LEASE
    secrets: SecretNames = ()
    until_idle: Annotated[bool, Spec("Exit once no run is queued or running.")] = False
    cwd: Folder = field(default=None, converter=as_optional_path)


@frozen
class Worked:
    """How many runs were left in each status."""

    runs: dict[str, int]


@operation(Work, "executes")
@fallible
async def run_worker(
    ok: Ok[NotImported | RunProblem],
    env: Env,
    request: Work,
    operations: Operations = _NO_OPERATIONS,
) -> Worked:
    """Run queued runs, and take over those whose owner died.

    Start any number of workers. One that is told to stop puts its runs back in the queue.

    $ threadnote workflow worker flows:graph --concurrency 8
    """
    loaded = [
        ok(_load(env, source, request.cwd, operations)) for source in dict.fromkeys(request.graphs)
    ]
    secrets = ok(_secrets(env, request.secrets))
    runners = [evolve(each, lease_seconds=request.lease) for each in loaded]
    names = [runner.graph.name for runner in runners]
    if len(set(names)) < len(names):
        return ok(invalid("graphs", "must have different names, which is how runs find them"))

    def report(snapshot: Snapshot) -> None:
        why = f": {snapshot.error.message}" if snapshot.error else ""
        env.console.say(f"{snapshot.run_id} {snapshot.status} at version {snapshot.version}{why}")

    env.console.say(f"Working on runs of {', '.join(names)}.")
    tally = await worker.work(
        runners,
        secrets,
        concurrency=request.concurrency,
        until_idle=request.until_idle,
        report=report,
    )
    return Worked(ok(tally))


@frozen
class DrawGraph:
    graph: Source
    cwd: Folder = field(default=None, kw_only=True, converter=as_optional_path)


@operation(DrawGraph, "executes")
@fallible
async def diagram(ok: Ok[NotImported | GraphInvalid], env: Env, request: DrawGraph) -> Diagram:
    """Check a graph and draw it in Mermaid.

    $ threadnote workflow diagram flows:graph
    """
    return diagram_of(outline_of(ok(_load(env, request.graph, request.cwd, _NO_OPERATIONS)).graph))
