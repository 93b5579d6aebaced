"""One run: a scout for a quick first failure, and then the session whose results count."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from math import inf
from pathlib import Path
from typing import Any

import trio

from threadnote.effects.live.process import Role, Worker, Workers
from threadnote.effects.time import Time, move_on_after
from threadnote.pure.live import machine as m
from threadnote.pure.live.faults import fault_from_output, fault_of, may_be_from_another_test
from threadnote.pure.live.inputs import ANYTHING
from threadnote.pure.live.results import Discovery, Result, inputs_for
from threadnote.pure.live.suite import Fault, Suite, keeps_collection
from threadnote.pure.live.tree import SETTINGS, is_outside, touched

DEFAULT_TIMEOUT = 30.0

_SHORTEST_TIMEOUT = 10.0
_COLLECTION_SECONDS = 300.0
_SCOUTING_SECONDS = (0.1, 3.0)
_SCOUTING_SHARE = 0.2
_LEEWAY_SECONDS = 0.2
# Results are taken in batches, or we would be as busy as the tests.
_GATHERING_SECONDS = 0.03
_SIGNALLED = 128
_ERROR = re.compile(r"error:", re.IGNORECASE)

WorkerMessage = dict[str, Any]


class RunDriver:
    """Drives one run, and turns the workers' output into messages for the state machine.

    `tell` delivers a message and returns the effects that it caused.
    """

    def __init__(
        self,
        time: Time,
        root: Path,
        workers: Workers,
        suite: Suite,
        generation: int,
        timeout: float | None,
        tell: Callable[[m.Message], Awaitable[Sequence[m.Effect]]],
    ) -> None:
        self._time = time
        self._root = root
        self._workers = workers
        self._suite = suite
        self._generation = generation
        self._timeout = timeout
        self._tell = tell
        self._inputs: list[tuple[str, ...]] = []
        self._current: str | None = None
        self._deadline = inf
        self._ending: WorkerMessage | None = None

    async def _scout(self, first: Sequence[str], spare_seconds: float) -> None:
        """Run the tests likeliest to fail in a scout. Errors are left for the main session."""
        cases = self._suite.cases
        least, most = _SCOUTING_SECONDS
        all_due = sum(case.seconds for case in cases.values() if case.affected)
        seconds = min(most, max(least, all_due * _SCOUTING_SHARE, spare_seconds))
        # A test that hung or ended its process has no duration.
        quick = [each for each in first if 0 < cases[each].seconds < most]
        # Only a worker that has collected a test knows the secret in its id.
        quick = [each for each in quick if "[REDACTED:" not in each]
        failing = [each for each in quick if cases[each].outcome == "failed"]
        try:
            scouts = self._worker("scout", first=quick, failing=failing, seconds=seconds)
            async with scouts as (worker, batch):
                while batch:
                    await self._take_from_scout(batch)
                    batch = []
                    with move_on_after(self._time, 2 * most):
                        batch = await worker.receive()
        except OSError:
            return
        # The next save may follow this run's verdict at once, and should find a scout waiting.
        await self._workers.prepare("scout", self._suite.tree, self._suite.libraries)

    async def _take_from_scout(self, batch: list[WorkerMessage]) -> None:
        for said in batch:
            if said["kind"] == "wrote":
                await self._tell(m.Wrote(frozenset({said["path"]})))
            elif said["kind"] == "result" and said["outcome"] == "failed":
                await self._tell(m.Scouted(self._generation, self._result(said)))

    async def session(self, first: Sequence[str]) -> tuple[Fault, ...]:
        """Scout `first`, then collect and run. Returns the errors not caused by a single test."""
        workers = self._workers
        # A collection that touches nothing can go on while the scout runs tests.
        overlaps, workers.can_wait = workers.can_wait, False
        ahead = workers.tree_of("collected")
        reloads = ahead is not None and keeps_collection(self._suite, ahead)
        if first and not overlaps:
            await self._scout(first, 0)
        async with AsyncExitStack() as stack:
            async with trio.open_nursery() as nursery:
                if first and overlaps:
                    nursery.start_soon(self._scout, first, 0 if reloads else workers.collecting)
                    await trio.lowlevel.checkpoint()
                try:
                    hired = self._worker("collected" if reloads else "fresh")
                    worker, batch = await stack.enter_async_context(hired)
                except OSError as error:
                    reason = error.strerror or error
                    return (Fault(message=f"Could not start {workers.python}: {reason}."),)
                if outdated := workers.take_waiting("collected"):
                    await outdated.close()
            return await self._follow(worker, batch)

    async def _follow(self, worker: Worker, batch: list[WorkerMessage]) -> tuple[Fault, ...]:
        self._deadline = self._time.monotonic() + _COLLECTION_SECONDS
        while batch:
            await self._take(worker, batch)
            # Allow a moment past the deadline: if this process was the slow one, the worker's next
            # message is already waiting.
            left = max(self._deadline - self._time.monotonic(), _LEEWAY_SECONDS)
            with move_on_after(self._time, left) as waiting:
                batch = await worker.receive()
            if waiting.cancelled_caught:
                await worker.ask_where()
                return await self._cut_short(worker, self._hang())
        return await self._conclude(worker)

    @asynccontextmanager
    async def _worker(
        self, role: Role, **job: Any
    ) -> AsyncIterator[tuple[Worker, list[WorkerMessage]]]:
        """Yield a worker that has been sent its job, and its first messages.

        A worker that was started in advance is replaced if it turns out to be out of date.
        """
        tree = self._suite.tree
        while True:
            worker, was_ahead = await self._workers.take(role, tree), role == "collected"
            role = "fresh" if was_ahead else role
            try:
                changed = touched(worker.tree, tree)
                if any(path in SETTINGS or is_outside(path) for path in changed):
                    continue
                sides = worker.tree.files, tree.files
                digests = {p: [it[p].digest for it in sides if p in it] for p in changed}
                await worker.send(changed=sorted(changed), digests=digests, **job)
                batch = await self._first_words(worker)
                if not (changed or was_ahead) or any(it["kind"] == "accepted" for it in batch):
                    yield worker, batch
                    return
            finally:
                with trio.CancelScope(shield=True):
                    await self._close(worker)

    async def _close(self, worker: Worker) -> None:
        await worker.end()
        # A cancelled session's last writes, in its teardown say, are not edits either.
        await self._tell(m.Wrote(frozenset(worker.written)))
        await worker.close()

    async def _first_words(self, worker: Worker) -> list[WorkerMessage]:
        heard: list[WorkerMessage] = []
        with move_on_after(self._time, _COLLECTION_SECONDS):
            while all(said["kind"] == "wrote" for said in heard):
                if not (batch := await worker.receive()):
                    break
                heard += batch
        return heard

    async def _take(self, worker: Worker, batch: list[WorkerMessage]) -> None:
        results = []
        for said in batch:
            match said["kind"]:
                case "wrote":
                    await self._tell(m.Wrote(frozenset({said["path"]})))
                case "collected":
                    await self._choose(worker, said)
                case "started":
                    self._current = said["id"]
                    self._deadline = self._time.monotonic() + self._limit()
                case "result":
                    self._current = None
                    self._deadline = self._time.monotonic() + _COLLECTION_SECONDS
                    results.append(self._result(said))
                case "done" | "no_pytest":
                    self._ending = said
        if results:
            await self._tell(m.Reported(self._generation, tuple(results)))
            if self._ending is None:
                await trio.sleep(_GATHERING_SECONDS)

    async def _choose(self, worker: Worker, said: WorkerMessage) -> None:
        self._workers.can_wait, self._workers.collecting = said["can_wait"], said["seconds"]
        discovery = Discovery(
            tests=dict(said["tests"]),
            inputs=self._inputs_of(said),
            errors=tuple(map(fault_of, said["errors"])),
            libraries=tuple(said["libraries"]),
        )
        effects = await self._tell(m.Collected(self._generation, discovery))
        orders = next((each for each in effects if isinstance(each, m.Execute)), m.Execute(()))
        await worker.send(run=orders.node_ids, reserve=orders.reserve, expected=orders.expected)

    def _result(self, said: WorkerMessage) -> Result:
        fault = fault_of(said["failure"]) if said["failure"] else None
        inputs = self._inputs_of(said) if "inputs" in said else frozenset()
        return Result(
            id=said["id"],
            outcome=said["outcome"],
            seconds=said["seconds"],
            fault=fault,
            inputs=inputs | {ANYTHING} if fault and may_be_from_another_test(fault) else inputs,
            leaves_state=said.get("left") is not None,
            left=said.get("left") or "",
            closes=tuple(said.get("closes", ())),
            teardown_failed=said.get("teardown_failed", False),
        )

    def _inputs_of(self, said: WorkerMessage) -> frozenset[str]:
        tree = self._suite.tree
        self._inputs += [inputs_for(k, path, line, tree) for k, path, line in said["new_inputs"]]
        return frozenset(each for number in said["inputs"] for each in self._inputs[number])

    def _limit(self) -> float:
        """Return the current test's timeout, which is shorter for a test known to be quick."""
        if self._timeout is not None:
            return self._timeout
        case = self._suite.cases.get(self._current or "")
        if case is None or case.outcome != "passed":
            return max(DEFAULT_TIMEOUT, 3 * case.seconds) if case else DEFAULT_TIMEOUT
        return max(_SHORTEST_TIMEOUT, 10 * case.seconds)

    def _hang(self) -> str:
        if self._current is None:
            return f"pytest was stopped after {_COLLECTION_SECONDS:g} s outside any test."
        return f"Timed out after {self._limit():.3g} s. If it needs longer, raise the timeout."

    async def _conclude(self, worker: Worker) -> tuple[Fault, ...]:
        ending = self._ending
        if ending is not None and ending["kind"] == "no_pytest":
            advice = "Install it there, or name the project's interpreter with --python."
            return (Fault(message=f"{self._workers.python} has no pytest. {advice}"),)
        if ending is not None and ending["finished"]:
            return ()
        if ending is not None and ending["errors"] and self._current is None:
            return tuple(map(fault_of, ending["errors"]))
        status = await worker.status() if ending is None else ending["status"]
        how = f"signal {status - _SIGNALLED}" if status > _SIGNALLED else f"status {status}"
        if self._current is not None:
            return await self._cut_short(worker, f"It ended pytest's process, with {how}.")
        lines = [line.strip() for line in worker.log_tail().splitlines()]
        said = next((line for line in reversed(lines) if _ERROR.search(line)), "")
        return await self._cut_short(worker, f"pytest stopped with {how}. {said}".strip())

    async def _cut_short(self, worker: Worker, message: str) -> tuple[Fault, ...]:
        fault = fault_from_output(message, worker.log_tail(), str(self._root))
        if self._current is None:
            return (fault,)
        # The test's recorded inputs were lost with the process, so any edit should rerun it.
        result = Result(
            id=self._current, outcome="failed", fault=fault, inputs=frozenset({ANYTHING})
        )
        await self._tell(m.Reported(self._generation, (result,)))
        return ()
