"""Creating runs of one graph, and claiming them."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.callers_loop import FromLoop, called_from_asyncio
from threadnote.effects.command import LiveCommand
from threadnote.effects.files import FileProblem
from threadnote.effects.store.records import Records
from threadnote.effects.user_code import ungrouped
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.changes import Answers, is_new, new_run_id, put_answers
from threadnote.operations.features.workflow.driver import DriveProblem, Driver, load_saved
from threadnote.operations.features.workflow.host import DEFAULT_LEASE, Host
from threadnote.operations.features.workflow.lease import Owner
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.patch import PatchRefused
from threadnote.pure.workflow.context import Context
from threadnote.pure.workflow.graph import Graph, Plugin, plugins_of
from threadnote.pure.workflow.outline import outline_of
from threadnote.pure.workflow.problems import (
    AnswerProblem,
    GraphInvalid,
    RunBusy,
    RunEnded,
    RunExists,
    SecretInState,
    SecretsMissing,
    VersionNotFound,
)
from threadnote.pure.workflow.run import DEFAULT_MAX_STEPS, Lease, Run, Status, claimed, tried
from threadnote.pure.workflow.secrecy import Secrets, body_of, secrets_in
from threadnote.pure.workflow.snapshot import Snapshot
from threadnote.pure.workflow.steps import dump_checkpoint
from threadnote.pure.workflow.values import Secret, freeze

ClaimProblem: TypeAlias = AnswerProblem | RunExists | RunEnded | GraphInvalid | SecretsMissing
RunProblem: TypeAlias = ClaimProblem | DriveProblem | Invalid | FileProblem
InputProblem: TypeAlias = GraphInvalid | Invalid | PatchRefused | SecretInState
Claim = Callable[[Records, Lease], Outcome[Run, ClaimProblem]]

# Long enough for an owner that has just released a run, or a worker that is probing it, to unlock.
_SECONDS_FOR_LOCK = 0.25


@frozen
class RunInput:
    """What a new run starts with."""

    data: Mapping[str, Any] | None = None
    injected: Mapping[str, Any] | None = None
    global_: Mapping[str, Any] | None = None
    run_id: str | None = None
    max_steps: int = DEFAULT_MAX_STEPS


@frozen
class Runner:
    """Starts and resumes the runs of one graph. `source` is where the graph was imported from."""

    graph: Graph
    host: Host
    services: Mapping[str, Any] | None = None
    plugins: tuple[Plugin, ...] = ()
    lease_seconds: float = DEFAULT_LEASE
    source: str | None = None

    @fallible
    async def start(self, ok: Ok[RunProblem], given: RunInput) -> Snapshot:
        run_id, create = ok(self._prepare(given, "running"))
        return ok(
            await self._claim_and_drive(run_id, create, secrets_in(given.injected), "stopped")
        )

    @fallible
    async def enqueue(self, ok: Ok[RunProblem], given: RunInput) -> Snapshot:
        run_id, create = ok(self._prepare(given, "queued"))
        mark = self.host.lease()

        @fallible
        def store(ok: Ok[ClaimProblem | VersionNotFound], records: Records) -> Snapshot:
            ok(create(records, mark))
            return ok(ledger.snapshot(records, run_id))

        return ok(await self.host.write(store))

    @fallible
    async def resume(
        self,
        ok: Ok[RunProblem],
        run_id: str,
        secrets: Secrets,
        answers: Answers,
        max_steps: int | None,
    ) -> Snapshot:
        """Claim a run and continue it.

        A run that has ended is returned unchanged, but giving answers to one is a failure.
        """
        ok(self.graph.check())
        ok(_check_limit(max_steps))
        ok(check_secrets(secrets))
        ok(await self.host.read(lambda r: ledger.find(r, run_id)))

        @fallible
        def claim(ok: Ok[ClaimProblem], records: Records, lease: Lease) -> Run:
            run = evolve(ok(ledger.find(records, run_id)), tries=None)
            return ok(self._take(records, run, lease, secrets, answers, max_steps))

        resumed = await self._claim_and_drive(run_id, claim, secrets, "stopped")
        if isinstance(resumed, Failure) and isinstance(resumed.failure(), RunEnded):
            await self.host.drop_lock(run_id)
            if not answers:
                return ok(await self.host.read(lambda records: ledger.snapshot(records, run_id)))
        return ok(resumed)

    async def take_from_queue(self, run_id: str, secrets: Secrets) -> Outcome[Snapshot, RunProblem]:
        """Like `resume`, for a queued or abandoned run. If interrupted, the run is queued again."""

        def claim(records: Records, lease: Lease) -> Outcome[Run, ClaimProblem]:
            run = records.get(ledger.RUNS, run_id)
            if run is None or run.status not in ("queued", "running"):
                return Failure(RunBusy(run_id))
            if run.lease.token != lease.token:
                run = tried(run, _progress(records, run))
            return self._take(records, run, lease, secrets, {}, None)

        return await self._claim_and_drive(run_id, claim, secrets, "queued", wait=0)

    @fallible
    def _prepare(self, ok: Ok[InputProblem], given: RunInput, status: Status) -> tuple[str, Claim]:
        now = self.host.time.now()
        ok(self.graph.check())
        run_id = ok(new_run_id(self.host, given.run_id))
        origin = ok(_origin(self.graph, given, now))
        ok(_check_limit(given.max_steps))

        @fallible
        def create(ok: Ok[RunExists], records: Records, lease: Lease) -> Run:
            run = Run(
                id=run_id,
                graph=self.graph.name,
                start=self.graph.nodes[0].name,
                status=status,
                max_steps=given.max_steps,
                created_at=now,
                updated_at=now,
                lease=lease,
                source=self.source,
                secrets=tuple(secrets_in(given.injected)),
            )
            if ok(is_new(records, run.id, lease)):
                ledger.save(records, run)
                ledger.put_version(records, ledger.CHECKPOINTS, run.id, 0, origin)
                records.put(ledger.OUTLINES, run.id, outline_of(self.graph))
            return run

        return run_id, create

    @fallible
    def _take(
        self,
        ok: Ok[ClaimProblem],
        records: Records,
        run: Run,
        lease: Lease,
        secrets: Secrets,
        answers: Answers,
        max_steps: int | None,
    ) -> Run:
        if run.lease.token == lease.token:
            return run
        ok(check_graph(run, self.graph))
        now = self.host.time.now()
        run = ok(put_answers(records, ok(claimed(run, lease, now)), answers, now))
        if missing := tuple(name for name in run.secrets if name not in secrets):
            ok.fail(SecretsMissing(missing))
        run = evolve(run, max_steps=max_steps or run.max_steps, source=self.source or run.source)
        ledger.save(records, run)
        records.put(ledger.OUTLINES, run.id, outline_of(self.graph))
        return run

    async def _claim_and_drive(
        self,
        run_id: str,
        claim: Claim,
        secrets: Secrets,
        if_interrupted: Status,
        wait: float = _SECONDS_FOR_LOCK,
    ) -> Outcome[Snapshot, RunProblem]:
        plugins = (*plugins_of(self.graph), *self.plugins)
        command = LiveCommand() if self.host.env is None else self.host.env.command
        services: dict[str, Any] = {"time": self.host.time, "command": command}
        if called_from_asyncio():
            services = {name: FromLoop(each) for name, each in services.items()}
        if self.host.env is not None:
            services |= self.host.env.own
        for more in (*(plugin.services for plugin in reversed(plugins)), self.services or {}):
            services |= more

        @fallible
        async def drive(ok: Ok[RunProblem], locked: bool) -> Snapshot:
            lease = self.host.lease(self.lease_seconds, locked=locked)
            run = ok(await self.host.write(lambda records: claim(records, lease)))
            owner = Owner(self.host, run, self.lease_seconds, secrets)
            saved = ok(await self.host.read(lambda records: load_saved(records, owner, services)))
            return ok(await Driver(owner, self.graph, plugins, saved).drive(if_interrupted))

        with ungrouped():
            return await self.host.locking(run_id, drive, wait=wait)


def _progress(records: Records, run: Run) -> tuple[int, int]:
    """Measure a run's progress: its version, and the number of memos stored for its next step."""
    return ledger.head(records, run)[0], len(ledger.memos(records, run.id))


