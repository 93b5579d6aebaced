"""Searching vectors with pgvector, so that a short-lived client need not fetch them.

The `vectors` table is the source of truth, as in SQLite. `vector_rows` is derived from it: a row
for each passage, under an HNSW index for each model. The server only proposes candidates. They are
fetched and scored by the same code as in SQLite, so a note has the same score in both.
"""

from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256

import numpy as np
from attrs import frozen

from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.sql import Sql
from threadnote.effects.store.vectors import Vectors
from threadnote.effects.store.vectors_memory import VectorMemory
from threadnote.pure.search.meaning import IndexVectors, Rows, row_type
from threadnote.pure.search.segment import CONTENT, Floats, Ints

CANDIDATES = 300
# A filter that leaves fewer than this, or than this share, is searched exactly: the graph would
# have to be walked a long way to find its few notes.
EXACT_BELOW = 4000
_EXACT_BELOW_SHARE = 0.15
_MOST_DIMENSIONS = 4000
# Fetching every vector costs about as much as this many searches on the server, each of which is
# several times slower than one in memory. So after this many, a process loads all the vectors.
SEARCHES_ON_SERVER = 10
# About 100 MB with the default model.
_MOST_HELD = 250_000

_HAS_TABLE = (
    "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'vector_rows'"
)
_INSTALL = """DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
    EXCEPTION WHEN OTHERS THEN NULL; END $$"""
_IS_USABLE = """SELECT 1 FROM pg_extension WHERE extname = 'vector'
    AND string_to_array(extversion, '.')::int[] >= '{0,8}' AND to_regtype('halfvec') IS NOT NULL"""
_SCHEMA = (
    "CREATE TABLE vector_rows (position BIGINT NOT NULL, model BIGINT NOT NULL, embedding halfvec)",
    "ALTER TABLE vector_rows ALTER embedding SET STATISTICS 0",
    "CREATE INDEX vector_rows_by_position ON vector_rows (position)",
    """CREATE FUNCTION erase_vector_rows() RETURNS trigger LANGUAGE plpgsql
       AS 'BEGIN DELETE FROM vector_rows WHERE position = OLD.position; RETURN NULL; END'""",
    """CREATE TRIGGER erase_vector_rows AFTER UPDATE OR DELETE ON vectors
       FOR EACH ROW EXECUTE FUNCTION erase_vector_rows()""",
)
_SET = "SELECT set_config(?, ?, true)"
_SEARCHING = {
    "hnsw.ef_search": 2 * CANDIDATES,
    "hnsw.iterative_scan": "relaxed_order",
    "hnsw.scan_mem_multiplier": 8,
}
# One process, because containers seldom have the shared memory for several.
_BUILDING = {"maintenance_work_mem": "256MB", "max_parallel_maintenance_workers": 0}


def index_new(sql: Sql, model: str, dimensions: int) -> None:
    """Add new vectors to the pgvector index. Without pgvector, clients search in memory instead."""
    if dimensions > _MOST_DIMENSIONS or not (sql.rows(_HAS_TABLE) or _create(sql)):
        return
    number, position = _number_of(model), _indexed_until(sql, model)
    first = position == 0
    while page := Vectors(sql).after(model, position):
        sql.many(
            "INSERT INTO vector_rows VALUES (?, ?, ?)",
            (
                (at, number, _halfvec(row["codes"] * row["scale"]))
                for at, _, data in page
                for row in np.frombuffer(data, row_type(dimensions))
            ),
        )
        position = page[-1][0]
    # Building after the first rows are in is many times faster, which matters for a copied store.
    if first and position:
        sql.many(_SET, _BUILDING.items())
        sql.run(
            f"CREATE INDEX IF NOT EXISTS vector_rows_{number} ON vector_rows USING hnsw "
            f"((embedding::halfvec({dimensions})) halfvec_ip_ops) WHERE model = {number}"
        )


