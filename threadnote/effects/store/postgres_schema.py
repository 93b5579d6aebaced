"""The stored format in PostgreSQL's dialect, and bringing a schema up to it."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

from threadnote.effects.store.migrations import Migration

if TYPE_CHECKING:
    from threadnote.effects.store.postgres_connection import Connection

_DIALECT = {
    r"\bINTEGER PRIMARY KEY\b": "BIGINT PRIMARY KEY",
    # Ranges of keys and every ORDER BY rely on SQLite's order, which is that of the bytes.
    r"\bTEXT\b": 'TEXT COLLATE "C"',
    r"\bBLOB\b": "BYTEA",
    r"\s*WITHOUT ROWID\b": "",
}

# Extra statements for PostgreSQL alone, keyed by the migration that they run after.
_OWN = {
    1: (
        # As in SQLite. Unlike a sequence, it stays right when a copy brings its own positions.
        """CREATE FUNCTION next_note_position() RETURNS BIGINT LANGUAGE plpgsql
           AS 'BEGIN RETURN (SELECT coalesce(max(position), 0) + 1 FROM notes); END'""",
        "ALTER TABLE notes ALTER position SET DEFAULT next_note_position()",
        # Postings hardly compress. Statistics would keep samples of forgotten notes.
        "ALTER TABLE index_pages ALTER data SET STORAGE EXTERNAL",
        "ALTER TABLE notes ALTER body SET STATISTICS 0",
        "ALTER TABLE journal ALTER patches SET STATISTICS 0",
        "ALTER TABLE records ALTER body SET STATISTICS 0",
        "ALTER TABLE index_segments ALTER data SET STATISTICS 0",
        # Each client's last commit, so it can tell whether an unacknowledged one took effect.
        """CREATE TABLE receipts (
            client TEXT PRIMARY KEY, number BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL)""",
        "CREATE INDEX receipts_by_age ON receipts (at)",
    ),
}

_SETTINGS = {
    # Every statement should use an index, even while the statistics describe an empty table.
    "enable_seqscan": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
    # A client that hangs or vanishes must not keep the write lock from all the others.
    "idle_in_transaction_session_timeout": "5min",
}


class NotOurs(Exception):
    """The schema cannot hold a store. Its argument says why."""


def lock_key(schema: str) -> int:
    """The advisory lock that a store's writers and migrations hold."""
    return int.from_bytes(sha256(f"threadnote:{schema}".encode()).digest()[:8], signed=True)


def version_query(schema: str) -> str:
    return f'SELECT version FROM "{schema}".threadnote_format'


def configure(connection: "Connection", schema: str, patience: float) -> None:
    """Set up a new session. An acknowledged write is durable, whatever the server's default."""
    timeout = {"lock_timeout": str(max(1, round(patience * 1000)))}
    connection.many("SELECT set_config(?, ?, false)", (_SETTINGS | timeout).items())
    connection.run(
        "SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'"
    )
    # Wait for the reply: a later statement failing in the same pipeline would undo these settings.
    connection.rows(
        "SELECT set_config('search_path', quote_ident(?) || ', ' || coalesce("
        "(SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'), "
        "'public'), false)",
        (schema,),
    )


def version_of(connection: "Connection", schema: str) -> int:
    """How many migrations a schema has had. Raises NotOurs where it holds something else."""
    statement = "SELECT tablename::text FROM pg_tables WHERE schemaname = ?"
    tables = {name for (name,) in connection.rows(statement, (schema,))}
    if "threadnote_format" in tables:
        return int(connection.rows(version_query(schema))[0][0])
    if tables:
        raise NotOurs(f"the schema {schema} holds another program's tables")
    if connection.rows("SHOW server_encoding")[0][0] not in ("UTF8", "SQL_ASCII"):
        raise NotOurs("the database's encoding is not UTF8")
    return 0


def migrate(connection: "Connection", schema: str, migrations: Sequence[Migration]) -> None:
    """Apply the missing migrations, each in one transaction with the record that it ran."""
    for version, migration in enumerate(migrations, start=1):
        begin_writing(connection, schema)
        found = version_of(connection, schema)
        if found == 0:
            _create(connection, schema)
        if found < version:
            for statement in (*map(_translated, migration.statements), *_OWN.get(version, ())):
                connection.run(statement)
            migration.fill(connection)
            connection.run("UPDATE threadnote_format SET version = ?", (version,))
        connection.rows("COMMIT")


def begin_writing(connection: "Connection", schema: str) -> None:
    # Read committed, because a snapshot would be taken before the wait for the lock.
    connection.run("BEGIN ISOLATION LEVEL READ COMMITTED")
    connection.run("SELECT pg_advisory_xact_lock(?)", (lock_key(schema),))


def _create(connection: "Connection", schema: str) -> None:
    # IF NOT EXISTS would ask for the right to create a schema even where one has been provided.
    if not connection.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", (schema,)):
        connection.run(f'CREATE SCHEMA "{schema}"')
    connection.run(f'CREATE TABLE "{schema}".threadnote_format (version BIGINT PRIMARY KEY)')
    connection.run(f'INSERT INTO "{schema}".threadnote_format VALUES (0)')


def _translated(statement: str) -> str:
    for pattern, replacement in _DIALECT.items():
        statement = re.sub(pattern, replacement, statement)
    return statement
