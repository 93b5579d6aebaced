"""Mutual exclusion between processes, threads and tasks.

The lock is the operating system's, taken on an open file, so it ends with its holder and there is
never a stale one to break. The file itself means nothing and is never removed: a waiter that had
opened it would lock a file that newcomers could no longer see.
"""

import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Protocol, TypeVar

import trio
from attrs import frozen

from threadnote.effects import disk
from threadnote.effects.file_problems import FileProblem, file_problem
from threadnote.effects.time import Time, move_on_after, repeat
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem
from threadnote.pure.schedule import Schedule, exponential

__all__ = ["FileLock", "LiveFileLock", "LockTimedOut"]

T = TypeVar("T")
E = TypeVar("E")

DEFAULT_TIMEOUT = 30.0


@frozen
class LockTimedOut(Problem):
    """Somebody else held the lock for the whole wait. The work was not started."""

    code = "lock_timed_out"
    blame = Blame.CONFLICT

    path: Path
    seconds: float

    @property
    def message(self) -> str:
        return (
            f"{self.path} was still locked after {self.seconds:g} s. "
            "Try again when the program that holds it has finished, or stop that program."
        )


class FileLock(Protocol):
    async def holding(
        self,
        path: Path,
        work: Callable[[], Awaitable[Outcome[T, E]]],
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Outcome[T, E | LockTimedOut | FileProblem]:
        """Run `work` while holding the lock at `path`, and release it however `work` ends.

        `timeout` bounds only the wait, which is cancellable; 0 tries once. The lock is not
        re-entrant. Its file and folder are made, private, where they are missing.
        """


def lock_schedule(timeout: float) -> Schedule:
    """The schedule for polling a lock. We poll because a blocking wait cannot be cancelled."""
    return exponential(0.001, longest=0.05, total=timeout, jitter=0.5)


class LiveFileLock:
    """An operating-system file lock, acquired by polling on `time`.

    Other processes hold locks in real time, so `time` is usually the live clock. Pass a fake clock
    as `deadlines`: a wait then also ends when that clock passes the timeout.
    """

    def __init__(self, time: Time, *, deadlines: Time | None = None) -> None:
        self._time = time
        self._deadlines = deadlines

    async def holding(
        self,
        path: Path,
        work: Callable[[], Awaitable[Outcome[T, E]]],
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Outcome[T, E | LockTimedOut | FileProblem]:
        # Each holder opens the file anew, which is what keeps tasks of one process apart.
        try:
            descriptor = _open(path)
        except (OSError, ValueError) as error:
            return Failure(file_problem(path, error))

        async def take() -> bool:
            await trio.lowlevel.checkpoint()
            return _try_lock(descriptor)

        try:
            try:
                taken = await take() or await self._wait(take, timeout)
            except OSError as error:
                return Failure(file_problem(path, error))
            return await work() if taken else Failure(LockTimedOut(path, timeout))
        finally:
            _close(descriptor)

    async def _wait(self, take: Callable[[], Awaitable[bool]], timeout: float) -> bool:
        clock = self._deadlines
        with nullcontext() if clock is None else move_on_after(clock, timeout):
            return await repeat(self._time, lock_schedule(timeout), take, bool)
        return False


_open_descriptors: set[int] = set()


def _open(path: Path) -> int:
    disk.make_folder(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, disk.PRIVATE_FILE)
    _open_descriptors.add(descriptor)
    return descriptor


def _close(descriptor: int) -> None:
    if descriptor in _open_descriptors:
        _open_descriptors.remove(descriptor)
        with suppress(OSError):
            _unlock(descriptor)
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _disown_after_fork() -> None:
        # A forked child shares its parent's locks, and would keep them after the parent died.
        while _open_descriptors:
            os.close(_open_descriptors.pop())

    os.register_at_fork(after_in_child=_disown_after_fork)
