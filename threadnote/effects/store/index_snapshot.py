"""The index in memory: one state of it, and a reader that fetches the pages a query needs."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from attrs import evolve, field, frozen

from threadnote.effects.store.sql import Sql
from threadnote.pure.search.segment import COLUMNS, Ints, Mask, Postings, Segment, merge
from threadnote.pure.search.view import Scope, View, empty_view, extended

PAGE_POSTINGS = 16_384
_MAX_VIEWS = 8
_NO_POSTINGS: Postings = np.empty(0, np.uint32)


@frozen(eq=False)
class Sealed:
    """A stored segment, and which pages of its postings are still to be read.

    Threads that race to read a page write the same bytes, so no lock is needed.
    """

    name: int
    segment: Segment
    missing: bytearray

    @classmethod
    def unread(cls, name: int, segment: Segment) -> Self:
        return cls(name, segment, bytearray([1]) * (len(segment.postings) // PAGE_POSTINGS + 1))


@frozen(eq=False, kw_only=True)
class Snapshot:
    """One state of the index. `recent` merges the loose segments; `views` is a memo."""

    name: int = 0
    last_first: int = 0
    sealed: tuple[Sealed, ...] = ()
    recent: Segment | None = None
    views: dict[Scope, View] = field(factory=dict)

    def with_loose(self, name: int, loose: Sequence[Segment]) -> Self:
        """The state after more loose segments. Its views are extended when next used."""
        return evolve(
            self,
            name=name,
            last_first=loose[-1].first,
            recent=merge([self.recent, *loose] if self.recent else loose),
            views=self.views.copy(),
        )


def load_pages(sql: Sql, segment: Segment, first_page: int, last_page: int) -> None:
    """Fill in part of a sealed segment's postings."""
    for page, data in sql.rows(
        "SELECT page, data FROM index_pages WHERE first_slot = ? AND page BETWEEN ? AND ?",
        (segment.first, first_page, last_page),
    ):
        start = page * PAGE_POSTINGS
        segment.postings[start : start + PAGE_POSTINGS] = np.frombuffer(data, np.uint32)


class Reader:
    """A snapshot, as the `Corpus` of the transaction that saw it."""

    def __init__(self, sql: Sql, snapshot: Snapshot) -> None:
        self._sql = sql
        self._views = snapshot.views
        self._parts = [(part.segment, part.missing) for part in snapshot.sealed]
        if snapshot.recent:
            self._parts.append((snapshot.recent, bytearray()))
        self._segments = [segment for segment, _ in self._parts]
        self.name = snapshot.name
        self.size = self._segments[-1].end if self._segments else 0

    def view(self, scope: Scope, now: int) -> View:
        """What a search in `scope` sees at the instant `now`."""
        view = self._views.get(scope)
        if view is None or (scope.as_of is None and not view.holds_from <= now < view.expires):
            view = empty_view(scope, now)
        for segment in self._segments:
            if (seen := len(view.visible)) < segment.end:
                view = extended(view, segment.facts[seen - segment.first :], self, now)
        if scope not in self._views and len(self._views) >= _MAX_VIEWS:
            self._views.clear()
        self._views[scope] = view
        return view

    def postings(self, terms: Sequence[int]) -> list[Postings]:
        wanted = np.array(terms, np.int64)
        pieces: list[list[Postings]] = [[] for _ in terms]
        for segment, missing in self._parts:
            size, term_at, start_at = len(segment.terms), segment.terms.item, segment.starts.item
            places = segment.terms.searchsorted(wanted).tolist()
            for term, place, found in zip(terms, places, pieces, strict=True):
                if place < size and term_at(place) == term:
                    start, end = start_at(place), start_at(place + 1)
                    low, high = start // PAGE_POSTINGS, (end - 1) // PAGE_POSTINGS + 1
                    if missing.find(1, low, high) >= 0:
                        load_pages(self._sql, segment, low, high - 1)
                        missing[low:high] = bytes(high - low)
                    found.append(segment.postings[start:end])
        return [
            np.concatenate(found) if len(found) > 1 else found[0] if found else _NO_POSTINGS
            for found in pieces
        ]

    def known(self, terms: Sequence[int]) -> Mask:
        wanted = np.array(terms, np.int64)
        found = np.zeros(len(wanted), np.bool_)
        for segment in self._segments:
            found |= segment.terms.take(segment.terms.searchsorted(wanted), mode="clip") == wanted
        return found

    def facts(self, slots: Ints) -> Ints:
        rows = [segment.facts[places] for segment, places in self._split(slots)]
        return np.concatenate(rows) if rows else np.empty((0, COLUMNS), np.int64)

    def ids(self, slots: Ints) -> list[str]:
        return [
            note_id.decode()
            for segment, places in self._split(slots)
            for note_id in segment.ids[places].tolist()
        ]

    def column(self, column: int) -> Ints:
        parts = [segment.facts[:, column] for segment in self._segments]
        return np.concatenate(parts) if parts else np.empty(0, np.int64)

    def _split(self, slots: Ints) -> Iterator[tuple[Segment, Ints]]:
        start = 0
        ends = slots.searchsorted([segment.end for segment in self._segments]).tolist()
        for segment, end in zip(self._segments, ends, strict=True):
            if end > start:
                yield segment, slots[start:end] - segment.first
            start = end
