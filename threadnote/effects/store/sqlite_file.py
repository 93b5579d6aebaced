"""One SQLite file: connecting to it, migrating it, and naming what went wrong with it."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadnote.effects import disk
from threadnote.effects.store.checksums import RowDamaged
from threadnote.effects.store.migrations import Migration
from threadnote.effects.store.service import StoreBusy, StoreDamaged, StoreProblem, StoreUnavailable

APPLICATION_ID = int.from_bytes(b"TnOt")

# A wait inside SQLite cannot be cancelled, so it is short, and the caller retries.
BUSY_SECONDS = 0.05

# Recalls seldom read a page twice, and reusing a small cache's memory is faster than filling a
# large one. A write may still hold 8,000 changed pages, so that a batch writes each only once.
_SETTINGS = ("synchronous = FULL", "secure_delete = ON", "cache_size = -4000", "cache_spill = 8000")


class NotOurs(sqlite3.DatabaseError):
    """The file is another program's database."""


class Connection:
    """A connection that one thread uses at a time. It is the `Sql` of its transactions."""

    def __init__(self, path: Path | None) -> None:
        self.is_frozen = path is not None and _cannot_use_wal(path)
        """Whether the file was opened as immutable. If so, it must serve only one transaction."""
        # Mode rw: only `create` makes the file, so that it is never there with wider permissions.
        mode = "mode=ro&immutable=1" if self.is_frozen else "mode=rw"
        self.raw = sqlite3.connect(
            f"{path.absolute().as_uri()}?{mode}" if path else ":memory:",
            uri=True,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        try:
            for setting in _SETTINGS:
                self.raw.execute(f"PRAGMA {setting}")
        except BaseException:
            self.raw.close()
            raise

    def rows(self, statement: str, params: Sequence[Any] = ()) -> list[Any]:
        return self.raw.execute(statement, params).fetchall()

    def run(self, statement: str, params: Sequence[Any] = ()) -> None:
        self.raw.execute(statement, params)

    def changed(self, statement: str, params: Sequence[Any] = ()) -> int:
        return self.raw.execute(statement, params).rowcount

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self.raw.executemany(statement, rows)

    def pragma(self, name: str) -> int:
        return int(self.rows(f"PRAGMA {name}")[0][0])

    @contextmanager
    def transaction(self, begin: str) -> Iterator[None]:
        """Roll back whatever the block did not commit, however it ends."""
        try:
            self.raw.execute(begin)
            yield
        finally:
            self.raw.rollback()

    def close(self) -> None:
        self.raw.close()


def _cannot_use_wal(path: Path) -> bool:
    """Whether WAL mode is unusable, because the folder is read-only and has no WAL file.

    Even a reader must create the WAL's files if no writer has, or else open the file as immutable.
    """
    return not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()


def create(path: Path) -> None:
    """Make the file private before SQLite writes to it. Its WAL takes the same permissions."""
    disk.make_folder(path.parent)
    # Closing any descriptor of an open database would drop this process's locks on it.
    if not path.exists():
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, disk.PRIVATE_FILE))


def version_of(connection: Connection) -> int:
    """How many migrations the file has had. Raises NotOurs for a stranger's database."""
    with connection.transaction("BEGIN"):
        marked = connection.pragma("application_id") == APPLICATION_ID
        if not marked and connection.rows("SELECT 1 FROM sqlite_master LIMIT 1"):
            raise NotOurs("it holds another program's tables")
        return connection.pragma("user_version")


def migrate(connection: Connection, migrations: Sequence[Migration]) -> None:
    """Apply the missing migrations, each in one transaction with the record that it ran."""
    connection.rows("PRAGMA journal_mode = WAL")
    for version, migration in enumerate(migrations, start=1):
        with connection.transaction("BEGIN IMMEDIATE"):
            if connection.pragma("user_version") < version:
                for statement in migration.statements:
                    connection.run(statement)
                with _reading_any_text(connection):
                    migration.fill(connection)
                connection.run(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.run(f"PRAGMA user_version = {version}")
                connection.raw.commit()


@contextmanager
def _reading_any_text(connection: Connection) -> Iterator[None]:
    """Temporarily tolerate invalid UTF-8 in stored text.

    One garbled row must not stop a migration, or `repair` could never reach it.
    """
    connection.raw.text_factory = lambda data: data.decode(errors="replace")
    try:
        yield
    finally:
        connection.raw.text_factory = str


def problem_of(place: str, error: Exception) -> StoreProblem | None:
    """Translate an error into a StoreProblem, or return None if it may be a bug of ours."""
    # Where the garbled bytes are not UTF-8, Python's sqlite3 fails to give SQLite's own error.
    if isinstance(error, UnicodeDecodeError) and error.object.startswith(b"malformed database"):
        return StoreDamaged(place, "malformed database schema")
    if isinstance(error, sqlite3.Error) and str(error).startswith("Could not decode to UTF-8"):
        return StoreDamaged(place, "a stored text is not UTF-8")
    if isinstance(error, RowDamaged):
        return StoreDamaged(place, error.detail)
    if isinstance(error, OSError):
        return StoreUnavailable(place, error.strerror or str(error))
    if isinstance(error, NotOurs):
        return StoreDamaged(place, str(error))
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return StoreBusy(place)
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return StoreDamaged(place, str(error))
        case (
            sqlite3.SQLITE_FULL
            | sqlite3.SQLITE_IOERR
            | sqlite3.SQLITE_CANTOPEN
            | sqlite3.SQLITE_READONLY
            | sqlite3.SQLITE_PERM
        ):
            return StoreUnavailable(place, str(error))
    return None
