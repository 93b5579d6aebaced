"""The live store: one SQLite file in WAL mode, with one writer and a pool of readers."""

# Otherwise each call would evaluate the annotations of the functions that it defines.
from __future__ import annotations

import sqlite3
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import TypeVar

import trio

from threadnote.effects.file_lock import FileLock
from threadnote.effects.store import sqlite_care, sqlite_file
from threadnote.effects.store.index import IndexCache
from threadnote.effects.store.migrations import MIGRATIONS, Migration
from threadnote.effects.store.service import (
    QuickRead,
    StoreBusy,
    StoreDamaged,
    StoreProblem,
    StoreReport,
    StoreTooNew,
    StoreUnavailable,
    Transaction,
)
from threadnote.effects.store.sqlite_file import Connection
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success

T = TypeVar("T")
E = TypeVar("E")

FILE_NAME = "threadnote.db"

_READERS = 8
_BRIEF_SECONDS = 0.01
_STEPS_BETWEEN_CANCEL_CHECKS = 200_000


class SqliteStore:
    """A Store in one SQLite file.

    It opens on first use, so that a command which needs no store creates none.
    """

    def __init__(
        self,
        path: Path,
        file_lock: FileLock,
        *,
        patience: float = 60.0,
        migrations: Sequence[Migration] = MIGRATIONS,
    ) -> None:
        self.path = path
        self._file_lock = file_lock
        self._attempts = max(1, round(patience / sqlite_file.BUSY_SECONDS))
        self._migrations = migrations
        self._cache = IndexCache()
        self._idle: list[Connection] = []
        self._ready = self._last_was_brief = False
        self._readers = trio.CapacityLimiter(_READERS)
        self._writer = trio.CapacityLimiter(1)
        self._observer: Connection | None = None
        self._observing = trio.CapacityLimiter(1)

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        def run() -> Outcome[T, StoreProblem]:
            with self._connection() as connection, connection.transaction("BEGIN"):
                tx = Transaction(connection, self._cache)
                return self._too_new(connection) or Success(self._timed(work, tx))

        if isinstance(work, QuickRead) and self._ready and self._last_was_brief:
            await trio.lowlevel.checkpoint()
            if done := self._read_inline(work):
                return done
        return await self._when_open(run, self._readers)

    def _read_inline(self, work: QuickRead[T]) -> Success[T] | None:
        """Run a quick read on trio's own thread. Returns None if it must go to a worker thread.

        This saves a third of a recall's time. Other tasks lose little, since in a worker the read
        would hold the GIL for as long.
        """
        self._last_was_brief = False
        # Any error will recur in the worker thread, which retries, translates or raises it.
        with suppress(Exception), self._connection() as connection, connection.transaction("BEGIN"):
            tx = Transaction(connection, self._cache)
            if not self._too_new(connection) and work.applies(tx):
                return Success(self._timed(work, tx))
        return None

    def _timed(self, work: Callable[[Transaction], T], tx: Transaction) -> T:
        """Time a quick read: if it was slow, the next one goes to a worker thread."""
        began, result = perf_counter(), work(tx)
        if isinstance(work, QuickRead):
            self._last_was_brief = perf_counter() - began < _BRIEF_SECONDS
        return result

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        def run() -> Outcome[T, E | StoreProblem]:
            with self._connection() as connection, connection.transaction("BEGIN IMMEDIATE"):
                transaction = Transaction(connection, self._cache)
                outcome = self._too_new(connection) or work(transaction)
                if isinstance(outcome, Success):
                    transaction.notes.index_changes()
                    connection.raw.commit()
                return outcome

        return await self._when_open(run, self._writer)

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        return Success(keys[:most])

    async def revision(self) -> Outcome[Hashable, StoreProblem]:
        def run() -> Outcome[Hashable, StoreProblem]:
            # The pragma counts the commits of other connections, so this one does nothing else.
            self._observer = self._observer or Connection(self.path)
            if self._observer.is_frozen:
                return Success(object())
            return Success((self._observer, self._observer.pragma("data_version")))

        return await self._when_open(run, self._observing)

    async def purge(self) -> Outcome[None, StoreProblem]:
        # secure_delete zeroes a deleted row, but not the copies of it that page splits left
        # behind, nor those in the WAL. Rewriting the file and emptying the WAL does.
        def vacuum() -> Outcome[None, StoreProblem]:
            with self._connection() as connection:
                connection.run("VACUUM")
                return Success(None)

        def empty_wal() -> Outcome[None, StoreProblem]:
            with self._connection() as connection:
                busy = connection.pragma("wal_checkpoint(TRUNCATE)")
                return Failure(StoreBusy(str(self.path))) if busy else Success(None)

        vacuumed = await self._when_open(vacuum, self._writer)
        emptied = await self._when_open(empty_wal, self._writer)
        return vacuumed if isinstance(vacuumed, Failure) else emptied

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        def report(connection: Connection) -> StoreReport:
            size, faults = sqlite_care.size_of(connection), sqlite_care.faults_of(connection)
            return StoreReport(place=str(self.path), size=size, faults=faults)

        exists = await self._with_retries(lambda: Success(self.path.exists()), self._readers)
        return await self._using(report, self._readers) if exists.value_or(True) else Success(None)

    async def reindex(self) -> Outcome[None, StoreProblem]:
        return await self._using(sqlite_care.reindex, self._writer)

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        return await self._using(
            lambda connection: sqlite_care.copy(connection, path), self._readers
        )

    async def destroy(self) -> Outcome[None, StoreProblem]:
        def remove() -> Outcome[None, StoreProblem]:
            self.close()
            self._ready = False
            sqlite_care.remove(self.path)
            return Success(None)

        return await self._with_retries(remove, self._writer)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._observer:
            self._observer.close()
            self._observer = None

    async def _using(
        self, work: Callable[[Connection], T], limiter: trio.CapacityLimiter
    ) -> Outcome[T, StoreProblem]:
        def run() -> Outcome[T, StoreProblem]:
            with self._connection() as connection:
                return self._too_new(connection) or Success(work(connection))

        return await self._when_open(run, limiter)

    @fallible
    async def _when_open(
        self,
        ok: Ok[E | StoreProblem],
        run: Callable[[], Outcome[T, E]],
        limiter: trio.CapacityLimiter,
    ) -> T:
        if not self._ready:
            ok(await self._open())
            self._ready = True
        return ok(await self._with_retries(run, limiter))

    @fallible
    async def _open(self, ok: Ok[StoreProblem]) -> None:
        def is_current() -> Outcome[bool, StoreProblem]:
            if not self.path.exists():
                return Success(False)
            with self._connection() as connection:
                current = sqlite_file.version_of(connection) == len(self._migrations)
                return self._too_new(connection) or Success(current)

        def migrate() -> Outcome[None, StoreProblem]:
            sqlite_file.create(self.path)
            with closing(Connection(self.path)) as connection:
                sqlite_file.migrate(connection, self._migrations)
            return Success(None)

        if ok(await self._with_retries(is_current, self._readers)):
            return
        # Switching to WAL fails at once, without waiting, if another process is doing the same.
        migrated = await self._file_lock.holding(
            self.path.with_suffix(".lock"), lambda: self._with_retries(migrate, self._writer)
        )
        if isinstance(migrated, Failure):
            if isinstance(problem := migrated.failure(), StoreProblem):
                ok.fail(problem)
            ok.fail(StoreUnavailable(str(self.path), problem.message))

    async def _with_retries(
        self, run: Callable[[], Outcome[T, E]], limiter: trio.CapacityLimiter
    ) -> Outcome[T, E | StoreProblem]:
        """Run in a thread, again while the file is busy. SQLite does the waiting between tries."""
        for _ in range(self._attempts):
            outcome = await trio.to_thread.run_sync(self._guarded, run, limiter=limiter)
            if not (isinstance(outcome, Failure) and isinstance(outcome.failure(), StoreBusy)):
                break
        return outcome

    def _guarded(self, run: Callable[[], Outcome[T, E]]) -> Outcome[T, E | StoreProblem]:
        try:
            return run()
        except Exception as error:
            problem = self._problem_of(error)
            # SQLite reports a query that our progress handler stopped as an error of its own.
            trio.from_thread.check_cancelled()
            if problem:
                return Failure(problem)
            raise

    def _problem_of(self, error: Exception) -> StoreProblem | None:
        """Translate an error into a StoreProblem, checking the store for damage if need be.

        Returns None for a bug of ours.
        """
        from threadnote.effects.store.damage import GARBLED, damage_in

        place = str(self.path)
        if problem := sqlite_file.problem_of(place, error):
            return problem
        if not isinstance(error, (sqlite3.Error, *GARBLED)):
            return None
        # Until it is open, a missing table is only a migration that has yet to be made.
        if not self._ready or _cancelled():
            return None
        try:
            with self._connection() as connection, connection.transaction("BEGIN"):
                faults = sqlite_care.faults_of(connection)
                damage = faults[0] if faults else damage_in(Transaction(connection, IndexCache()))
        except (sqlite3.Error, UnicodeDecodeError) as further:
            return sqlite_file.problem_of(place, further)
        return StoreDamaged(place, damage) if damage else None

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = Connection(self.path)
            connection.raw.set_progress_handler(_cancelled, _STEPS_BETWEEN_CANCEL_CHECKS)
        try:
            yield connection
        finally:
            if connection.is_frozen:
                connection.close()
            else:
                self._idle.append(connection)

    def _too_new(self, connection: Connection) -> Failure[StoreTooNew] | None:
        """Return a failure if the file's format is newer than this release supports.

        Every transaction checks this, since a newer release may migrate the file while we run.
        """
        found, supported = connection.pragma("user_version"), len(self._migrations)
        return Failure(StoreTooNew(str(self.path), found, supported)) if found > supported else None


def _cancelled() -> bool:
    try:
        trio.from_thread.check_cancelled()
    except trio.Cancelled:
        # Not swallowed: the query stops, and `_guarded` raises the cancellation again.
        return True
    except RuntimeError:
        # Closing a connection may run statements, outside any worker thread.
        return False
    return False
