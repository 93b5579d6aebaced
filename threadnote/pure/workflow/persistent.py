"""Read-only dicts and lists whose versions share their parts.

They compare equal to the ordinary ones and print like them. Adding to one costs the same whatever
its size, and leaves it as it was.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import chain
from operator import is_
from typing import Any, NoReturn, TypeVar, overload

from rpds import HashTrieMap, HashTrieSet

from threadnote.pure.patch import Containers, fingerprint

T = TypeVar("T")

_CHUNK = 128


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("the context is read-only: return propose(ctx, Patch(...)), or copy with thaw")


class FrozenMap(Mapping[str, Any]):
    """A dict that cannot change. It keeps its keys in order, and `|` gives a new one.

    >>> FrozenMap({"b": 1}) | {"a": 2}
    {'b': 1, 'a': 2}
    """

    __slots__ = ("_entries", "_next_rank")

    # The trie has no order of its own, so each value is kept with the rank of its key.
    _entries: "HashTrieMap[str, tuple[int, Any]]"
    _next_rank: int

    def __init__(self, items: Mapping[str, Any] | None = None) -> None:
        ranked = {key: (rank, item) for rank, (key, item) in enumerate((items or {}).items())}
        self._entries, self._next_rank = HashTrieMap(ranked), len(ranked)

    def __getitem__(self, key: str) -> Any:
        return self._entries[key][1]

    def get(self, key: str, default: Any = None) -> Any:
        entry = self._entries.get(key)
        return default if entry is None else entry[1]

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        ranked = sorted((entry[0], key) for key, entry in self._entries.items())
        return iter([key for _, key in ranked])

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __or__(self, other: Mapping[str, Any]) -> "FrozenMap":
        entries, rank = self._entries, self._next_rank
        for key, item in other.items():
            old = entries.get(key)
            entries = entries.insert(key, (rank if old is None else old[0], item))
            rank += 1
        return _map_of(entries, rank)

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **self}

    def without(self, key: str) -> "FrozenMap":
        return _map_of(self._entries.discard(key), self._next_rank)

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[str, Any]:
        return deepcopy(self.copy(), memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenMap, (self.copy(),)

    def __repr__(self) -> str:
        return repr(self.copy())

    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse


def _map_of(entries: "HashTrieMap[str, tuple[int, Any]]", next_rank: int) -> FrozenMap:
    made = FrozenMap.__new__(FrozenMap)
    made._entries, made._next_rank = entries, next_rank
    return made


class FrozenList(Sequence[T]):
    """A list that cannot change. `+` gives a new one, and a slice is an ordinary list.

    >>> FrozenList([1, 2]) + [3] == [1, 2, 3]
    True
    """

    __slots__ = ("_chunks", "_fingerprints", "_tail")

    # Full chunks are shared between versions, so an append copies only the tail.
    _chunks: tuple[tuple[T, ...], ...]
    _tail: tuple[T, ...]
    # Built on the first call of `holds`, and passed on to the lists that `+` makes from this one.
    _fingerprints: "HashTrieSet[Hashable] | None"

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._fill((), tuple(items), None)

    def _fill(
        self,
        chunks: tuple[tuple[T, ...], ...],
        rest: tuple[T, ...],
        fingerprints: "HashTrieSet[Hashable] | None",
    ) -> None:
        if whole := len(rest) // _CHUNK * _CHUNK:
            chunks += tuple(rest[start : start + _CHUNK] for start in range(0, whole, _CHUNK))
        self._chunks, self._tail, self._fingerprints = chunks, rest[whole:], fingerprints

    def __len__(self) -> int:
        return len(self._chunks) * _CHUNK + len(self._tail)

    def __iter__(self) -> Iterator[T]:
        return chain(chain.from_iterable(self._chunks), self._tail)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            start, stop, stride = index.indices(len(self))
            chunked = len(self._chunks) * _CHUNK
            if chunked <= start <= stop and stride == 1:
                return list(self._tail[start - chunked : stop - chunked])
            return [self[each] for each in range(start, stop, stride)]
        if not -len(self) <= index < len(self):
            raise IndexError("list index out of range")
        chunk, offset = divmod(index % len(self), _CHUNK)
        return self._chunks[chunk][offset] if chunk < len(self._chunks) else self._tail[offset]

    def __add__(self, more: Iterable[T]) -> "FrozenList[T]":
        if isinstance(more, (str, bytes, dict)):
            return NotImplemented
        added, fingerprints = tuple(more), self._fingerprints
        if fingerprints is not None:
            try:
                for item in added:
                    fingerprints = fingerprints.insert(fingerprint(item))
            except (TypeError, RecursionError):
                # A caller may add anything; what cannot be stored is refused later, with its path.
                fingerprints = None
        longer: FrozenList[T] = FrozenList.__new__(FrozenList)
        longer._fill(self._chunks, self._tail + added, fingerprints)
        return longer

    def __radd__(self, other: list[T]) -> list[T]:
        return [*other, *self]

    def holds(self, item: object) -> bool:
        """Whether the list contains this value. Takes constant time after the first call."""
        if self._fingerprints is None:
            self._fingerprints = HashTrieSet(map(fingerprint, self))
        return fingerprint(item) in self._fingerprints

    def begins(self, other: Sequence[Any]) -> bool:
        """Whether `other` starts with this list's items, compared by identity."""
        if len(other) < len(self):
            return False
        if isinstance(other, FrozenList):
            shared = other._chunks is self._chunks or all(map(is_, self._chunks, other._chunks))
            if shared:
                following = (*other._chunks[len(self._chunks) :], other._tail)[0]
                return all(map(is_, self._tail, following))
        return all(map(is_, self, other))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | FrozenList):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def copy(self) -> list[T]:
        return list(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> list[T]:
        return deepcopy(self.copy(), memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (self.copy(),)

    def __repr__(self) -> str:
        return repr(self.copy())

    __setitem__ = __delitem__ = append = clear = extend = insert = _refuse
    pop = remove = reverse = sort = _refuse


PERSISTENT = Containers(FrozenMap, FrozenList, FrozenMap.without, FrozenList.holds)
