"""A store that touches no file."""

import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TypeVar

import trio

from threadnote.effects.store import sqlite_care, sqlite_file
from threadnote.effects.store.index import IndexCache
from threadnote.effects.store.migrations import MIGRATIONS
from threadnote.effects.store.service import (
    StoreProblem,
    StoreReport,
    StoreUnavailable,
    Transaction,
)
from threadnote.effects.store.sqlite_file import Connection
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["FakeStore"]

T = TypeVar("T")
E = TypeVar("E")

_PLACE = "the store in memory"


class FakeStore:
    """A store in an in-memory SQLite database, which ranks and validates as the live one does.

    It outlasts the clients that use it, and several may at once. Unlike the live store's, its
    transactions take turns: a read waits for a write.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._cache = IndexCache()
        self._connection: Connection | None = None

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        def run(connection: Connection) -> T:
            with connection.transaction("BEGIN"):
                return work(Transaction(connection, self._cache))

        return await self._using(run)

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        def run(connection: Connection) -> Outcome[T, E]:
            with connection.transaction("BEGIN"):
                transaction = Transaction(connection, self._cache)
                if isinstance(outcome := work(transaction), Success):
                    transaction.notes.index_changes()
                    connection.raw.commit()
                return outcome

        return (await self._using(run)).unwrap()

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        return Success(keys[:most])

    async def revision(self) -> Outcome[Hashable, StoreProblem]:
        return await self._using(lambda connection: connection.raw.total_changes)

    async def purge(self) -> Outcome[None, StoreProblem]:
        return await self._using(lambda connection: connection.run("VACUUM"))

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        def report(connection: Connection) -> StoreReport:
            size, faults = sqlite_care.size_of(connection), sqlite_care.faults_of(connection)
            return StoreReport(place=_PLACE, size=size, faults=faults)

        return await self._using(report) if self._connection else Success(None)

    async def reindex(self) -> Outcome[None, StoreProblem]:
        return await self._using(sqlite_care.reindex)

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        """Copy the store to a real file, from which a real home can start."""
        try:
            return await self._using(lambda connection: sqlite_care.copy(connection, path))
        except OSError as error:
            return Failure(StoreUnavailable(str(path), error.strerror or str(error)))

    async def destroy(self) -> Outcome[None, StoreProblem]:
        def drop(connection: Connection) -> None:
            connection.close()
            self._connection = None

        return await self._using(drop)

    def close(self) -> None:
        """Do nothing: the notes stay for the next client, and are freed with this object."""

    async def _using(self, run: Callable[[Connection], T]) -> Success[T]:
        def in_turn() -> T:
            with self._turn:
                if self._connection is None:
                    self._connection = Connection(None)
                    weakref.finalize(self, self._connection.close)
                    sqlite_file.migrate(self._connection, MIGRATIONS)
                return run(self._connection)

        return Success(await trio.to_thread.run_sync(in_turn))
