"""A store as one remote caller may use it: read-only, limited to projects, or both."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

from attrs import frozen

from threadnote.effects.store.narrowed_parts import NarrowedTransaction, Trespass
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
    """The caller's token does not allow this. Nothing was changed."""

    code = "forbidden"
    blame = Blame.REQUEST

    @property
    def message(self) -> str:
        return f"{self.detail} {self.advice}"


def forbidden(why: str, advice: str = "Ask whoever runs the server.") -> Failure[Forbidden]:
    return Failure(Forbidden("the store", why, advice))


READ_ONLY = forbidden("This token is read-only.", "Ask for one that may write.")
_NOT_REMOTELY = forbidden("The store cannot be looked after through the server.")


class NarrowedStore:
    """Whatever operation runs on it, other projects' notes and records are simply not there.

    `projects` of None means all. Otherwise global notes are seen too, but cannot be changed.
    """

    def __init__(self, store: Store, projects: Collection[str] | None, *, writes: bool) -> None:
        self._store = store
        self._projects = None if projects is None else frozenset(projects)
        self._writes = writes

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        try:
            return await self._store.read(lambda tx: work(self._narrowed(tx)))
        except Trespass as trespass:
            return forbidden(*trespass.args)

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        if not self._writes:
            return READ_ONLY
        try:
            return await self._store.write(lambda tx: work(self._narrowed(tx)))
        except Trespass as trespass:
            return forbidden(*trespass.args)

    async def reserve(
        self, collection: str, keys: Sequence[str], most: int
    ) -> Outcome[Sequence[str], StoreProblem]:
        return _NOT_REMOTELY

    async def purge(self) -> Outcome[None, StoreProblem]:
        return await self._store.purge() if self._writes else READ_ONLY

    async def examine(self) -> Outcome[StoreReport | None, StoreProblem]:
        return _NOT_REMOTELY

    async def reindex(self) -> Outcome[None, StoreProblem]:
        return _NOT_REMOTELY

    async def copy_to(self, path: Path) -> Outcome[None, StoreProblem]:
        return _NOT_REMOTELY

    async def destroy(self) -> Outcome[None, StoreProblem]:
        return _NOT_REMOTELY

    def close(self) -> None:
        """The store belongs to whoever opened it."""

    def _narrowed(self, whole: Transaction) -> Transaction:
        return whole if self._projects is None else NarrowedTransaction(whole, self._projects)
