"""A store as plain rows, which are the same in every database. Copying a store uses these.

Only the names of local collections differ between stores. They are returned as a single-home store
would have them, and the records of other homes are left out.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from threadnote.effects.store.note_rows import COLUMNS
from threadnote.effects.store.records import plain_name, stored_name
from threadnote.effects.store.service import Transaction
from threadnote.effects.store.sql import check_advanced

Row: TypeAlias = tuple[Any, ...]

# The collection in which a copy records its progress. It is not itself copied.
BOOKKEEPING = "local.fleet.copying"


class Table(NamedTuple):
    """A table to copy. A row is its `key` columns followed by the `rest`.

    `page` is the number of rows read at a time, chosen to be a few megabytes at most.
    """

    name: str
    key: tuple[str, ...]
    rest: tuple[str, ...] = ()
    page: int = 1000

    def key_of(self, row: Row) -> Row:
        return row[: len(self.key)]


# The index comes last, so that a search of a partial copy never finds a note that is missing.
TABLES = (
    Table("journal", ("note_id", "version"), ("action", "author", "patches", "checksum")),
    Table(
        "notes",
        ("position",),
        tuple(COLUMNS.split(", ")),
    ),
    Table("labels", ("label", "note_id")),
    Table("records", ("collection", "key"), ("scope", "at", "body", "checksum")),
    Table("record_notes", ("collection", "key", "note_id")),
    Table("vectors", ("position",), ("model", "content", "data")),
    Table("index_pages", ("first_slot", "page"), ("data",), page=64),
    Table("index_segments", ("first_slot",), ("end_slot", "loose", "name", "data")),
)


def page(tx: Transaction, table: Table, after: Row | None) -> tuple[list[Row], Row | None]:
    """Read a page of rows. Also returns the `after` for the next page, or None at the end."""
    key = ", ".join(table.key)
    where = "" if after is None else f"WHERE ({key}) > ({_marks(table.key)})"
    columns = ", ".join(table.key + table.rest)
    rows = tx.sql.rows(
        f"SELECT {columns} FROM {table.name} {where} ORDER BY {key} LIMIT {table.page}", after or ()
    )
    last = table.key_of(rows[-1]) if len(rows) == table.page else None
    if after and last:
        check_advanced(after, last)
    if table.key[0] == "collection":
        named = ((plain_name(row[0], tx.home), *row[1:]) for row in rows)
        rows = [row for row in named if row[0] not in (None, BOOKKEEPING)]
    return rows, last


def pages(tx: Transaction, table: Table) -> Iterator[list[Row]]:
    rows, after = page(tx, table, None)
    yield rows
    while after is not None:
        rows, after = page(tx, table, after)
        yield rows


def insert(tx: Transaction, table: Table, rows: Iterable[Row]) -> None:
    columns = table.key + table.rest
    statement = f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({_marks(columns)})"
    tx.sql.many(statement, _as_stored(tx, table, rows))


def delete(tx: Transaction, table: Table, keys: Iterable[Row]) -> None:
    condition = " AND ".join(f"{column} = ?" for column in table.key)
    tx.sql.many(f"DELETE FROM {table.name} WHERE {condition}", _as_stored(tx, table, keys))


def _as_stored(tx: Transaction, table: Table, rows: Iterable[Row]) -> Iterable[Row]:
    if table.key[0] != "collection":
        return rows
    return [(stored_name(row[0], tx.home), *row[1:]) for row in rows]


def _marks(columns: Sequence[str]) -> str:
    return ", ".join("?" * len(columns))
