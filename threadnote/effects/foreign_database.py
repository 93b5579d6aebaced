"""Reading another program's SQLite file without touching it."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import trio
from attrs import frozen

from threadnote.pure.outcome import Failure, Outcome, Problem, Success

_ATTEMPTS = 3


@frozen
class DatabaseUnreadable(Problem):
    code = "database_unreadable"

    path: Path
    detail: str

    @property
    def message(self) -> str:
        return f"Cannot read {self.path}: {self.detail}. Stop what uses it, and check the file."


@frozen
class Table:
    """The readable rows of a table. `fault` is the error that stopped the reading, if any."""

    rows: list[dict[str, Any]]
    fault: str | None = None


Tables: TypeAlias = dict[str, Table]


async def read_tables(path: Path, names: Sequence[str]) -> Outcome[Tables, DatabaseUnreadable]:
    """Read the named tables that exist, including rows still in the write-ahead log."""
    try:
        return await trio.to_thread.run_sync(_read_a_copy, path, names)
    except (sqlite3.Error, OSError) as error:
        return Failure(DatabaseUnreadable(path, str(error)))


def _read_a_copy(path: Path, names: Sequence[str]) -> Outcome[Tables, DatabaseUnreadable]:
    # Even a read-only connection leaves files beside a database in WAL mode.
    for _ in range(_ATTEMPTS):
        with TemporaryDirectory(prefix="threadnote-") as folder:
            before = _versions(path)
            for suffix in before:
                shutil.copyfile(f"{path}{suffix}", Path(folder, f"copy{suffix}"))
            if _versions(path) != before:
                continue
            with closing(sqlite3.connect(Path(folder, "copy"))) as copy:
                copy.text_factory = lambda data: data.decode(errors="replace")
                copy.row_factory = sqlite3.Row
                listed = copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                present = {row[0] for row in listed}
                return Success({name: _table(copy, name) for name in names if name in present})
    return Failure(DatabaseUnreadable(path, "it keeps changing"))


def _versions(path: Path) -> dict[str, tuple[int, int]]:
    files = {suffix: Path(f"{path}{suffix}") for suffix in ("", "-wal", "-journal")}
    stats = {suffix: file.stat() for suffix, file in files.items() if not suffix or file.exists()}
    return {suffix: (stat.st_size, stat.st_mtime_ns) for suffix, stat in stats.items()}


def _table(connection: sqlite3.Connection, name: str) -> Table:
    rows = []
    try:
        for row in connection.execute(f'SELECT * FROM "{name}"'):
            rows.append(dict(row))
    except sqlite3.DatabaseError as error:
        return Table(rows, str(error))
    return Table(rows)
