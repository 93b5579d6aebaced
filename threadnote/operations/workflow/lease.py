"""Being a run's only owner: fenced writes, and keeping the lease while nodes run."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, TypeVar

import trio
from attrs import evolve, frozen

from threadnote.effects.store.records import Records
from threadnote.effects.time import move_on_after
from threadnote.operations.workflow import ledger
from threadnote.operations.workflow.host import Host
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.workflow.problems import LeaseLost, RunEnded, RunNotFound
from threadnote.pure.workflow.run import Run, fenced_out
from threadnote.pure.workflow.secrecy import Secrets

T = TypeVar("T")

OUSTED = (LeaseLost, RunEnded, RunNotFound)

_SECONDS_BETWEEN_LOOKS = 1.0


@frozen
class Owner:
    host: Host
    run: Run
    lease_seconds: float
    secrets: Secrets

    async def write(self, work: Callable[[Records], None]) -> Outcome[None, Problem]:
        """Run `work`, unless the run has been taken from us."""

        def fenced(records: Records) -> Outcome[None, Problem]:
            running = ledger.is_running_under(records, self.run.id, self.run.lease.token)
            if not running and isinstance(ours := self._still_ours(records), Failure):
                return ours
            work(records)
            return Success(None)

        return await self.host.write(fenced)

    def _still_ours(self, records: Records) -> Outcome[Run, Problem]:
        run = ledger.find(records, self.run.id)
        if isinstance(run, Success) and (why := fenced_out(run.unwrap(), self.run.lease.token)):
            return Failure(why)
        return run

    async def keeping_lease(
        self, work: Callable[[], Awaitable[Outcome[T, Problem]]]
    ) -> Outcome[T, Problem]:
        """Run `work`, cancelling it if the run is cancelled or taken over."""
        outcomes: list[Outcome[T, Problem]] = []

        async def watch() -> None:
            outcomes.append(Failure(await self._until_ousted()))
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            outcomes.append(await work())
            nursery.cancel_scope.cancel()
        return outcomes[-1]

    async def _until_ousted(self) -> Problem:
        length = timedelta(seconds=self.lease_seconds)
        while True:
            with move_on_after(self.host.time, min(_SECONDS_BETWEEN_LOOKS, self.lease_seconds / 4)):
                await self.host.owned[self.run.id].wait()
            self.host.owned[self.run.id] = trio.Event()
            seen: Outcome[Any, Problem] = await self.host.read(self._still_ours)
            now = self.host.time.now()
            if isinstance(seen, Success) and seen.unwrap().lease.until - now < length * 0.75:
                seen = await self.write(self._renew)
            # A store that is down for now is no reason to stop: the next commit is fenced anyway.
            if isinstance(seen, Failure) and isinstance(seen.failure(), OUSTED):
                return seen.failure()

    def _renew(self, records: Records) -> None:
        run = ledger.find(records, self.run.id).unwrap()
        until = self.host.time.now() + timedelta(seconds=self.lease_seconds)
        ledger.save(records, evolve(run, lease=evolve(run.lease, until=until)))
