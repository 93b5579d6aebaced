"""The executables' log: which operation ran, for how long, and how it ended.

A line is made only of names from our own code and of numbers, so no note or query can reach it.
Each day has a file, to which any number of processes append; files are never renamed while in use.
"""

import os
from collections.abc import Awaitable
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Protocol, TypeVar

import trio

from threadnote.effects import disk
from threadnote.effects.time import Time
from threadnote.pure.outcome import Failure

__all__ = ["DailyLog", "Log", "NoLog"]

T = TypeVar("T")

FOLDER = "logs"
FILES = "threadnote-????-??-??.log"
DAYS_KEPT = 7


class Log(Protocol):
    def around(self, operation: str, work: Awaitable[T]) -> Awaitable[T]:
        """Await `work` and record how it went. Errors in writing the log are ignored."""


class NoLog:
    """A log that writes nothing. It is the default for the library."""

    def around(self, operation: str, work: Awaitable[T]) -> Awaitable[T]:
        return work


class DailyLog:
    """A log with one file per day under `home`. It writes nothing until the home exists."""

    def __init__(self, home: Path, time: Time) -> None:
        self._folder = home / FOLDER
        self._time = time
        self._today: tuple[date, str] | None = None

    async def around(self, operation: str, work: Awaitable[T]) -> T:
        started = self._time.monotonic()
        try:
            result = await work
            ending = f"failed:{result.failure().code}" if isinstance(result, Failure) else "ok"
            return result
        except BaseException as error:
            stopped = isinstance(error, trio.Cancelled | KeyboardInterrupt | SystemExit)
            # The exception's message is left out, since it may quote a note.
            ending = "cancelled" if stopped else f"bug:{type(error).__name__}"
            raise
        finally:
            with suppress(OSError):
                self._append(
                    f"{operation} {(self._time.monotonic() - started) * 1e3:.1f}ms {ending}"
                )

    def _append(self, entry: str) -> None:
        # Not in a thread: an unsynced append takes less time than the thread switch.
        now = self._time.now()
        today, self._today = self._today, None
        if today is None or today[0] != now.date():
            today = now.date(), self._begin(now.date())
        descriptor = os.open(today[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT, disk.PRIVATE_FILE)
        try:
            os.write(descriptor, f"{now.isoformat()[:19]}Z pid={os.getpid()} {entry}\n".encode())
        finally:
            os.close(descriptor)
        self._today = today

    def _begin(self, day: date) -> str:
        """Create the log folder, delete expired files, and return the path of the day's file."""
        self._folder.mkdir(disk.PRIVATE_FOLDER, exist_ok=True)
        oldest = _file_name(day - timedelta(DAYS_KEPT - 1))
        for path in self._folder.glob(FILES):
            if path.name < oldest:
                path.unlink(missing_ok=True)
        return str(self._folder / _file_name(day))


def _file_name(day: date) -> str:
    return f"threadnote-{day.isoformat()}.log"
