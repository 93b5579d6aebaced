"""The Manager: one graph's runs, from Python."""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Mapping
from datetime import timedelta
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, cast

import trio
from attrs import evolve

from threadnote.effects.bridge import Bridge
from threadnote.effects.callers_loop import in_trio
from threadnote.effects.env import Env
from threadnote.effects.store.records import Records
from threadnote.effects.store.service import StoreProblem
from threadnote.effects.time import Time, move_on_after
from threadnote.effects.user_code import ungrouped
from threadnote.operations.features.workflow import changes, ledger, worker
from threadnote.operations.features.workflow.host import DEFAULT_LEASE, host_of, transient_host
from threadnote.operations.features.workflow.runner import RunInput, Runner, RunProblem, check_graph
from threadnote.operations.features.workflow.step import conclude
from threadnote.pure.encoding import to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success
from threadnote.pure.patch import ABSENT, Patch, PatchRefused
from threadnote.pure.workflow.context import prepared
from threadnote.pure.workflow.graph import Graph, Plugin
from threadnote.pure.workflow.problems import (
    ForkProblem,
    GraphInvalid,
    NodeFailed,
    RunEnded,
    RunNotFound,
    VersionNotFound,
)
from threadnote.pure.workflow.run import DEFAULT_MAX_STEPS, Run
from threadnote.pure.workflow.secrecy import Secrets
from threadnote.pure.workflow.snapshot import Snapshot, past_snapshot
from threadnote.pure.workflow.steps import Step, dump_step, load_step, replayed

P = ParamSpec("P")
T = TypeVar("T")

SnapshotProblem: TypeAlias = RunNotFound | VersionNotFound | StoreProblem
AmendProblem: TypeAlias = GraphInvalid | NodeFailed | PatchRefused | RunNotFound | VersionNotFound

_SECONDS_BETWEEN_POLLS = 0.05
_STEPS_PER_READ = 500
_NO_NEWS: Success[tuple[list[Snapshot], bool]] = Success(([], False))


class HasEnv(Protocol):
    @property
    def env(self) -> Env: ...


class Bridged(Protocol):
    """The asyncio client, whose services run on a trio of their own."""

    @property
    def bridge(self) -> Bridge[Any]: ...


def _on_the_hosts_trio(
    method: Callable[Concatenate["Manager", P], Awaitable[T]],
) -> Callable[Concatenate["Manager", P], Coroutine[Any, Any, T]]:
    """Let asyncio await a method of the Manager, whose engine runs on trio."""

    @wraps(method)
    async def crossing(self: "Manager", /, *args: P.args, **kwargs: P.kwargs) -> T:
        if self._bridge is not None:
            return await in_trio(self._bridge, partial(method, self, *args, **kwargs))
        if not trio.lowlevel.in_trio_task():
            raise RuntimeError("Under asyncio, give the Manager a client from open_asyncio.")
        return await method(self, *args, **kwargs)

    return crossing


