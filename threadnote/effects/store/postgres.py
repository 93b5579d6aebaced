"""The store that machines share: one schema of a PostgreSQL database.

A write holds an advisory lock, so it is the only writer, as in SQLite. A read is a snapshot.
A transaction that meets a restart or a dropped connection is run again. If that happens during
its commit, the receipt that it wrote says whether it took effect, so no write is made twice.
"""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import trio
from attrs import define, evolve

from threadnote.effects.store import postgres_care, postgres_schema
from threadnote.effects.store.checksums import RowDamaged
from threadnote.effects.store.home_identity import identity_of
from threadnote.effects.store.index import IndexCache
from threadnote.effects.store.index_snapshot import IndexDamaged
from threadnote.effects.store.migrations import MIGRATIONS, Migration
from threadnote.effects.store.records import stored_name
from threadnote.effects.store.service import (
    INDEX,
    StoreDamaged,
    StoreProblem,
    StoreReport,
    StoreTooNew,
    StoreUnavailable,
    Transaction,
)
from threadnote.effects.time import LiveTime, repeat
from threadnote.pure.encoding import to_json
from threadnote.pure.fleet.location import read_location
from threadnote.pure.outcome import Failure, Outcome, Success, flattened
from threadnote.pure.schedule import exponential

if TYPE_CHECKING:
    from threadnote.effects.store.postgres_connection import Connection
    from threadnote.effects.store.vectors_memory import VectorMemory

T = TypeVar("T")
E = TypeVar("E")

_READERS = 4
# A server that has never answered is more likely mistyped than restarting.
_FIRST_CONTACT_SECONDS = 3.0
_EXAMPLE = "It should look like postgresql://user:password@host:5432/database."
_INSTALL = "Install it with: pip install 'threadnote[postgres]'"
_IN_DOUBT = "The write may or may not have been stored. When the server is back, look or repeat it."
_RECEIPT = (
    "INSERT INTO receipts VALUES (?, ?, now()) "
    "ON CONFLICT (client) DO UPDATE SET number = excluded.number, at = excluded.at"
)
# Reserving takes no write lock, and skips rows that other clients are reserving right now. It uses
# the server's clock. A reservation dated in the future also counts as expired, in case the clock
# was set back.
_RESERVE = """
    WITH clock AS (SELECT (extract(epoch FROM now()) * 1e6)::bigint AS now), free AS (
        SELECT collection, key FROM records
        JOIN json_array_elements_text(?::json) WITH ORDINALITY AS wanted (key, turn) USING (key)
        WHERE collection = ? AND abs(at - (SELECT now FROM clock)) > 5000000
        ORDER BY turn LIMIT ? FOR UPDATE OF records SKIP LOCKED)
    UPDATE records SET at = clock.now FROM clock, free
    WHERE records.collection = free.collection AND records.key = free.key RETURNING records.key
"""


class _TooNew(Exception):
    """The store's format is newer than this release. The argument is the version found."""


@define
class _Write(Generic[T]):
    """The state of one write across its attempts.

    `sent` is the outcome of an attempt whose commit was sent but not acknowledged.
    """

    number: int
    sent: Success[T] | None = None


class PostgresTransaction(Transaction):
    def vector_memory(self, model: str, dimensions: int) -> "VectorMemory":
        from threadnote.effects.store.postgres_vectors import ServerVectors

        return ServerVectors(model, dimensions)

    def index_vectors(self, model: str, dimensions: int) -> None:
        from threadnote.effects.store.postgres_vectors import index_new

        index_new(self.sql, model, dimensions)