def check_graph(run: Run, graph: Graph) -> Outcome[None, GraphInvalid]:
    if run.graph == graph.name:
        return Success(None)
    return Failure(GraphInvalid(graph.name, (f"{run.id!r} is a run of {run.graph!r}",)))


def check_secrets(injected: Mapping[str, Any]) -> Outcome[None, Invalid]:
    for name, value in injected.items():
        if not isinstance(value, Secret):
            return invalid(
                f"injected.{name}", "is fixed at the start; only a Secret is given again"
            )
    return Success(None)


def _check_limit(max_steps: int | None) -> Outcome[None, Invalid]:
    if max_steps is None or (type(max_steps) is int and max_steps >= 1):
        return Success(None)
    return invalid("max_steps", "must be a whole number, at least 1")


@fallible
def _origin(ok: Ok[InputProblem], graph: Graph, given: RunInput, now: datetime) -> str:
    """Version 0, as it is stored."""
    parts: dict[str, Any] = {
        "data": given.data,
        "injected": given.injected,
        "global_": given.global_,
    }
    for name, part in parts.items():
        if not isinstance(part, Mapping | None):
            return ok(invalid(name, f"must be a dict, not {type(part).__name__}"))
    injected = {k: v for k, v in (given.injected or {}).items() if not isinstance(v, Secret)}
    parts |= {"injected": injected, "global_": {**graph.global_, **(given.global_ or {})}}
    for name, part in parts.items():
        parts[name] = ok(freeze({} if part is None else part, name.rstrip("_")))
    return ok(body_of(dump_checkpoint(Context(now=now, **parts)), secrets_in(given.injected)))
