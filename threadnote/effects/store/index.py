"""The search index, kept in the same transaction as the notes.

A remember appends one small row, a *loose* entry. Every so often those are *sealed* into a
segment, whose postings are cut into pages that are read only when a query needs them.

Like a commit in git, each row is named by a hash of its content and of the name before it. So
the last name identifies the whole index, and what is cached under a name is right for every
transaction that sees that name, whatever has rolled back or been written since.
"""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np

from threadnote.effects.store import vectors
from threadnote.effects.store.index_snapshot import (
    CHECKSUMS,
    PAGE_POSTINGS,
    IndexDamaged,
    Reader,
    Snapshot,
    StoredSegment,
    load_pages,
)
from threadnote.effects.store.sql import Sql
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.journal import Change
from threadnote.pure.memory.note import Note
from threadnote.pure.search import segment
from threadnote.pure.search.recent import decode_entry, encode_entry, no_recent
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

# Every process that opens the store reads all the loose entries.
MAX_LOOSE = 96
_LOOSE_BYTES = 32_768


class IndexCache:
    """A cache of the two most recent index snapshots.

    Threads may share it, because snapshots are replaced and never modified. The older snapshot
    serves readers while a write is in progress, and after a rollback.
    """

    def __init__(self) -> None:
        self.snapshots = (Snapshot(), Snapshot())
        self.was_whole = False


