"""Fakes for the small services: ids, repositories, the console and file locks."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from hashlib import shake_128
from itertools import count
from pathlib import Path
from typing import TypeVar

import trio
from attrs import define, field

from threadnote.effects.file_lock import DEFAULT_TIMEOUT, LockTimedOut, lock_schedule
from threadnote.effects.time import Time, repeat
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Failure, Outcome
from threadnote.testing.time import FakeTime

__all__ = ["FakeConsole", "FakeFileLock", "FakeIds", "FakeProgress", "FakeRepositories"]


class FakeIds:
    """Random-looking ids that are the same on every run with the same `seed`."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._calls = count()

    def hex(self, n: int) -> str:
        return shake_128(f"{self._seed}:{next(self._calls)}".encode()).hexdigest(n)[:n]


class FakeRepositories:
    """Finds repositories that exist only in a test."""

    def __init__(self, *repositories: Repository) -> None:
        self._by_root = {repository.root: repository for repository in repositories}

    def add(self, root: Path, *, remote: str | None = None) -> Repository:
        """Put an ordinary repository at `root`."""
        repository = Repository(root=root, common_dir=root / ".git", name=root.name, remote=remote)
        self._by_root[root] = repository
        return repository

    def find(self, cwd: Path) -> Repository | None:
        return next((self._by_root[at] for at in (cwd, *cwd.parents) if at in self._by_root), None)


@define
class FakeProgress:
    """A progress bar that records how far it got."""

    label: str
    total: int | None
    unit: str
    done: int = 0
    closed: bool = False

    def advance(self, n: int = 1) -> None:
        self.done += n


@define
class FakeConsole:
    """Records the messages and progress bars that it was asked to show."""

    messages: list[str] = field(factory=list)
    progresses: list[FakeProgress] = field(factory=list)

    def say(self, text: str) -> None:
        self.messages.append(text)

    @contextmanager
    def progress(
        self, label: str, total: int | None = None, unit: str = "items"
    ) -> Iterator[FakeProgress]:
        progress = FakeProgress(label, total, unit)
        self.progresses.append(progress)
        try:
            yield progress
        finally:
            progress.closed = True


T = TypeVar("T")
E = TypeVar("E")


class FakeFileLock:
    """A lock between tasks that touches no file. Add a path to `held` to play another process.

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
