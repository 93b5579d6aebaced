"""Looking after one SQLite file: examining, copying and removing it. These calls block."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import trio

from threadnote.effects.drafts import draft_path
from threadnote.effects.store import sqlite_file
from threadnote.effects.store.sqlite_file import Connection

_MOST_FAULTS = 5
_COMPANIONS = ("-wal", "-shm", "-journal")


def faults_of(connection: Connection) -> tuple[str, ...]:
    """What SQLite finds wrong with the pages, tables and indexes of the file."""
    rows = connection.rows(f"PRAGMA integrity_check({_MOST_FAULTS})")
    lines = [line for (text,) in rows for line in text.splitlines() if not line.startswith("***")]
    return () if lines == ["ok"] else tuple(lines[:_MOST_FAULTS])


def size_of(connection: Connection) -> int:
    return connection.pragma("page_count") * connection.pragma("page_size")


def reindex(connection: Connection) -> None:
    connection.run("REINDEX")


def copy(connection: Connection, target: Path) -> None:
    # In one step, since a write by another process would restart a copy made in several.
    write_checked(target, lambda file: connection.raw.backup(file.raw, progress=_stop_if_cancelled))


def write_checked(target: Path, fill: Callable[[Connection], None]) -> None:
    """Fill a new file, which appears at `target` only once it is whole and found sound."""
    draft = draft_path(target.parent)
    try:
        sqlite_file.create(draft)
        with closing(Connection(draft)) as copied:
            fill(copied)
            if faults := faults_of(copied):
                raise sqlite_file.NotOurs(faults[0])
        draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    for suffix in (*_COMPANIONS, ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _stop_if_cancelled(status: int, _remaining: int, _total: int) -> None:
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        trio.from_thread.check_cancelled()
