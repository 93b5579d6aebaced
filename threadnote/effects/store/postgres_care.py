"""Looking after a store in PostgreSQL: examining, vacuuming and copying it. These calls block."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from threadnote.effects.store import sqlite_care, sqlite_file, tables
from threadnote.effects.store.index import IndexCache
from threadnote.effects.store.migrations import Migration
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.pure.outcome import Failure, Outcome, Success

if TYPE_CHECKING:
    from threadnote.effects.store.postgres_connection import Connection

# Rewriting a table stops its readers on every machine, so `purge` does it only where it is brief.
_QUICK_TO_REWRITE = 16 * 1024 * 1024
_OURS = "relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"


def size_of(connection: "Connection") -> int:
    return sum(_sizes(connection).values())


def faults_of(connection: "Connection") -> tuple[str, ...]:
    """Tables that are missing, and indexes that the server will not use."""
    missing = sorted({table.name for table in tables.TABLES} - _sizes(connection).keys())
    invalid = connection.rows(
        "SELECT relname::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid "
        f"WHERE {_OURS} AND NOT indisvalid"
    )
    return (
        *(f"the table {name} is missing" for name in missing),
        *(f"the index {name} is invalid" for (name,) in invalid),
    )


def purge(connection: "Connection") -> None:
    """Vacuum every table, and rewrite those small enough for that to be quick.

    A plain vacuum frees deleted rows, but their bytes stay in a page until it is reused.
    """
    for name, size in _sizes(connection).items():
        options = "FULL, ANALYZE" if size < _QUICK_TO_REWRITE else "ANALYZE"
        connection.rows(f'VACUUM ({options}) "{name}"')


def rewrite(connection: "Connection") -> None:
    """Write every table and index afresh, whatever its size."""
    for name in _sizes(connection):
        connection.rows(f'VACUUM (FULL, ANALYZE) "{name}"')


def write_file(
    source: Transaction, path: Path, migrations: Sequence[Migration]
) -> Outcome[None, StoreProblem]:
    """Write what a transaction sees as a SQLite store."""

    def fill(file: sqlite_file.Connection) -> None:
        sqlite_file.migrate(file, migrations)
        with file.transaction("BEGIN"):
            target = Transaction(file, IndexCache())
            for table in tables.TABLES:
                for rows in tables.pages(source, table):
                    trio.from_thread.check_cancelled()
                    tables.insert(target, table, rows)
            file.raw.commit()

    try:
        sqlite_care.write_checked(path, fill)
    except (sqlite3.Error, OSError) as error:
        if problem := sqlite_file.problem_of(str(path), error):
            return Failure(problem)
        raise
    return Success(None)


def _sizes(connection: "Connection") -> dict[str, int]:
    return dict(
        connection.rows(
            "SELECT relname::text, pg_total_relation_size(oid) FROM pg_class "
            f"WHERE {_OURS} AND relkind = 'r'"
        )
    )
