"""A store that rolls back every write, which gives any operation a dry run."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TypeVar

from threadnote.effects.store.service import Store, StoreProblem, StoreReport, Transaction
from threadnote.pure.outcome import Failure, Outcome, Success

T = TypeVar("T")
E = TypeVar("E")


class DryRunStore:
    """A wrapper around a store that runs each write, returns its result and rolls it back.

    No write sees an earlier one, so this suits operations that make a single write.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        return await self._store.read(work)

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        undone: Outcome[None, Outcome[T, E] | StoreProblem]
        undone = await self._store.write(lambda tx: Failure(work(tx)))
        result = undone.failure()
        return result if isinstance(result, Success | Failure) else Failure(result)

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        return Success(keys[:most])

    async def revision(self) -> Outcome[Hashable, StoreProblem]:
        return await self._store.revision()

    async def purge(self) -> Outcome[None, StoreProblem]:
        return Success(None)

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        return await self._store.examine()

    async def reindex(self) -> Outcome[None, StoreProblem]:
        return Success(None)

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        return Success(None)

    async def destroy(self) -> Outcome[None, StoreProblem]:
        return Success(None)

    def close(self) -> None:
        """Do nothing: the wrapped store is closed by whoever opened it."""
