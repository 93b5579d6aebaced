"""A worker: runs whatever is queued for its graphs, and takes over from owners that have died.

Workers do not talk to one another. Each looks at the queue and reserves what it has room for,
so that few choose the same run. The claim, which is one transaction, decides between any that do.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import merge

import trio
from attrs import evolve

from threadnote.effects.store.records import Records
from threadnote.effects.store.service import StoreBusy
from threadnote.effects.time import move_on_after
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.host import is_outage
from threadnote.operations.features.workflow.runner import Runner, RunProblem, check_secrets
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Success, invalid
from threadnote.pure.workflow.graph import Plugin
from threadnote.pure.workflow.problems import OwnershipLost, RunBusy
from threadnote.pure.workflow.run import Run, is_abandoned
from threadnote.pure.workflow.secrecy import Secrets
from threadnote.pure.workflow.snapshot import Snapshot

Report = Callable[[Snapshot], None]

_SECONDS_BETWEEN_LOOKS = 0.5
_LOOKAHEAD = 64


@fallible
async def work(
    ok: Ok[RunProblem],
    runners: Sequence[Runner],
    secrets: Secrets,
    *,
    concurrency: int,
    until_idle: bool,
    report: Report = lambda _: None,
) -> dict[str, int]:
    """Work until cancelled, or until idle: no run that we could take is queued or running.

    Returns how many runs were left in each status. `report` is called as each run is released.
    """
    for runner in runners:
        ok(runner.graph.check())
    ok(check_secrets(secrets))
    if concurrency < 1:
        return ok(invalid("concurrency", "must be at least 1"))
    worker = _Worker(runners, secrets, report)
    async with trio.open_nursery() as nursery:
        while worker.problem is None:
            worker.freed = trio.Event()
            seen = await worker.host.read(worker.look)
            if isinstance(seen, Failure):
                worker.note(seen.failure())
            elif until_idle and not seen.unwrap() and not worker.busy:
                break
            for run in await worker.choose(seen.value_or([]), concurrency - len(worker.busy)):
                worker.busy.add(run.id)
                nursery.start_soon(worker.take, run)
            with move_on_after(worker.host.time, _SECONDS_BETWEEN_LOOKS):
                await worker.freed.wait()
        nursery.cancel_scope.cancel()
    return dict(worker.tally) if worker.problem is None else ok.fail(worker.problem)


class _Worker:
    def __init__(self, runners: Sequence[Runner], secrets: Secrets, report: Report) -> None:
        self.host = runners[0].host
        self.busy: set[str] = set()
        self.freed = trio.Event()
        self.tally: Counter[str] = Counter()
        self.problem: RunProblem | None = None
        self._runners = {runner.graph.name: runner for runner in runners}
        self._secrets = secrets
        self._report = report
        self._resting: set[str] = set()

    def look(self, records: Records) -> Success[list[Run]]:
        """The oldest runs that need no secret we lack."""
        queues = [ledger.waiting(records, graph) for graph in self._runners]
        runs = merge(*queues, key=lambda run: run.created_at)
        ours = (run for run in runs if self._secrets.keys() >= set(run.secrets))
        return Success(list(self._up_to_enough(ours)))

    def _up_to_enough(self, runs: Iterable[Run]) -> Iterator[Run]:
        # Running runs are never counted, so that no number of them can hide a queued one.
        queued = 0
        for run in runs:
            yield run
            queued += run.status == "queued"
            if queued == _LOOKAHEAD:
                return

    async def choose(self, seen: Iterable[Run], room: int) -> list[Run]:
        """Choose up to `room` runs: first abandoned ones, which have waited longest, then queued.

        The queued ones are reserved in the store.
        """
        runs = [run for run in seen if self._may_try(run)]
        chosen = [run for run in runs if run.status != "queued"][:room]
        queued = {ledger.queue_key(run): run for run in runs if run.status == "queued"}
        if not queued or len(chosen) == room:
            return chosen
        keys = await self.host.reserve(ledger.QUEUE.name, list(queued), room - len(chosen))
        if isinstance(keys, Failure):
            self.note(keys.failure())
            return chosen
        return chosen + [queued[key] for key in keys.unwrap()]

    def _may_try(self, run: Run) -> bool:
        if run.id in self.busy or run.id in self._resting:
            return False
        # Whether an owner on this machine is alive is learned only by trying its lock.
        return run.status == "queued" or is_abandoned(
            run, self.host.lock_place, self.host.time.now()
        )

    async def take(self, run: Run) -> None:
        secrets = {name: self._secrets[name] for name in run.secrets}
        ends: list[Snapshot] = []
        runner = evolve(self._runners[run.graph], plugins=(Plugin("worker", on_end=ends.append),))
        outcome = await runner.take_from_queue(run.id, secrets)
        if ends:
            self.tally[ends[0].status] += 1
            self._report(ends[0])
        elif isinstance(outcome, Failure):
            self.note(outcome.failure())
            self._resting.add(run.id)
        self.busy.remove(run.id)
        self.freed.set()
        if run.id in self._resting:
            with move_on_after(self.host.time, _SECONDS_BETWEEN_LOOKS):
                await trio.sleep_forever()
            self._resting.discard(run.id)

    def note(self, problem: RunProblem) -> None:
        """Record a problem that must stop the worker. Lost races and store outages are ignored."""
        if not (is_outage(problem) or isinstance(problem, OwnershipLost | RunBusy | StoreBusy)):
            self.problem = problem
