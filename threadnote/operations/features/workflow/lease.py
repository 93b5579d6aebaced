"""Being a run's only owner: fenced writes, and keeping the lease while nodes run."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, TypeAlias, TypeVar

import trio
from attrs import evolve, frozen

from threadnote.effects.store.records import Records
from threadnote.effects.store.service import StoreProblem
from threadnote.effects.time import move_on_after
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.host import Host
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.workflow.problems import OwnershipLost
from threadnote.pure.workflow.run import Run, fenced_out
from threadnote.pure.workflow.secrecy import Secrets

T = TypeVar("T")
E = TypeVar("E")

_Written: TypeAlias = Outcome[None, OwnershipLost]

_SECONDS_BETWEEN_LOOKS = 1.0


@frozen
class Owner:
    host: Host
    run: Run
    lease_seconds: float
    secrets: Secrets

    async def write(
        self, work: Callable[[Records], None]
    ) -> Outcome[None, OwnershipLost | StoreProblem]:
        """Run `work`, unless the run has been taken from us."""

        def fenced(records: Records) -> _Written:
            is_ours = ledger.is_running_under(records, self.run.id, self.run.lease.token)
            if not is_ours and isinstance(lost := self._still_ours(records), Failure):
                return lost
            work(records)
            return Success(None)

        return await self.host.write(fenced)

    @fallible
    def _still_ours(self, ok: Ok[OwnershipLost], records: Records) -> Run:
        run = ok(ledger.find(records, self.run.id))
        return ok.fail(why) if (why := fenced_out(run, self.run.lease.token)) else run

    async def keeping_lease(
        self, work: Callable[[], Awaitable[Outcome[T, E]]]
    ) -> Outcome[T, E | OwnershipLost]:
        """Run `work`, cancelling it if the run is cancelled or taken over."""
        outcomes: list[Outcome[T, E | OwnershipLost]] = []

        async def watch() -> None:
            outcomes.append(Failure(await self._until_lost()))
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            outcomes.append(await work())
            nursery.cancel_scope.cancel()
        return outcomes[-1]

    async def _until_lost(self) -> OwnershipLost:
        length = timedelta(seconds=self.lease_seconds)
        while True:
            with move_on_after(self.host.time, min(_SECONDS_BETWEEN_LOOKS, self.lease_seconds / 4)):
                await self.host.owned[self.run.id].wait()
            self.host.owned[self.run.id] = trio.Event()
            seen: Outcome[Any, OwnershipLost | StoreProblem] = await self.host.read(
                self._still_ours
            )
            now = self.host.time.now()
            if isinstance(seen, Success) and seen.unwrap().lease.until - now < length * 0.75:
                seen = await self.write(self._renew)
            # A store that is down for now is no reason to stop: the next commit is fenced anyway.
            if isinstance(seen, Failure) and isinstance(why := seen.failure(), OwnershipLost):
                return why

    def _renew(self, records: Records) -> None:
        run = ledger.find(records, self.run.id).unwrap()
        until = self.host.time.now() + timedelta(seconds=self.lease_seconds)
        ledger.save(records, evolve(run, lease=evolve(run.lease, until=until)))
