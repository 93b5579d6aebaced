"""Locks that touch no file."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import trio

from threadnote.effects.file_lock import DEFAULT_TIMEOUT, LockTimedOut, lock_schedule
from threadnote.effects.time import Time, repeat
from threadnote.pure.outcome import Failure, Outcome
from threadnote.testing.time import FakeTime

__all__ = ["FakeFileLock"]

T = TypeVar("T")
E = TypeVar("E")


class FakeFileLock:
    """Excludes the tasks that share it. Add a path to `held` to play another process.

    Give it the clock that its holders sleep on, or their sleeps do not count towards a timeout.
    """

    def __init__(self, time: Time | None = None) -> None:
        self._time = FakeTime() if time is None else time
        self.held: set[Path] = set()

    async def holding(
        self,
        path: Path,
        work: Callable[[], Awaitable[Outcome[T, E]]],
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Outcome[T, E | LockTimedOut]:
        async def is_free() -> bool:
            await trio.lowlevel.checkpoint()
            return path not in self.held

        if not await repeat(self._time, lock_schedule(timeout), is_free, bool):
            return Failure(LockTimedOut(path, timeout))
        self.held.add(path)
        try:
            return await work()
        finally:
            self.held.discard(path)
