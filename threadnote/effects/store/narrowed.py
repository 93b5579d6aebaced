"""A store as one caller may use it: read-only, limited to projects, or both."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TypeVar

from attrs import frozen

from threadnote.effects.store.narrowed_parts import AccessDenied, NarrowedTransaction
from threadnote.effects.store.reach import GLOBAL, Reach
from threadnote.effects.store.service import (
    Store,
    StoreProblem,
    StoreReport,
    StoreUnavailable,
    Transaction,
)
from threadnote.pure.outcome import Blame, Failure, Outcome

T = TypeVar("T")
E = TypeVar("E")


@frozen
class Forbidden(StoreUnavailable):
    """The caller's token, or the scope that its host set, forbids this. Nothing was changed."""

    code = "forbidden"
    blame = Blame.REQUEST

    @property
    def message(self) -> str:
        return f"{self.detail} {self.advice}"


def forbidden(why: str, advice: str = "Ask whoever gave you access.") -> Failure[Forbidden]:
    return Failure(Forbidden("the store", why, advice))


READ_ONLY = forbidden("This access is read-only.", "Ask for access that may write.")
NEEDS_FULL_ACCESS = forbidden("Looking after the store needs access to all of it.")


class NarrowedStore:
    """A wrapper around a store that hides other projects' notes and records from every operation.

    A `reach` of None means every project. `whole` is the store that it narrows.
    """

    def __init__(self, store: Store, reach: Reach | None, *, writes: bool) -> None:
        self.whole = store
        self.reach = reach
        self.writes = writes

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        try:
            return await self.whole.read(lambda tx: work(self._narrowed(tx)))
        except AccessDenied as trespass:
            return forbidden(*trespass.args)

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        if not self.writes:
            return READ_ONLY
        try:
            return await self.whole.write(lambda tx: work(self._narrowed(tx)))
        except AccessDenied as trespass:
            return forbidden(*trespass.args)

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        return NEEDS_FULL_ACCESS

    async def revision(self) -> Outcome[Hashable, StoreProblem]:
        return NEEDS_FULL_ACCESS

    async def purge(self) -> Outcome[None, StoreProblem]:
        return await self.whole.purge() if self.writes else READ_ONLY

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        return NEEDS_FULL_ACCESS

    async def reindex(self) -> Outcome[None, StoreProblem]:
        return NEEDS_FULL_ACCESS

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        return NEEDS_FULL_ACCESS

    async def destroy(self) -> Outcome[None, StoreProblem]:
        return NEEDS_FULL_ACCESS

    def close(self) -> None:
        """Do nothing: the wrapped store is closed by whoever opened it."""

    def _narrowed(self, whole: Transaction) -> Transaction:
        return whole if self.reach is None else NarrowedTransaction(whole, self.reach)


def is_limited(store: Store) -> bool:
    """Whether a store reaches only some projects."""
    return isinstance(store, NarrowedStore) and store.reach is not None


def reaches(store: Store, project: str | None) -> bool:
    """Whether a project is within a store's reach. Read access to global notes does not count."""
    reach = store.reach if isinstance(store, NarrowedStore) else None
    return reach is None or (project or GLOBAL) in reach.projects
