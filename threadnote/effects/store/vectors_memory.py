"""One model's vectors in memory, shared by the threads that search."""

import threading
from collections.abc import Mapping

import numpy as np

from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.vectors import Vectors
from threadnote.pure.search.meaning import IndexVectors, row_type, signs_of
from threadnote.pure.search.segment import CONTENT, Ints

# A note's place is its first row and, in the low bits, its number of rows. 0 means no vector.
_COUNT_BITS = 12


class VectorMemory:
    """An in-memory cache of one model's vectors.

    Rows are only ever appended, so an `IndexVectors` that was handed out stays valid.
    """

    def __init__(self, model: str, dimensions: int) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._position = 0
        self._size = 0
        self._rows = np.empty(0, row_type(dimensions))
        self._signs = signs_of(self._rows["codes"])
        self._place_of: dict[int, int] = {}
        self._contents: Ints = np.empty(0, np.int64)
        self._places: Ints = np.empty(0, np.int64)
        self._last: tuple[tuple[int, int], IndexVectors] | None = None

    def embedded(self, vectors: Vectors, reader: Reader) -> IndexVectors:
        """The vectors of the reader's slots, with whatever has been stored since the last call."""
        with self._lock:
            while page := vectors.after(self._model, self._position):
                # Untouched memory costs nothing, and growing would briefly need twice as much.
                self._append({content: data for _, content, data in page}, 2 * reader.size)
                self._position = page[-1][0]
            state = (reader.name, self._size)
            if self._last is None or self._last[0] != state:
                self._last = state, self._placed(reader.column(CONTENT))
            return self._last[1]

    def add(self, vectors: Mapping[int, bytes]) -> None:
        """Add vectors to the cache that have not been stored yet."""
        with self._lock:
            self._append(vectors, 0)

    def _append(self, vectors: Mapping[int, bytes], room: int) -> None:
        fresh = {key: data for key, data in vectors.items() if key not in self._place_of}
        rows = np.frombuffer(b"".join(fresh.values()), self._rows.dtype)
        start, end = self._size, self._size + len(rows)
        if end > len(self._rows):
            self._grow(max(2 * end, room))
        self._rows[start:end] = rows
        self._signs[:, start:end] = signs_of(rows["codes"])
        for content, data in fresh.items():
            count = len(data) // rows.itemsize
            self._place_of[content] = self._size << _COUNT_BITS | count
            self._size += count

    def _grow(self, capacity: int) -> None:
        rows = np.empty(capacity, self._rows.dtype)
        signs = np.empty((len(self._signs), capacity), np.uint64)
        rows[: self._size] = self._rows[: self._size]
        signs[:, : self._size] = self._signs[:, : self._size]
        self._rows, self._signs = rows, signs

    def _placed(self, contents: Ints) -> IndexVectors:
        """Map each slot to its rows, looking up only slots that are new or had no vector before."""
        places = np.zeros(len(contents), np.int64)
        old = min(len(contents), len(self._contents))
        places[:old] = self._places[:old] * (contents[:old] == self._contents[:old])
        unplaced = (places == 0).nonzero()[0]
        places[unplaced] = [self._place_of.get(key, 0) for key in contents[unplaced].tolist()]
        self._contents, self._places = contents, places
        return IndexVectors(
            self._rows[: self._size],
            self._signs[:, : self._size],
            places >> _COUNT_BITS,
            places & (1 << _COUNT_BITS) - 1,
        )