class Manager:
    """Runs a graph. With a client `tn`, runs are durable; without, they are in memory.

    With a client from `open_asyncio`, await it from asyncio: the nodes run on that same loop.

    `services` are given to the nodes. `time` is the clock for runs in memory. `lease` is the
    seconds after which another machine may take a run from an owner that has gone silent.

    A run that fails gives the Failure, keeps its last commit, and can be resumed. If a call is
    cancelled, its run is left "stopped", and can be resumed too.
    """

    def __init__(
        self,
        graph: Graph,
        tn: HasEnv | Bridged | None = None,
        *,
        services: Mapping[str, Any] | None = None,
        time: Time | None = None,
        lease: float = DEFAULT_LEASE,
    ) -> None:
        self._bridge: Bridge[Any] | None = getattr(tn, "bridge", None)
        client = tn if self._bridge is None else self._bridge.opened.result()
        if tn is not None and not hasattr(client, "env"):
            raise TypeError("a Manager takes an async client; the blocking one has `workflow_run`")
        if tn is not None and time is not None:
            raise TypeError("with a client, give the clock to `threadnote.open(time=...)`")
        if not lease > 0:
            raise ValueError("lease must be above 0")
        self._host = host_of(cast(HasEnv, client).env) if tn else transient_host(time)
        lent = {"tn": tn} if tn else {}
        self._runner = Runner(graph, self._host, {**lent, **(services or {})}, lease_seconds=lease)

    @_on_the_hosts_trio
    async def start(
        self,
        data: Mapping[str, Any] | None = None,
        *,
        injected: Mapping[str, Any] | None = None,
        global_: Mapping[str, Any] | None = None,
        run_id: str | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
        on_step: Callable[[Snapshot], Any] | None = None,
    ) -> Outcome[Snapshot, RunProblem]:
        """Start a run and go on until it completes, pauses or is cancelled.

        `on_step` is called after each commit.
        """
        given = RunInput(data, injected, global_, run_id, max_steps)
        return await self._with_hook(on_step).start(given)

    @_on_the_hosts_trio
    async def enqueue(
        self,
        data: Mapping[str, Any] | None = None,
        *,
        injected: Mapping[str, Any] | None = None,
        global_: Mapping[str, Any] | None = None,
        run_id: str | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
    ) -> Outcome[Snapshot, RunProblem]:
        """Store a run for a worker, or a `resume`, to begin. They must supply its secrets."""
        return await self._runner.enqueue(RunInput(data, injected, global_, run_id, max_steps))

    @_on_the_hosts_trio
    async def resume(
        self,
        run_id: str,
        *,
        answer: Any = ABSENT,
        answers: Mapping[str, Any] | None = None,
        injected: Secrets | None = None,
        max_steps: int | None = None,
        on_step: Callable[[Snapshot], Any] | None = None,
    ) -> Outcome[Snapshot, RunProblem]:
        """Continue a run from its last commit. A run that has ended is returned unchanged.

        `answer` is for a run with one open question, and `answers` are by question id. `injected`
        gives its secrets again. `max_steps` replaces its limit, which counts from version 0.
        """
        given: dict[str | None, Any] = {}
        given.update((answers or {}).items())
        if answer is not ABSENT:
            given[None] = answer
        return await self._with_hook(on_step).resume(run_id, injected or {}, given, max_steps)

    @_on_the_hosts_trio
    async def snapshot(
        self, run_id: str, version: int | None = None
    ) -> Outcome[Snapshot, SnapshotProblem]:
        """The run at a version, by default its latest. Version 0 is before the first step."""
        return await self._host.read(lambda records: ledger.snapshot(records, run_id, version))

    async def stream(
        self, run_id: str, after: int = 0
    ) -> AsyncIterator[Outcome[Snapshot, SnapshotProblem]]:
        """Yield each version after `after` as any process commits it, until the run stops running.

        The last one has the status in which the run was left. A Failure ends the stream.
        """
        seen = await self.snapshot(run_id, after)
        while isinstance(seen, Success):
            news = await self._versions_after(seen.unwrap())
            if isinstance(news, Failure):
                yield news
                return
            snapshots, at_rest = news.unwrap()
            for snapshot in snapshots:
                yield (seen := Success(snapshot))
            if at_rest:
                return
        yield seen

    @_on_the_hosts_trio
    async def _versions_after(
        self, seen: Snapshot
    ) -> Outcome[tuple[list[Snapshot], bool], SnapshotProblem]:
        """Wait until there are later versions, or the run is neither queued nor running."""
        while (news := await self._host.read(partial(_next_versions, since=seen))) == _NO_NEWS:
            with move_on_after(self._host.time, _SECONDS_BETWEEN_POLLS):
                await trio.sleep_forever()
        await trio.lowlevel.checkpoint()
        return news

    @_on_the_hosts_trio
    @fallible
    async def fork(
        self,
        ok: Ok[ForkProblem | AmendProblem | Invalid | StoreProblem],
        run_id: str,
        version: int | None = None,
        *,
        patches: Iterable[Patch] = (),
        new_id: str | None = None,
    ) -> Snapshot:
        """Copy a run up to a version, as a stopped run to resume. The original is not touched.

        `patches` become one more version, after which the last node's edges are tried again.
        """
        target = ok(changes.new_run_id(self._host, new_id))
        mark, edits = self._host.lease(), tuple(patches)

        @fallible
        def store(ok: Ok[ForkProblem | AmendProblem], records: Records) -> Snapshot:
            repeated = records.get(ledger.RUNS, target) is not None
            fork = ok(changes.put_fork(records, run_id, version, target, mark))
            if edits and not repeated:
                ok(_amend(records, fork, self._runner.graph, edits))
            return ok(ledger.snapshot(records, target))

        return ok(await self._host.write(store))

    @_on_the_hosts_trio
    @fallible
    async def cancel(self, ok: Ok[SnapshotProblem | RunEnded], run_id: str) -> Snapshot:
        """End a run for good. No later step commits, and its owner's node is soon cancelled."""
        ok(await changes.cancel(self._host, run_id))
        return ok(await self.snapshot(run_id))

    @_on_the_hosts_trio
    async def prune(self, older_than: timedelta) -> Outcome[tuple[str, ...], StoreProblem]:
        """Erase this graph's completed, cancelled and failed runs of that age. Gives their ids."""
        before = self._host.time.now() - older_than
        return await changes.prune(self._host, before, self._runner.graph.name)

    @_on_the_hosts_trio
    async def work(
        self, *, concurrency: int = 4, until_idle: bool = False, injected: Secrets | None = None
    ) -> Outcome[dict[str, int], RunProblem]:
        """Be a worker for this graph. With `until_idle`, gives the number of runs by status."""
        with ungrouped():
            return await worker.work(
                [self._runner], injected or {}, concurrency=concurrency, until_idle=until_idle
            )

    def _with_hook(self, on_step: Callable[[Snapshot], Any] | None) -> Runner:
        if on_step is None:
            return self._runner
        return evolve(self._runner, plugins=(Plugin("on_step", on_step=on_step),))


