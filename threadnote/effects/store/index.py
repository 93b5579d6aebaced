"""The search index, kept in the same transaction as the notes.

A remember appends one small *loose* segment. Every so often the loose ones are *sealed* into a
large one, whose postings are cut into pages that are read only when a query needs them.

Like a commit in git, each segment is named by a hash of its content and of the name before it. So
the last name identifies the whole index, and what is cached under a name is right for every
transaction that sees that name, whatever has rolled back or been written since.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from attrs import evolve

from threadnote.effects.store import vectors
from threadnote.effects.store.index_snapshot import (
    PAGE_POSTINGS,
    Reader,
    Sealed,
    Snapshot,
    load_pages,
)
from threadnote.effects.store.sql import Sql
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.journal import Change
from threadnote.pure.memory.note import Note
from threadnote.pure.search import segment
from threadnote.pure.search.segment import Earlier, Segment
from threadnote.pure.search.similar import similar_ids
from threadnote.pure.search.terms import label
from threadnote.pure.search.view import Scope

SCHEMA = (
    # `loose` counts the slots written since the last seal, and is 0 for a sealed segment.
    """CREATE TABLE index_segments (
        first_slot INTEGER PRIMARY KEY, end_slot BIGINT NOT NULL, loose BIGINT NOT NULL,
        name BIGINT NOT NULL, data BLOB NOT NULL)""",
    """CREATE TABLE index_pages (
        first_slot BIGINT NOT NULL, page BIGINT NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (first_slot, page))""",
    *vectors.SCHEMA,
)

MAX_LOOSE = 64


class IndexCache:
    """The snapshot that a store saw last. Threads may share it: it is only ever replaced."""

    def __init__(self) -> None:
        self.snapshot = Snapshot()


class Index:
    """The index within one transaction."""

    def __init__(self, sql: Sql, cache: IndexCache) -> None:
        self._sql = sql
        self._cache = cache
        self.vectors = vectors.Vectors(sql)

    def reader(self) -> Reader:
        """The index as this transaction now sees it."""
        snapshot = self._cache.snapshot
        name = self._head()[2]
        if snapshot.name != name:
            snapshot = self._cache.snapshot = self._caught_up(snapshot) or self._reloaded(snapshot)
        return Reader(self._sql, snapshot)

    def add(self, changes: Sequence[Change]) -> None:
        """Index the notes as they are after `changes`, which are in the order they happened."""
        changes = [each for each in changes if segment.needs_slot(each.before, each.after)]
        if not changes:
            return
        end, loose, name = self._head()
        earlier = self._latest({each.after.id for each in changes if each.before is not None})
        added = segment.build(end, [each.after for each in changes], earlier)
        if loose + len(changes) < MAX_LOOSE:
            self._insert(added, name, loose + len(changes))
        else:
            self._seal(added, end - loose)

    def erase(self, versions: Sequence[Note]) -> None:
        """Remove every trace of the notes that these are versions of."""
        self.vectors.erase({segment.content_key(note) for note in versions})
        segments = self._take_from(0)
        if not segments:
            return
        whole = segment.merge(segments)
        for note_id in {note.id for note in versions}:
            if whole.end:
                whole = segment.without(whole, note_id)
        if whole.end:
            self._insert(whole, 0, loose=0)

    def clear(self) -> None:
        """Empty the index, before a rebuild. The vectors stay good."""
        self._delete_from(0)

    def similar(self, note: Note, limit: int) -> list[str]:
        """Ids of other active notes, global or of the same project, that share its rarest words."""
        reader = self.reader()
        scope = Scope(projects=frozenset([note.project] if note.project else []))
        return similar_ids(
            note, reader, reader.view(scope, to_microseconds(note.updated_at)), limit
        )

    def _head(self) -> tuple[Any, ...]:
        rows = self._sql.rows(
            "SELECT end_slot, loose, name FROM index_segments ORDER BY first_slot DESC LIMIT 1"
        )
        return rows[0] if rows else (0, 0, 0)

    def _caught_up(self, old: Snapshot) -> Snapshot | None:
        """The old snapshot with the loose segments that follow it, if that is all that is new."""
        rows = self._sql.rows(
            "SELECT name, loose, CASE WHEN loose > 0 THEN data END FROM index_segments"
            " WHERE first_slot >= ? ORDER BY first_slot",
            (old.last_first,),
        )
        if len(rows) < 2 or rows[0][0] != old.name or not all(row[1] for row in rows[1:]):
            return None
        return old.with_loose(rows[-1][0], [segment.decode(row[2]) for row in rows[1:]])

    def _reloaded(self, old: Snapshot) -> Snapshot:
        kept = {part.name: part for part in old.sealed}
        rows = self._sql.rows(
            "SELECT first_slot, name, CASE WHEN loose > 0 THEN data END FROM index_segments"
            " ORDER BY first_slot"
        )
        sealed = tuple(
            kept.get(name) or Sealed.unread(name, self._segment_at(first))
            for first, name, data in rows
            if data is None
        )
        snapshot = Snapshot(sealed=sealed)
        if sealed:
            snapshot = evolve(snapshot, name=sealed[-1].name, last_first=sealed[-1].segment.first)
        loose = [segment.decode(data) for _, _, data in rows if data is not None]
        return snapshot.with_loose(rows[-1][1], loose) if loose else snapshot

    def _segment_at(self, first: int) -> Segment:
        rows = self._sql.rows("SELECT data FROM index_segments WHERE first_slot = ?", (first,))
        return segment.decode(rows[0][0])

    def _latest(self, note_ids: Iterable[str]) -> dict[str, Earlier]:
        ids = list(note_ids)
        if not ids:
            return {}
        reader = self.reader()
        found = reader.postings([label("id", note_id) for note_id in ids])
        latest = sorted(
            (int(postings[-1]) >> segment.COUNT_BITS, note_id)
            for note_id, postings in zip(ids, found, strict=True)
            if len(postings)
        )
        facts = reader.facts(np.array([slot for slot, _ in latest], np.int64)).tolist()
        return {
            note_id: Earlier(slot, row) for (slot, note_id), row in zip(latest, facts, strict=True)
        }

    def _seal(self, added: Segment, first: int) -> None:
        """Seal the slots from `first` on, with any earlier segment that is small beside them.

        Each sealed segment stays larger than all later ones together, so there are only
        logarithmically many, and a posting is rewritten only logarithmically often.
        """
        earlier = self._sql.rows(
            "SELECT first_slot, end_slot, name FROM index_segments WHERE loose = 0"
            " ORDER BY first_slot"
        )
        while earlier and earlier[-1][1] - earlier[-1][0] <= added.end - first:
            first = earlier.pop()[0]
        merged = segment.merge([*self._take_from(first), added])
        self._insert(merged, earlier[-1][2] if earlier else 0, loose=0)

    def _take_from(self, first: int) -> list[Segment]:
        """Read whole, and delete, the segments from a slot on."""
        rows = self._sql.rows(
            "SELECT loose, data FROM index_segments WHERE first_slot >= ? ORDER BY first_slot",
            (first,),
        )
        segments = [segment.decode(data) for _, data in rows]
        for (loose, _), each in zip(rows, segments, strict=True):
            if not loose:
                load_pages(self._sql, each, 0, len(each.postings) // PAGE_POSTINGS)
        self._delete_from(first)
        return segments

    def _delete_from(self, first: int) -> None:
        self._sql.run("DELETE FROM index_segments WHERE first_slot >= ?", (first,))
        self._sql.run("DELETE FROM index_pages WHERE first_slot >= ?", (first,))

    def _insert(self, added: Segment, previous_name: int, loose: int) -> None:
        data = segment.encode(added, with_postings=loose > 0)
        hashed = blake2b(previous_name.to_bytes(8, signed=True), digest_size=8)
        # The facts hold a digest of each text, so the postings would add little but time.
        hashed.update(data)
        self._sql.run(
            "INSERT INTO index_segments VALUES (?, ?, ?, ?, ?)",
            (added.first, added.end, loose, int.from_bytes(hashed.digest(), signed=True), data),
        )
        if not loose:
            self._sql.many(
                "INSERT INTO index_pages VALUES (?, ?, ?)",
                [
                    (added.first, page, added.postings[start : start + PAGE_POSTINGS].tobytes())
                    for page, start in enumerate(range(0, len(added.postings), PAGE_POSTINGS))
                ],
            )
