"""The operations that import a graph by name, and so run the user's code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Records
from threadnote.effects.user_code import NotImported, import_object
from threadnote.operations.operation import operation
from threadnote.operations.workflow import ledger, worker
from threadnote.operations.workflow.host import DEFAULT_LEASE, host_of
from threadnote.operations.workflow.reports import (
    Diagram,
    RunId,
    RunSummary,
    diagram_of,
    summary_of,
)
from threadnote.operations.workflow.runner import Beginning, Runner
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.pure.workflow.codec import dump
from threadnote.pure.workflow.graph import Graph, Plugin
from threadnote.pure.workflow.outline import outline_of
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
class Ran:
    """Where a run was left, and its data in stored form. It is not ok if it failed."""

    run: RunSummary
    data: dict[str, Any]

    @property
    def ok(self) -> bool:
        return self.run.status != "failed"


@fallible
def _load(ok: Ok[Problem], env: Env, source: str, cwd: Path | None) -> Runner:
    found = ok(import_object(source, cwd))
    if not isinstance(graph := found, Graph):
        ok.fail(NotImported(source, f"it is {type(graph).__name__}, not a Graph"))
    checked = graph.check()
    return (
        ok(checked) if isinstance(checked, Failure) else Runner(graph, host_of(env), source=source)
    )


def _secrets(env: Env, names: Sequence[str]) -> Outcome[dict[str, Secret[Any]], Invalid]:
    secrets = {}
    for number, spelled in enumerate(names):
        name, _, variable = spelled.partition("=")
        if (value := env.settings.variables.get(variable or name)) is None:
            # The text is not repeated, since it may be the secret itself, given by mistake.
            return invalid(f"secrets[{number}]", "must name an environment variable that is set")
        secrets[name] = Secret(value)
    return Success(secrets)


def _watched(env: Env, runner: Runner, verbose: bool, ends: list[Snapshot]) -> Runner:
    def report(snapshot: Snapshot) -> None:
        if snapshot.step:
            env.console.say(f"{snapshot.run_id} {snapshot.version}: {snapshot.step.node}")

    watcher = Plugin("command line", on_step=report if verbose else None, on_end=ends.append)
    return evolve(runner, plugins=(watcher,))


async def _ran(
    env: Env, outcome: Outcome[Snapshot, Problem], ends: list[Snapshot]
) -> Outcome[Ran, Problem]:
    """A run that began and then failed is still a result: its id is what one resumes it by."""
    if isinstance(outcome, Failure) and not ends:
        return outcome
    last = ends[0] if ends else outcome.unwrap()

    @fallible
    def read(ok: Ok[Problem], records: Records) -> Ran:
        run = ok(ledger.find(records, last.run_id))
        return Ran(summary_of(records, run), dump(last.ctx.data))

    return await host_of(env).read(read)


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
    cwd: Folder = None


@operation(RunGraph, "executes")
@fallible
async def run_graph(ok: Ok[Problem], env: Env, request: RunGraph) -> Ran:
    """Run a graph until it ends or asks a question.

    $ threadnote workflow run flows:graph --data '{"n": 0}'
    """
    runner, secrets = _load(env, request.graph, request.cwd), _secrets(env, request.secrets)
    for checked in (runner, secrets):
        ok(checked)
    injected = {**(request.injected or {}), **secrets.unwrap()}
    beginning = Beginning(request.data, injected, None, request.run_id, request.max_steps)
    ends: list[Snapshot] = []
    watched = _watched(env, runner.unwrap(), request.verbose, ends)
    return ok(
        await _ran(
            env, await (watched.enqueue if request.queue else watched.start)(beginning), ends
        )
    )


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
    cwd: Folder = None


@operation(ResumeRun, "executes")
@fallible
async def resume_run(ok: Ok[Problem], env: Env, request: ResumeRun) -> Ran:
    """Go on with a run from its last commit.

    $ threadnote workflow resume r1 --answer yes
    """
    run = ok(await host_of(env).read(lambda records: ledger.find(records, request.run_id)))
    if not (source := request.graph or run.source):
        return ok(
            invalid("graph", "is needed, as module:name, for a run that was started from Python")
        )
    runner, secrets = _load(env, source, request.cwd), _secrets(env, request.secrets)
    for checked in (runner, secrets):
        ok(checked)
    answers: dict[str | None, Any] = {} if request.answer is None else {None: request.answer}
    ends: list[Snapshot] = []
    watched = _watched(env, runner.unwrap(), request.verbose, ends)
    outcome = await watched.resume(request.run_id, secrets.unwrap(), answers, request.max_steps)
    return ok(await _ran(env, outcome, ends))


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
    cwd: Folder = None


@frozen
class Worked:
    """How many runs were left in each status."""

    runs: dict[str, int]


@operation(Work, "executes")
@fallible
async def run_worker(ok: Ok[Problem], env: Env, request: Work) -> Worked:
    """Run queued runs, and take over those whose owner died.

    Start any number of workers. One that is told to stop puts its runs back in the queue.

    $ threadnote workflow worker flows:graph --concurrency 8
    """
    loaded = [_load(env, source, request.cwd) for source in dict.fromkeys(request.graphs)]
    secrets = _secrets(env, request.secrets)
    for checked in (*loaded, secrets):
        ok(checked)
    runners = [evolve(each.unwrap(), lease_seconds=request.lease) for each in loaded]
    names = [runner.graph.name for runner in runners]
    if len(set(names)) < len(names):
        return ok(invalid("graphs", "must have different names, which is how runs find them"))

    def report(snapshot: Snapshot) -> None:
        why = f": {snapshot.error.message}" if snapshot.error else ""
        env.console.say(f"{snapshot.run_id} {snapshot.status} at version {snapshot.version}{why}")

    env.console.say(f"Working on runs of {', '.join(names)}.")
    tally = await worker.work(
        runners,
        secrets.unwrap(),
        concurrency=request.concurrency,
        until_idle=request.until_idle,
        report=report,
    )
    return Worked(ok(tally))


@frozen
class DrawGraph:
    graph: Source
    cwd: Folder = field(default=None, kw_only=True)


@operation(DrawGraph, "executes")
@fallible
async def diagram(ok: Ok[Problem], env: Env, request: DrawGraph) -> Diagram:
    """Check a graph and draw it in Mermaid.

    $ threadnote workflow diagram flows:graph
    """
    runner = ok(_load(env, request.graph, request.cwd))
    return diagram_of(outline_of(runner.graph))
