"""The index in memory: one state of it, and a reader that fetches the pages a query needs."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Self
from zlib import crc32

import numpy as np
from attrs import field, frozen

from threadnote.effects.store.sql import Sql
from threadnote.pure.search.recent import Recent, no_recent, with_entries
from threadnote.pure.search.segment import Entry, Ints, Postings, Segment
from threadnote.pure.search.view import Scope, View, empty_view, extended

PAGE_POSTINGS = 16_384
# The number of the page that has the others' checksums. Segments of format 1 have none.
CHECKSUMS = -1
_MAX_VIEWS = 8


class IndexDamaged(ValueError):
    """Something that is derived from the notes is missing or garbled."""


@frozen(eq=False)
class StoredSegment:
    """A stored segment, and which pages of its postings are still to be read.

    Threads that race to read a page write the same bytes, so no lock is needed.
    """

    name: int
    segment: Segment
    missing: bytearray

    @classmethod
    def unread(cls, name: int, segment: Segment) -> Self:
        return cls(name, segment, bytearray([1]) * (len(segment.postings) // PAGE_POSTINGS + 1))


@frozen(eq=False)
class Snapshot:
    """One state of the index. `views` caches the view of each scope."""

    name: int = 0
    sealed: tuple[StoredSegment, ...] = ()
    recent: Recent = field(factory=lambda: no_recent(0))
    views: dict[Scope, View] = field(factory=dict)

    @property
    def last_first(self) -> int:
        """The first slot of the newest stored row, whose hash is `name`."""
        if self.sealed and not len(self.recent.facts):
            return self.sealed[-1].segment.first
        return self.recent.end - 1

    def with_loose(self, name: int, loose: Sequence[Entry]) -> "Snapshot":
        """The state after more loose entries. Its views are extended when next used."""
        return Snapshot(name, self.sealed, with_entries(self.recent, loose), self.views.copy())


def load_pages(sql: Sql, segment: Segment, first_page: int, last_page: int) -> None:
    """Fill in part of a sealed segment's postings."""
    statement = "SELECT page, data FROM index_pages WHERE first_slot = ? AND page BETWEEN ? AND ?"
    pages = dict(sql.rows(statement, (segment.first, first_page, last_page)))
    sums = dict(sql.rows(statement, (segment.first, CHECKSUMS, CHECKSUMS))).get(CHECKSUMS)
    for page in range(first_page, last_page + 1):
        room = segment.postings[page * PAGE_POSTINGS : (page + 1) * PAGE_POSTINGS]
        data = pages.get(page, b"")
        is_changed = sums and data and crc32(data) != np.frombuffer(sums, np.uint32)[page]
        if is_changed or len(data) != room.nbytes:
            raise IndexDamaged
        room[:] = np.frombuffer(data, np.uint32)


class Reader:
    """A snapshot, as the `Corpus` of the transaction that saw it."""

    def __init__(self, sql: Sql, snapshot: Snapshot) -> None:
        self._sql = sql
        self._views = snapshot.views
        self._sealed = snapshot.sealed
        self._recent = snapshot.recent
        self._parts: list[Segment | Recent] = [part.segment for part in snapshot.sealed]
        self._parts.append(snapshot.recent)
        self.name = snapshot.name
        self.size = snapshot.recent.end

    def view(self, scope: Scope, now: int) -> View:
        """What a search in `scope` sees at the instant `now`."""
        view = self._views.get(scope)
        if view is None or (scope.as_of is None and not view.holds_from <= now < view.expires):
            view = empty_view(scope, now)
        if len(view.visible) < self.size:
            for part in self._parts:
                if (seen := len(view.visible)) < part.end:
                    view = extended(view, part.facts[seen - part.first :], self, now)
        if scope not in self._views and len(self._views) >= _MAX_VIEWS:
            self._views.clear()
        self._views[scope] = view
        return view

    def postings(self, terms: Sequence[int]) -> list[Postings]:
        wanted = np.array(terms, np.int64)
        pieces: list[list[bytes | memoryview]] = [[] for _ in terms]
        for part in self._sealed:
            segment, missing = part.segment, part.missing
            known, starts, postings = segment.terms.data, segment.starts.data, segment.postings.data
            places = segment.terms.searchsorted(wanted).tolist()
            for term, place, found in zip(terms, places, pieces, strict=True):
                if place < len(known) and known[place] == term:
                    start, end = starts[place], starts[place + 1]
                    low, high = start // PAGE_POSTINGS, (end - 1) // PAGE_POSTINGS + 1
                    if missing.find(1, low, high) >= 0:
                        load_pages(self._sql, segment, low, high - 1)
                        missing[low:high] = bytes(high - low)
                    found.append(postings[start:end])
        recent = self._recent.postings
        return [
            np.frombuffer(b"".join([*found, recent.get(term, b"")]), np.uint32)
            for term, found in zip(terms, pieces, strict=True)
        ]

    def sizes(self, terms: Sequence[int]) -> list[int]:
        recent = self._recent.postings
        found = [len(recent.get(term, b"")) // 4 for term in terms]
        wanted = np.array(terms, np.int64)
        for part in self._sealed:
            known, starts = part.segment.terms, part.segment.starts.data
            places = known.searchsorted(wanted)
            where = places.tolist()
            for at in (known.take(places, mode="clip") == wanted).nonzero()[0].tolist():
                found[at] += starts[where[at] + 1] - starts[where[at]]
        return found

    def rows(self, slots: Iterable[int]) -> list[tuple[str, list[int]]]:
        firsts = [part.first for part in self._parts]
        found = []
        for slot in slots:
            part = self._parts[bisect_right(firsts, slot) - 1]
            place = slot - part.first
            found.append((part.ids.item(place).decode(), part.facts[place].tolist()))
        return found

    def facts(self, slots: Ints) -> Ints:
        ends = slots.searchsorted([part.end for part in self._parts]).tolist()
        runs = zip(self._parts, [0, *ends], ends, strict=False)
        return np.concatenate(
            [part.facts[slots[start:end] - part.first] for part, start, end in runs]
        )

    def column(self, column: int) -> Ints:
        return np.concatenate([part.facts[:, column] for part in self._parts])
