"""The services that runs need: a client's, or else a set that keeps them in memory."""

# Otherwise each call would evaluate the annotations of the functions that it defines.
from __future__ import annotations

import platform
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import trio
from attrs import field, frozen

from threadnote.effects.concurrency import retry
from threadnote.effects.env import Env
from threadnote.effects.file_lock import LockTimedOut
from threadnote.effects.files import FileProblem
from threadnote.effects.ids import Ids, LiveIds
from threadnote.effects.needs import HasSettings
from threadnote.effects.store.records import Records
from threadnote.effects.store.service import Store, StoreProblem, StoreUnavailable
from threadnote.effects.store.transient import TransientRecords
from threadnote.effects.time import LiveTime, Time
from threadnote.pure.outcome import Blame, Failure, Outcome, Success, flattened
from threadnote.pure.schedule import exponential
from threadnote.pure.workflow.problems import RunBusy
from threadnote.pure.workflow.run import Lease

T = TypeVar("T")
E = TypeVar("E")

DEFAULT_LEASE = 30.0

_RETRIES = exponential(0.05, longest=2.0, attempts=6, jitter=0.5)


@frozen
class Host:
    """The store, clock and locks that runs use.

    `owned` has an event for each run that we are running, which wakes its lease check.
    """

    store: Store | TransientRecords
    time: Time
    ids: Ids
    env: Env | None = None
    owned: dict[str, trio.Event] = field(factory=dict)

    async def read(self, work: Callable[[Records], Outcome[T, E]]) -> Outcome[T, E | StoreProblem]:
        if isinstance(store := self.store, TransientRecords):
            return await self.write(work)

        async def attempt() -> Outcome[T, E | StoreProblem]:
            return flattened(await store.read(lambda tx: work(tx.records)))

        return await self._with_retries(attempt)

    async def write(self, work: Callable[[Records], Outcome[T, E]]) -> Outcome[T, E | StoreProblem]:
        """Run `work` in a write transaction, retrying while the store is unavailable.

        A write whose connection dropped may have committed, so `work` must be safe to repeat.
        """
        if isinstance(store := self.store, TransientRecords):
            await trio.lowlevel.checkpoint_if_cancelled()
            return store.transact(work)
        return await self._with_retries(lambda: store.write(lambda tx: work(tx.records)))

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        if isinstance(store := self.store, TransientRecords):
            return Success(keys[:most])
        return await store.reserve(collection, keys, most)

    async def _with_retries(self, attempt: Callable[[], Awaitable[Outcome[T, E]]]) -> Outcome[T, E]:
        return await retry(self.time, _RETRIES, attempt, when=is_outage)

    def lease(self, seconds: float = 0.0, *, locked: bool = False) -> Lease:
        until = self.time.now() + timedelta(seconds=seconds)
        return Lease(self.ids.hex(16), until, self.lock_place if locked else None)

    @property
    def lock_place(self) -> str:
        """A name that is shared by exactly those processes that see one another's file locks."""
        return f"{platform.node()}:{self.env.settings.home}" if self.env else "memory"

    async def locking(
        self, run_id: str, work: Callable[[bool], Awaitable[Outcome[T, E]]], *, wait: float
    ) -> Outcome[T, E | RunBusy | FileProblem]:
        """Run `work`, telling it whether it holds this machine's lock on the run."""
        if run_id in self.owned:
            return Failure(RunBusy(run_id))

        async def locked() -> Success[Outcome[T, E]]:
            return Success(await work(True))

        self.owned[run_id] = trio.Event()
        try:
            if self.env is None:
                return await work(True)
            held = await self.env.file_lock.holding(
                _lock_path(self.env, run_id), locked, timeout=wait
            )
            if isinstance(held, Success):
                return held.unwrap()
            why = held.failure()
            return await work(False) if isinstance(why, LockTimedOut) else Failure(why)
        finally:
            del self.owned[run_id]

    async def drop_lock(self, run_id: str) -> None:
        """Delete an ended run's lock file. A failure leaves only an empty file, so is ignored."""
        if self.env is not None:
            await self.env.files.remove(_lock_path(self.env, run_id))


def is_outage(problem: object) -> bool:
    """Whether the store is down for now. A refusal of access has the same type, but will last."""
    return isinstance(problem, StoreUnavailable) and problem.blame is not Blame.REQUEST


def _lock_path(env: HasSettings, run_id: str) -> Path:
    return env.settings.home / "locks" / f"run-{sha256(run_id.encode()).hexdigest()[:24]}.lock"


def host_of(env: Env) -> Host:
    return env.shared(Host, lambda: Host(env.store, env.time, env.ids, env))


def transient_host(time: Time | None) -> Host:
    return Host(TransientRecords(), LiveTime() if time is None else time, LiveIds())
