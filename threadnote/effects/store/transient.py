"""Records kept only in memory, for runs that need not outlast their process."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from threadnote.effects.store.records import Collection, RawRecord, Records
from threadnote.effects.store.sql import prefix_range
from threadnote.pure.outcome import Outcome, Success

T = TypeVar("T")
E = TypeVar("E")


class TransientRecords(Records):
    """In-memory Records. The methods that relate records to notes are not supported."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], RawRecord] = {}
        self._keys: dict[str, list[str]] = defaultdict(list)
        self._undo: list[tuple[str, str, RawRecord | None]] = []

    def transact(self, work: Callable[[Records], Outcome[T, E]]) -> Outcome[T, E]:
        """Keep what `work` changes only if it succeeds."""
        try:
            outcome = work(self)
            if isinstance(outcome, Success):
                self._undo.clear()
            return outcome
        finally:
            while self._undo:
                self._place(*self._undo.pop())

    def body_of(self, collection: str, key: str) -> str | None:
        raw = self._rows.get((collection, key))
        return None if raw is None else raw.body

    def get_many(self, collection: Collection[T], keys: Iterable[str]) -> dict[str, T]:
        bodies = ((key, self.body_of(collection.name, key)) for key in keys)
        return {key: collection.load(body) for key, body in bodies if body is not None}

    def put_raw(self, raw: RawRecord) -> None:
        self._change(raw.collection, raw.key, raw)

    def delete(self, collection: Collection[T], key: str) -> bool:
        return self._change(collection.name, key, None) is not None

    def delete_under(self, collection: Collection[T], prefix: str) -> int:
        return sum(self.delete(collection, key) for key in self._range(collection, prefix)[::-1])

    def scan(
        self,
        collection: Collection[T],
        prefix: str = "",
        *,
        after: str | None = None,
        before: str | None = None,
        limit: int | None = None,
        descending: bool = False,
    ) -> dict[str, T]:
        keys = self._range(collection, prefix, after, before)
        return self.get_many(collection, (keys[::-1] if descending else keys)[:limit])

    def newest(
        self,
        collection: Collection[T],
        scope: str | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> dict[str, T]:
        rows = (self._rows[collection.name, key] for key in self._keys[collection.name])
        dated = sorted(
            ((raw.at, raw.key) for raw in rows if scope in (None, raw.scope)), reverse=True
        )
        return self.get_many(collection, [key for _, key in dated[offset:][:limit]])

    def _range(
        self,
        collection: Collection[T],
        prefix: str,
        after: str | None = None,
        before: str | None = None,
    ) -> list[str]:
        keys, (low, high) = self._keys[collection.name], prefix_range(prefix)
        start = max(bisect_left(keys, low), 0 if after is None else bisect_right(keys, after))
        return keys[start : bisect_left(keys, high if before is None else min(high, before))]

    def _change(self, collection: str, key: str, raw: RawRecord | None) -> RawRecord | None:
        old = self._place(collection, key, raw)
        self._undo.append((collection, key, old))
        return old

    def _place(self, collection: str, key: str, raw: RawRecord | None) -> RawRecord | None:
        old, keys = self._rows.pop((collection, key), None), self._keys[collection]
        if raw is not None:
            self._rows[collection, key] = raw
            if old is None:
                insort(keys, key)
        elif old is not None:
            del keys[bisect_left(keys, key)]
        return old