class ServerVectors(VectorMemory):
    """A VectorMemory that searches on the server, and at first fetches no vectors.

    It tracks only which texts have one. Without pgvector, or after many searches, it loads them
    all.
    """

    def __init__(self, model: str, dimensions: int) -> None:
        super().__init__(model, dimensions)
        self._dimensions = dimensions
        self._on_server = False
        self._searches = 0
        self._holds_all = False
        self._seen_until = 0
        # By content: its position (0 if it is not stored yet) and its number of rows.
        self._known: dict[int, tuple[int, int]] = {}
        self._unsaved: dict[int, bytes] = {}
        self._slots: Ints = np.empty((3, 0), np.int64)

    def embedded(self, vectors: Vectors, reader: Reader) -> IndexVectors:
        if not self._asks_server(vectors.sql, reader.size):
            return super().embedded(vectors, reader)
        with self._lock:
            self._catch_up(vectors.sql)
            contents, positions, counts = self._slots = self._located(reader.column(CONTENT))
            unsaved, last = dict(self._unsaved), self._seen_until
        # Zeroed memory costs nothing until a row is written to it.
        rows = np.zeros(int(counts.sum()), row_type(self._dimensions))
        firsts = counts.cumsum() - counts
        search = _Search(
            vectors.sql, self._model, last, contents, positions, firsts, rows, unsaved, self._drop
        )
        return IndexVectors(rows, np.empty((0, 0), np.uint64), firsts, counts, search)

    def add(self, vectors: Mapping[int, bytes]) -> None:
        with self._lock:
            if self._holds_all or not self._on_server:
                return self._append(vectors, 0)
            self._unsaved.update(vectors)
            for content, data in vectors.items():
                self._known[content] = (0, len(data) // self._rows.itemsize)
        return None

    def _asks_server(self, sql: Sql, size: int) -> bool:
        with self._lock:
            self._searches += 1
            if self._searches > SEARCHES_ON_SERVER and size <= _MOST_HELD and not self._holds_all:
                self._holds_all = True
                self._append(self._unsaved, 0)
                self._known, self._unsaved, self._seen_until = {}, {}, 0
        if self._holds_all:
            return False
        self._on_server = self._on_server or bool(sql.rows(_HAS_TABLE))
        return self._on_server

    def _drop(self, contents: Iterable[int]) -> None:
        """Drop the cache entries of vectors that were deleted on the server.

        A vector is deleted when any note with its text is forgotten. The next recall recomputes it.
        """
        with self._lock:
            for content in contents:
                self._known.pop(content, None)
            self._slots = self._slots[:, :0]

    def _catch_up(self, sql: Sql) -> None:
        for position, content, size in sql.rows(
            "SELECT position, content, length(data) FROM vectors "
            "WHERE position > ? AND model = ? AND content IS NOT NULL ORDER BY position",
            (self._seen_until, self._model),
        ):
            if content in self._known:
                self._slots = self._slots[:, :0]
            self._known[content] = (position, size // self._rows.itemsize)
            self._unsaved.pop(content, None)
            self._seen_until = position

    def _located(self, contents: Ints) -> Ints:
        """Each slot's content, position and count. Only what may have changed is looked up."""
        slots = np.zeros((3, len(contents)), np.int64)
        old = min(len(contents), self._slots.shape[1])
        slots[:, :old] = self._slots[:, :old] * (contents[:old] == self._slots[0, :old])
        slots[0] = contents
        if len(open_slots := (slots[1] == 0).nonzero()[0]):
            found = [self._known.get(each, (0, 0)) for each in contents[open_slots].tolist()]
            slots[1:, open_slots] = np.array(found).T
        return slots


@frozen(eq=False)
class _Search:
    """The `Remote` of one transaction. `last` is the highest vector position that it can see."""

    sql: Sql
    model: str
    last: int
    contents: Ints
    positions: Ints
    firsts: Ints
    rows: Rows
    unsaved: Mapping[int, bytes]
    report_gone: Callable[[Iterable[int]], None]

    def nearest(self, query: Floats, slots: Ints) -> Ints:
        positions = self.positions[slots]
        indexed = (positions > 0) & (positions <= _indexed_until(self.sql, self.model))
        among = positions[indexed]
        found: list[int] = []
        if len(among) >= max(EXACT_BELOW, _EXACT_BELOW_SHARE * len(self.positions)):
            found = self._by_graph(query, among)
        # The walk may also have given up, in a region that the filter excludes.
        if len(found) < CANDIDATES:
            found = self._exactly(query, among)
        nearest: Ints = slots[~indexed | np.isin(positions, found)]
        return nearest

    def load(self, slots: Ints) -> None:
        contents = self.contents[slots]
        statement = "SELECT content, data FROM vectors WHERE content = ANY(?) AND model = ?"
        found = {**self.unsaved, **dict(self.sql.rows(statement, (_array(contents), self.model)))}
        if gone := set(contents.tolist()) - found.keys():
            self.report_gone(gone)
        memory = self.rows.view(np.uint8).data
        starts = self.firsts[slots] * self.rows.itemsize
        for content, start in zip(contents.tolist(), starts.tolist(), strict=True):
            data = found.get(content, b"")
            memory[start : start + len(data)] = data

    def _by_graph(self, query: Floats, among: Ints) -> list[int]:
        """Find the nearest of the positions `among`, using the HNSW index.

        The filter (project, tags, kind or date) is sent as a bitmap with one bit per position.
        """
        wanted = np.zeros(self.last + 1, np.bool_)
        wanted[among] = True
        self.sql.many(_SET, _SEARCHING.items())
        # The model is written out, so that its partial index is chosen when this is planned.
        rows = self.sql.rows(
            f"SELECT position FROM vector_rows WHERE model = {_number_of(self.model)} "
            "AND get_bit(?::bytea, position) = 1 "
            f"ORDER BY embedding::halfvec({len(query)}) <#> ?::halfvec LIMIT {CANDIDATES}",
            (np.packbits(wanted, bitorder="little").tobytes(), _halfvec(query)),
        )
        return [row[0] for row in rows]

    def _exactly(self, query: Floats, among: Ints) -> list[int]:
        rows = self.sql.rows(
            "SELECT position FROM vector_rows WHERE position = ANY(?) "
            f"ORDER BY embedding <#> ?::halfvec LIMIT {CANDIDATES}",
            (_array(among), _halfvec(query)),
        )
        return [row[0] for row in rows]


def _create(sql: Sql) -> bool:
    sql.run(_INSTALL)
    if not sql.rows(_IS_USABLE):
        return False
    for statement in _SCHEMA:
        sql.run(statement)
    return True


def _indexed_until(sql: Sql, model: str) -> int:
    statement = "SELECT position FROM vector_rows WHERE model = ? ORDER BY position DESC LIMIT 1"
    rows = sql.rows(statement, (_number_of(model),))
    return int(rows[0][0]) if rows else 0


def _number_of(model: str) -> int:
    return int.from_bytes(sha256(model.encode()).digest()[:6])


def _halfvec(vector: Floats) -> bytes:
    """pgvector's binary form: the length, two spare bytes, and big-endian half floats."""
    return len(vector).to_bytes(2) + b"\0\0" + vector.astype(">f2").tobytes()


def _array(numbers: Ints) -> str:
    return "{" + ",".join(map(str, numbers.tolist())) + "}"