@fallible
def _next_versions(
    ok: Ok[SnapshotProblem], records: Records, since: Snapshot
) -> tuple[list[Snapshot], bool]:
    """The next versions, and whether no more will come."""
    run = ok(ledger.find(records, since.run_id))
    ctx, snapshots = since.ctx, []
    for document in ledger.steps(records, run.id, ctx.version, ctx.version + _STEPS_PER_READ):
        step = load_step(document, ctx)
        ctx = replayed(ctx, step)
        snapshots.append(past_snapshot(run, ctx, step))
    if run.status in ("queued", "running") or len(snapshots) == _STEPS_PER_READ:
        return (snapshots, False)
    # A run pauses or fails without a new version, so the last version may be yielded a second time,
    # now with its final status.
    return ([*snapshots[:-1], ok(ledger.snapshot(records, run.id))], True)


@fallible
def _amend(
    ok: Ok[AmendProblem], records: Records, fork: Run, graph: Graph, patches: tuple[Patch, ...]
) -> None:
    ok(check_graph(fork, graph))
    last = ok(ledger.snapshot(records, fork.id))
    ctx = evolve(last.ctx, now=fork.created_at, running="fork")
    # At version 0 there is no node whose edges could be tried, and the start stays the start.
    node = last.step.node if last.step else ""
    step = Step(node, ctx.now, tuple(prepared(ctx, patch) for patch in patches))
    taken = ok(conclude(graph, node, ctx, step))
    step = taken.step if node else step._replace(next=fork.start)
    # The edge that this step follows replaces the one already counted, so subtract that one.
    step = step._replace(traversals=0 if last.next is None else -1)
    ledger.put_version(
        records, ledger.STEPS, fork.id, ctx.version + 1, to_json(dump_step(step, ctx))
    )
