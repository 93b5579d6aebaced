"""Stored vectors, each under its model and a digest of the text that it was made from.

A vector is a pure function of those two. So vectors outlive a rebuild of the index, serve every
version of a note that has the same text, and a copy in memory can never be wrong, only incomplete.
"""

from collections.abc import Iterable, Mapping

from threadnote.effects.store.sql import Sql, check_advanced

_PAGE = 2000

SCHEMA = (
    """CREATE TABLE vectors (
        position INTEGER PRIMARY KEY, model TEXT NOT NULL, content BIGINT, data BLOB NOT NULL)""",
    "CREATE UNIQUE INDEX vectors_by_content ON vectors (content, model)",
)


class Vectors:
    """The vectors within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self.sql = sql

    def put(self, model: str, vectors: Mapping[int, bytes]) -> None:
        """Store vectors by content digest. One that is there already stays."""
        last = self.sql.rows("SELECT max(position) FROM vectors")[0][0] or 0
        self.sql.many(
            "INSERT INTO vectors VALUES (?, ?, ?, ?) ON CONFLICT (content, model) DO NOTHING",
            [(at, model, *vector) for at, vector in enumerate(vectors.items(), last + 1)],
        )

    def after(self, model: str, position: int) -> list[tuple[int, int, bytes]]:
        """The position, digest and data of the next few that were stored after `position`."""
        rows = self.sql.rows(
            "SELECT position, content, data FROM vectors WHERE position > ? AND model = ?"
            f" AND content IS NOT NULL ORDER BY position LIMIT {_PAGE}",
            (position, model),
        )
        if rows:
            check_advanced(position, rows[-1][0])
        return rows

    def contents(self, model: str) -> list[int]:
        """The digests that have a vector."""
        statement = "SELECT content FROM vectors WHERE model = ? AND content IS NOT NULL"
        return [row[0] for row in self.sql.rows(statement, (model,))]

    def erase(self, contents: Iterable[int]) -> None:
        # The rows stay, empty, so that a position is never used twice and `after` misses nothing.
        self.sql.many(
            "UPDATE vectors SET content = NULL, data = ? WHERE content = ?",
            [(b"", content) for content in contents],
        )

    def clear(self, keep: Iterable[str] = ()) -> None:
        """Delete the vectors of every model but those to keep."""
        models = ["", *keep]
        self.sql.run(
            f"DELETE FROM vectors WHERE model NOT IN ({','.join('?' * len(models))})", models
        )
