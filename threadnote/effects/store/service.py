"""The Store Protocol, its failures, and what a transaction offers."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Protocol, TypeAlias, TypeVar

from attrs import frozen

from threadnote.effects.store.index import Index, IndexCache
from threadnote.effects.store.notes import Notes
from threadnote.effects.store.records import Records
from threadnote.effects.store.sql import Sql
from threadnote.pure.outcome import Blame, Outcome, Problem

if TYPE_CHECKING:
    from threadnote.effects.store.vectors_memory import VectorMemory

T = TypeVar("T")
E = TypeVar("E")

WRITABLE = "Check that it can be written and that its disk has room."


@frozen
class StoreTooNew(Problem):
    """A later release wrote this store. It has not been touched."""

    code = "store_too_new"

    place: str
    found: int
    supported: int

    @property
    def message(self) -> str:
        return (
            f"{self.place} was written by a newer version of threadnote (format {self.found}; this "
            f"one reads up to {self.supported}). It was left untouched: upgrade threadnote."
        )


@frozen
class StoreBusy(Problem):
    """Another writer held the store for the whole wait. Nothing was written."""

    code = "store_busy"
    blame = Blame.CONFLICT

    place: str

    @property
    def message(self) -> str:
        return f"{self.place} stayed locked by another program. Try again when it has finished."


INDEX = "the search index"


@frozen
class StoreDamaged(Problem):
    """The store is corrupt or is not ours. An unreachable store is StoreUnavailable instead."""

    code = "store_damaged"

    place: str
    detail: str

    @property
    def message(self) -> str:
        if self.detail.startswith(INDEX):
            return f"In {self.place}, {self.detail}. The notes are safe: run `threadnote repair`."
        if self.detail.endswith("checksum"):
            return f"{self.place} is damaged: {self.detail}. Run `threadnote repair`."
        return (
            f"{self.place} is damaged, or is not a threadnote store ({self.detail}). "
            "Run `threadnote doctor` to see what to do."
        )


@frozen
class StoreUnavailable(Problem):
    """The store could not be reached or written: a full disk, say, or a read-only folder."""

    code = "store_unavailable"

    place: str
    detail: str
    advice: str = WRITABLE

    @property
    def message(self) -> str:
        return f"Cannot use {self.place}: {self.detail.rstrip('.')}. {self.advice}"


StoreProblem: TypeAlias = StoreTooNew | StoreBusy | StoreDamaged | StoreUnavailable


@frozen(kw_only=True)
class StoreReport:
    """A store's location, its size in bytes, and the faults found by its integrity check."""

    place: str
    size: int
    faults: tuple[str, ...]


class Transaction:
    """One consistent view of the store, valid only during the function that was given it.

    `sql` and `home` are for this package. `home` is empty unless several homes share the store.
    Where a host has fixed the project, `default_project` is its name, or empty for global notes.
    """

    default_project: str | None = None

    def __init__(self, sql: Sql, cache: IndexCache, home: str = "") -> None:
        self.sql, self.cache, self.home = sql, cache, home
        self._index = Index(sql, cache)
        self.records = Records(sql, home)
        self.notes = Notes(sql, self._index, self.records)

    @property
    def index(self) -> Index:
        """The search index, with this transaction's own changes in it."""
        self.notes.index_changes()
        return self._index

    def vector_memory(self, model: str, dimensions: int) -> "VectorMemory":
        """Make the cache of one model's vectors that a client keeps between transactions."""
        from threadnote.effects.store.vectors_memory import VectorMemory

        return VectorMemory(model, dimensions)

    def index_vectors(self, model: str, dimensions: int) -> None:
        """Called after vectors are stored, for a database that has an index of its own."""


class QuickRead(Generic[T]):
    """A read that takes only a few milliseconds whenever `applies` returns true.

    It is called like any other transaction function. A local store may run it directly, without a
    worker thread.
    """

    def __init__(
        self, work: Callable[[Transaction], T], applies: Callable[[Transaction], bool]
    ) -> None:
        self._work = work
        self.applies = applies

    def __call__(self, tx: Transaction) -> T:
        return self._work(tx)


class Store(Protocol):
    """The database of notes and records.

    Transactions are plain functions, each run whole in one thread.

    A function may be run again if the store was busy or out of reach, so it must have no effect
    but through its transaction. It commits at most once. A cancelled write may have committed.
    """

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        """Run `work` on a snapshot. It never waits for a writer."""

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        """Run `work` as the only writer. Success is durable; on a Failure nothing is kept."""

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        """Reserve up to `most` of these keys, skipping any that another machine has just reserved.

        This lets workers divide a queue without waiting for one another. It is only a hint:
        actually claiming an item takes a write. A record is reserved by setting its `at` to now,
        and stays reserved for a few seconds. A store on one machine just returns the first keys.
        """

    async def revision(self) -> Outcome[Hashable, StoreProblem]:
        """A value that differs after any commit, by any client. It may also differ without one."""

    async def purge(self) -> Outcome[None, StoreProblem]:
        """Remove every trace of deleted data from the store's files, as far as a client can."""

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        """Run the database's integrity check. If no store exists, give None and create none."""

    async def reindex(self) -> Outcome[None, StoreProblem]:
        """Rebuild the database's own indexes."""

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        """Write a snapshot as one SQLite file, which can serve as the store of a home."""

    async def destroy(self) -> Outcome[None, StoreProblem]:
        """Delete the store, even a damaged one. The next call begins a new one.

        A store that other machines may share refuses.
        """

    def close(self) -> None:
        """Release connections. No call may be in flight."""
