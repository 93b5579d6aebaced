"""The minimal SQL interface that the parts of a transaction need from a database."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

# Under every database's limit on parameters in one statement.
_BATCH = 500


class Sql(Protocol):
    """Statements with `?` placeholders, inside a transaction that someone else began."""

    def rows(self, statement: str, params: Sequence[Any] = ()) -> list[Any]:
        """Run a query and give all of its rows, as tuples."""

    def run(self, statement: str, params: Sequence[Any] = ()) -> None:
        """Run a change without waiting for a server's reply. A later call may raise its error."""

    def changed(self, statement: str, params: Sequence[Any] = ()) -> int:
        """Run a change and give the number of rows that it touched."""

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one change for each row of parameters."""


def rows_among(
    sql: Sql, statement: str, values: Iterable[Any], params: Sequence[Any] = ()
) -> Iterator[Any]:
    """Run a query whose last parameters are a list, written `IN ({})`, however long the list."""
    listed = list(values)
    for start in range(0, len(listed), _BATCH):
        batch = listed[start : start + _BATCH]
        yield from sql.rows(statement.format(",".join("?" * len(batch))), [*params, *batch])


def check_advanced(start: Any, last: Any) -> Any:
    """Return a page's last key, after checking that it is past the page's `start`.

    A damaged file can give keys out of order, and then the same page would be read for ever.
    """
    if last <= start:
        raise ValueError("stored rows are out of order")
    return last


def prefix_range(prefix: str) -> tuple[str, str]:
    """The half-open range of texts that start with `prefix`. Unlike LIKE, it has no wildcards."""
    return prefix, prefix + "\U0010ffff"