class Index:
    """The index within one transaction."""

    def __init__(self, sql: Sql, cache: IndexCache) -> None:
        self._sql = sql
        self._cache = cache
        self.vectors = vectors.Vectors(sql)

    def reader(self) -> Reader:
        """The index as this transaction now sees it."""
        newer, older = self._cache.snapshots
        name = self._head()[2]
        if name in (newer.name, older.name):
            return Reader(self._sql, newer if name == newer.name else older)
        for base in (newer, older):
            if snapshot := self._caught_up(base):
                break
        else:
            snapshot = base = self._reloaded(newer)
            self._cache.was_whole = False
        self._cache.snapshots = snapshot, base
        return Reader(self._sql, snapshot)

    def whole_reader(self) -> Reader:
        """Like `reader`, but raise IndexDamaged if any note is missing from the index.

        Searches use this, so that a note lost from the index is not reported as no match.
        """
        reader = self.reader()
        if not self._cache.was_whole:
            if not self.has_every_note():
                raise IndexDamaged
            self._cache.was_whole = True
        return reader

    def has_every_note(self) -> bool:
        originals = int((self.reader().column(segment.REPLACES) < 0).sum())
        return bool(originals == self._sql.rows("SELECT count(*) FROM notes")[0][0])

    def add(self, changes: Sequence[Change], analysed: Mapping[str, bytes] | None = None) -> None:
        """Index the notes as they are after `changes`, which are in the order they happened."""
        changes = [each for each in changes if segment.needs_slot(each.before, each.after)]
        if not changes:
            return
        end, loose, name = self._head()
        earlier = self._latest({each.after.id for each in changes if each.before is not None})
        added = segment.entries(end, [each.after for each in changes], earlier, analysed or {})
        if loose + len(added) > MAX_LOOSE or any(len(each.terms) > _LOOSE_BYTES for each in added):
            self._seal(segment.build(end, added), end - loose)
            return
        for count, entry in enumerate(added):
            slot = end + count
            name = self._insert(slot, slot + 1, loose + count + 1, name, encode_entry(entry))

    def erase(self, versions: Sequence[Note]) -> None:
        """Remove every trace of the notes that these are versions of."""
        # Check first: rewriting computes a new hash, after which damage would look like a bug.
        if not self.is_intact():
            raise IndexDamaged
        self.vectors.erase({segment.content_key(note) for note in versions})
        segments = self._take_from(0)
        if not segments:
            return
        whole = segment.merge(segments)
        if whole.end:
            whole = segment.without(whole, *{note.id for note in versions})
        if whole.end:
            self._insert_sealed(whole, 0)

    def clear(self) -> None:
        """Empty the index before a rebuild. The stored vectors remain valid."""
        self._delete_from(0)

    def similar(self, note: Note, limit: int) -> list[str]:
        """Ids of other active notes, global or of the same project, that share its rarest words."""
        reader = self.reader()
        scope = Scope(projects=frozenset([note.project] if note.project else []))
        return similar_ids(
            note, reader, reader.view(scope, to_microseconds(note.updated_at)), limit
        )

    def is_intact(self) -> bool:
        """Whether every row matches its hash and every posting has a valid slot. Reads it all."""
        try:
            return all(
                int(each.postings.max(initial=0)) >> segment.COUNT_BITS < each.end
                for each in self._read_from(0)
            )
        except IndexDamaged:
            return False

    def _head(self) -> tuple[Any, ...]:
        rows = self._sql.rows(
            "SELECT end_slot, loose, name FROM index_segments ORDER BY first_slot DESC LIMIT 1"
        )
        return rows[0] if rows else (0, 0, 0)

    def _caught_up(self, old: Snapshot) -> Snapshot | None:
        """Extend a snapshot with new loose entries. Returns None if anything else has changed."""
        rows = self._sql.rows(
            "SELECT name, loose, CASE WHEN loose > 0 THEN data END FROM index_segments"
            " WHERE first_slot >= ? ORDER BY first_slot",
            (old.last_first,),
        )
        if len(rows) < 2 or rows[0][0] != old.name or not all(row[1] for row in rows[1:]):
            return None
        loose = [_named(before[0], row[0], row[2]) for before, row in pairwise(rows)]
        return old.with_loose(rows[-1][0], [*map(decode_entry, loose)])

    def _reloaded(self, old: Snapshot) -> Snapshot:
        kept = {part.name: part for part in old.sealed}
        rows = self._sql.rows(
            "SELECT first_slot, name, CASE WHEN loose > 0 THEN data END FROM index_segments"
            " ORDER BY first_slot"
        )
        chain: list[Any] = [(before[1], *row) for before, row in pairwise([(0, 0, b""), *rows])]
        sealed = tuple(
            kept.get(name) or StoredSegment.unread(name, self._segment_at(first, previous, name))
            for previous, first, name, data in chain
            if data is None
        )
        snapshot = Snapshot()
        if sealed:
            snapshot = Snapshot(sealed[-1].name, sealed, no_recent(sealed[-1].segment.end))
        loose = [
            decode_entry(_named(previous, name, data))
            for previous, _, name, data in chain
            if data is not None
        ]
        return snapshot.with_loose(rows[-1][1], loose) if loose else snapshot

    def _segment_at(self, first: int, previous: int, name: int) -> Segment:
        rows = self._sql.rows("SELECT data FROM index_segments WHERE first_slot = ?", (first,))
        return segment.decode(_named(previous, name, rows[0][0]))

    def _latest(self, note_ids: Iterable[str]) -> dict[str, Earlier]:
        ids = list(note_ids)
        if not ids:
            return {}
        reader = self.reader()
        found = reader.postings([label("id", note_id) for note_id in ids])
        slots = [int(postings[-1]) >> segment.COUNT_BITS for postings in found if len(postings)]
        rows = zip(slots, reader.rows(slots), strict=True)
        return {note_id: (slot, row) for slot, (note_id, row) in rows}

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
        self._insert_sealed(merged, earlier[-1][2] if earlier else 0)

    def _take_from(self, first: int) -> list[Segment]:
        """Read the segments from a slot on, with all their postings, and delete them."""
        segments = self._read_from(first)
        self._delete_from(first)
        return segments

    def _read_from(self, first: int) -> list[Segment]:
        """Read the segments from a slot on, with all their postings, and verify their hashes.

        Without the check, a merge would give damaged data a valid hash.
        """
        rows = self._sql.rows(
            "SELECT first_slot, loose, data, name, end_slot FROM index_segments"
            " WHERE first_slot >= ? ORDER BY first_slot",
            (first,),
        )
        earlier = self._sql.rows(
            "SELECT name FROM index_segments WHERE first_slot < ? ORDER BY first_slot DESC LIMIT 1",
            (first,),
        )
        reached, previous = first, earlier[0][0] if earlier else 0
        for start, _, data, name, end in rows:
            if start != reached:
                raise IndexDamaged
            _named(previous, name, data)
            reached, previous = end, name
        segments = [segment.decode(row[2]) for row in rows if not row[1]]
        for each in segments:
            load_pages(self._sql, each, 0, len(each.postings) // PAGE_POSTINGS)
        if rest := rows[len(segments) :]:
            segments.append(segment.build(rest[0][0], [decode_entry(row[2]) for row in rest]))
        return segments

    def _delete_from(self, first: int) -> None:
        self._sql.run("DELETE FROM index_segments WHERE first_slot >= ?", (first,))
        self._sql.run("DELETE FROM index_pages WHERE first_slot >= ?", (first,))

    def _insert_sealed(self, added: Segment, previous_name: int) -> None:
        # The name leaves out the postings, which follow from what it does cover.
        self._insert(added.first, added.end, 0, previous_name, segment.encode(added))
        starts = range(0, len(added.postings), PAGE_POSTINGS)
        pages = [added.postings[start : start + PAGE_POSTINGS].tobytes() for start in starts]
        sums = np.array([crc32(page) for page in pages], np.uint32).tobytes()
        self._sql.many(
            "INSERT INTO index_pages VALUES (?, ?, ?)",
            [(added.first, *each) for each in ((CHECKSUMS, sums), *enumerate(pages))],
        )

    def _insert(self, first: int, end: int, loose: int, previous_name: int, data: bytes) -> int:
        """Store a row, and give its name."""
        name = _name_after(previous_name, data)
        statement = "INSERT INTO index_segments VALUES (?, ?, ?, ?, ?)"
        self._sql.run(statement, (first, end, loose, name, data))
        return name


def _named(previous_name: int, name: int, data: bytes) -> bytes:
    """Return a row's data after checking it against its name. Raises IndexDamaged on a mismatch."""
    if _name_after(previous_name, data) != name:
        raise IndexDamaged
    return data


def _name_after(previous_name: int, data: bytes) -> int:
    hashed = sha256(previous_name.to_bytes(8, signed=True))
    hashed.update(data)
    return int.from_bytes(hashed.digest()[:8], signed=True)