class PostgresStore:
    """A Store in PostgreSQL, which connects on first use.

    `patience` is the seconds to wait for the write lock, or for the server to restart.
    """

    def __init__(
        self,
        url: str,
        home: Path,
        *,
        patience: float = 60.0,
        migrations: Sequence[Migration] = MIGRATIONS,
    ) -> None:
        self._location = read_location(url)
        self._home = home
        self._identity = ""
        self._patience = patience
        self._migrations = migrations
        self._cache = IndexCache()
        self._idle: list[Connection] = []
        self._reached = self._ready = False
        self._client = os.urandom(12).hex()
        self._numbers = count()
        self._readers = trio.CapacityLimiter(_READERS)
        self._writer = trio.CapacityLimiter(1)
        # Held between a write's attempts too, or the next write would overwrite its receipt.
        self._turn = trio.Lock()

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        def run(connection: "Connection") -> Outcome[T, StoreProblem]:
            connection.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            result = work(self._transaction(connection))
            connection.settle()
            connection.roll_back()
            return Success(result)

        return await self._with_retries(run, self._readers)

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        async with self._turn:
            write: _Write[T] = _Write(next(self._numbers))
            outcome = await self._with_retries(
                lambda connection: self._attempt(connection, write, work), self._writer
            )
        if write.sent is None or isinstance(outcome, Success):
            return outcome
        problem = outcome.failure()
        detail = problem.detail if isinstance(problem, StoreUnavailable) else "it did not answer"
        return Failure(StoreUnavailable(self._place, detail, _IN_DOUBT))

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        def run(connection: "Connection") -> Outcome[Sequence[str], StoreProblem]:
            connection.run("BEGIN ISOLATION LEVEL READ COMMITTED")
            name = stored_name(collection, self._transaction(connection).home)
            # Losing a reservation in a crash is harmless, so do not wait for the disk.
            connection.run("SET LOCAL synchronous_commit = off")
            rows = connection.rows(_RESERVE, (to_json(list(keys)), name, most))
            connection.rows("COMMIT")
            return Success(sorted((key for (key,) in rows), key=keys.index))

        return await self._with_retries(run, self._readers)

    async def revision(self) -> Outcome[Hashable, StoreProblem]:
        return await self.read(lambda tx: tx.sql.rows("SELECT txid_current_snapshot()::text")[0][0])

    async def purge(self) -> Outcome[None, StoreProblem]:
        return await self._using(postgres_care.purge, self._writer)

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        def report(connection: "Connection") -> Outcome[StoreReport | None, StoreProblem]:
            if not self._version(connection):
                return Success(None)
            size, faults = postgres_care.size_of(connection), postgres_care.faults_of(connection)
            return Success(StoreReport(place=self._place, size=size, faults=faults))

        return await self._with_retries(report, self._readers, creating=False)

    async def reindex(self) -> Outcome[None, StoreProblem]:
        return await self._using(postgres_care.rewrite, self._writer)

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        written = await self.read(lambda tx: postgres_care.write_file(tx, path, self._migrations))
        return flattened(written)

    async def destroy(self) -> Outcome[None, StoreProblem]:
        detail = "other machines may rely on it, so it is not deleted from here"
        return Failure(StoreUnavailable(self._place, detail, "To delete it, drop its schema."))

    def close(self) -> None:
        while (connection := self._take_idle()) is not None:
            connection.close()

    @property
    def _place(self) -> str:
        return self._location.map(lambda each: each.place).value_or("the store's URL")

    @property
    def _schema(self) -> str:
        return self._location.unwrap().schema

    def _attempt(
        self,
        connection: "Connection",
        write: _Write[T],
        work: Callable[[Transaction], Outcome[T, E]],
    ) -> Outcome[T, E]:
        postgres_schema.begin_writing(connection, self._schema)
        transaction = self._transaction(connection)
        # This query also waits for the lock, so any earlier attempt has now committed or aborted.
        receipt = connection.rows("SELECT number FROM receipts WHERE client = ?", (self._client,))
        if write.sent is not None and receipt == [(write.number,)]:
            connection.roll_back()
            return write.sent
        write.sent = None
        outcome = work(transaction)
        if isinstance(outcome, Failure):
            connection.rows("ROLLBACK")
            return outcome
        transaction.notes.index_changes()
        if not receipt:
            connection.run("DELETE FROM receipts WHERE at < now() - interval '1 day'")
        # Wait for the reply, so that an error from the work is not mistaken for a failed commit.
        connection.rows(_RECEIPT, (self._client, write.number))
        write.sent = outcome
        connection.rows("COMMIT")
        return outcome

    def _transaction(self, connection: "Connection") -> Transaction:
        """Make a Transaction that checks the store's format version.

        Every transaction checks it, since a newer release may migrate the store while we run.
        """
        query = postgres_schema.version_query(self._schema)
        connection.expect(query, lambda rows: self._refuse_newer(rows[0][0]))
        return PostgresTransaction(connection, self._cache, self._identity)

    def _refuse_newer(self, found: int) -> None:
        if found > len(self._migrations):
            raise _TooNew(found)

    def _version(self, connection: "Connection") -> int:
        self._refuse_newer(found := postgres_schema.version_of(connection, self._schema))
        return found

    def _prepare(self, connection: "Connection") -> None:
        if self._version(connection) < len(self._migrations):
            postgres_schema.migrate(connection, self._schema, self._migrations)
        self._identity = identity_of(self._home)
        self._ready = True

    async def _using(
        self, work: Callable[["Connection"], T], limiter: trio.CapacityLimiter
    ) -> Outcome[T, StoreProblem]:
        def run(connection: "Connection") -> Outcome[T, StoreProblem]:
            self._version(connection)
            return Success(work(connection))

        return await self._with_retries(run, limiter)

    async def _with_retries(
        self,
        run: Callable[["Connection"], Outcome[T, E]],
        limiter: trio.CapacityLimiter,
        *,
        creating: bool = True,
    ) -> Outcome[T, E | StoreProblem]:
        """Run in a thread, and retry while the failure is transient."""

        def attempt() -> tuple[Outcome[T, E | StoreProblem], bool]:
            return self._guarded(run, creating)

        outcome, again = await trio.to_thread.run_sync(attempt, limiter=limiter)
        if again:
            total = self._patience if self._reached else min(self._patience, _FIRST_CONTACT_SECONDS)
            outcome, _ = await repeat(
                LiveTime(),
                exponential(0.05, longest=1.0, total=total, jitter=0.5),
                lambda: trio.to_thread.run_sync(attempt, limiter=limiter),
                until=lambda tried: not tried[1],
            )
        return outcome

    def _guarded(
        self, run: Callable[["Connection"], Outcome[T, E]], creating: bool
    ) -> tuple[Outcome[T, E | StoreProblem], bool]:
        """Make one attempt. Return its outcome, and whether a failure is worth retrying."""
        if not self._reached and (unusable := self._unusable()):
            return Failure(unusable), False
        try:
            with self._connection() as connection:
                if creating and not self._ready:
                    self._prepare(connection)
                return run(connection), False
        except IndexDamaged:
            return Failure(StoreDamaged(self._place, f"{INDEX} cannot be read")), False
        except RowDamaged as damaged:
            return Failure(StoreDamaged(self._place, damaged.detail)), False
        except _TooNew as newer:
            return Failure(StoreTooNew(self._place, newer.args[0], len(self._migrations))), False
        except Exception as error:
            from threadnote.effects.store.postgres_problems import trouble_of

            if (trouble := trouble_of(self._location.unwrap(), error)) is None:
                raise
            if trouble.passing:
                # After a restart the other connections are dead too.
                self.close()
            return Failure(trouble.problem), trouble.passing

    def _unusable(self) -> StoreUnavailable | None:
        problem = StoreUnavailable(self._place, "the driver, psycopg, cannot be loaded", _INSTALL)
        if isinstance(self._location, Failure):
            return evolve(problem, detail=self._location.failure(), advice=_EXAMPLE)
        try:
            import psycopg  # noqa: F401
        except ImportError:
            return problem
        return None

    @contextmanager
    def _connection(self) -> Iterator["Connection"]:
        """Borrow a connection from the pool. After an exception it is closed, which rolls back."""
        idle = self._take_idle()
        connection = idle or self._connect()
        try:
            if idle is None:
                postgres_schema.configure(connection, self._schema, self._patience)
            yield connection
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)

    def _connect(self) -> "Connection":
        from threadnote.effects.store.postgres_connection import Connection

        connection = Connection(self._location.unwrap().url)
        self._reached = True
        return connection

    def _take_idle(self) -> "Connection | None":
        try:
            return self._idle.pop()
        except IndexError:
            return None
