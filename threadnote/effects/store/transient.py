"""A store that lives and dies in memory, for runs that need not outlast their process."""

import weakref
from collections.abc import Callable
from typing import TypeVar

import trio

from threadnote.effects.store import sqlite_file
from threadnote.effects.store.index import IndexCache
from threadnote.effects.store.migrations import MIGRATIONS
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.pure.outcome import Outcome, Success

T = TypeVar("T")
E = TypeVar("E")


class TransientStore:
    """A Store's `read` and `write`, for records only. They run in the caller's thread."""

    def __init__(self) -> None:
        self._connection = sqlite_file.Connection(None)
        self._transaction = Transaction(self._connection, IndexCache())
        weakref.finalize(self, self._connection.close)
        sqlite_file.migrate(self._connection, MIGRATIONS)

    async def read(self, work: Callable[[Transaction], T]) -> Outcome[T, StoreProblem]:
        await trio.lowlevel.checkpoint_if_cancelled()
        return Success(work(self._transaction))

    async def write(
        self, work: Callable[[Transaction], Outcome[T, E]]
    ) -> Outcome[T, E | StoreProblem]:
        await trio.lowlevel.checkpoint_if_cancelled()
        with self._connection.transaction("BEGIN"):
            outcome = work(self._transaction)
            if isinstance(outcome, Success):
                self._connection.raw.commit()
            return outcome
