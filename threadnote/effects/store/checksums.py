"""The checksums of notes, journal entries and records. They are part of the stored format.

A database checks its page structure, but does not notice a changed byte inside a row. CRC-32
detects accidental damage, at a small fraction of the cost of decoding the row. It does not protect
against tampering.
"""

from zlib import crc32

from threadnote.effects.store.sql import Sql, check_advanced

_PAGE = 500
# By table: the columns that find a row, and those that its checksum covers, in order.
_COVERED = {
    "notes": (("position",), ("body",)),
    "journal": (("note_id", "version"), ("note_id", "version", "action", "author", "patches")),
    "records": (("collection", "key"), ("key", "body")),
}


class RowDamaged(ValueError):
    """A row no longer matches its checksum. The argument says what the row holds."""

    @property
    def detail(self) -> str:
        return f"{self.args[0]} does not match its checksum"


def checksum_of(*columns: object) -> int:
    """The checksum of a row's columns.

    >>> checksum_of("tn_1", 2)
    2036590219
    """
    return crc32("\0".join(map(str, columns)).encode(errors="surrogatepass"))


def add_checksums(sql: Sql) -> None:
    """Give every row the checksum of what it holds now."""
    for table, (keys, covered) in _COVERED.items():
        key, marks = ", ".join(keys), ", ".join("?" * len(keys))
        select = f"SELECT {key}, {', '.join(covered)} FROM {table}"
        update = f"UPDATE {table} SET checksum = ? WHERE ({key}) = ({marks})"
        order, size = f"ORDER BY {key} LIMIT {_PAGE}", len(keys)
        rows = sql.rows(f"{select} {order}")
        while rows:
            sql.many(update, [(checksum_of(*row[size:]), *row[:size]) for row in rows])
            last = rows[-1][:size]
            if rows := sql.rows(f"{select} WHERE ({key}) > ({marks}) {order}", last):
                check_advanced(last, rows[-1][:size])
