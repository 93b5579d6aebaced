"""The stored format, as the named steps that build it. A store's version is how many it has had.

A released migration is never edited: a change of format is a new one at the end.
"""

from collections.abc import Callable
from typing import NamedTuple

from threadnote.effects.store import index
from threadnote.effects.store.checksums import add_checksums
from threadnote.effects.store.sql import Sql


class Migration(NamedTuple):
    """One named change to the stored format.

    `fill` runs after the statements, in their transaction, for what SQL alone cannot do.
    """

    name: str
    statements: tuple[str, ...]
    fill: Callable[[Sql], None] = lambda _: None


_NOTES = (
    """CREATE TABLE notes (
        position INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        uri TEXT NOT NULL UNIQUE,
        project TEXT NOT NULL,
        kind TEXT NOT NULL,
        status TEXT NOT NULL,
        external_id TEXT,
        digest BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,
        body TEXT NOT NULL
    )""",
    "CREATE UNIQUE INDEX notes_by_external_id ON notes (external_id, project) "
    "WHERE external_id IS NOT NULL",
    "CREATE INDEX notes_by_digest ON notes (digest)",
    "CREATE INDEX notes_by_project ON notes (project, status, updated_at)",
    "CREATE INDEX notes_by_kind ON notes (kind, status, updated_at) WHERE kind <> 'durable'",
    "CREATE INDEX notes_by_status ON notes (status, updated_at)",
    """CREATE TABLE journal (
        note_id TEXT NOT NULL,
        version BIGINT NOT NULL,
        action TEXT NOT NULL,
        author TEXT NOT NULL,
        patches TEXT NOT NULL,
        PRIMARY KEY (note_id, version)
    )""",
    """CREATE TABLE labels (
        label TEXT NOT NULL,
        note_id TEXT NOT NULL,
        PRIMARY KEY (label, note_id)
    ) WITHOUT ROWID""",
)

_RECORDS = (
    """CREATE TABLE records (
        collection TEXT NOT NULL,
        key TEXT NOT NULL,
        scope TEXT,
        at BIGINT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (collection, key)
    )""",
    "CREATE INDEX records_by_scope ON records (collection, scope, at, key) WHERE scope IS NOT NULL",
    """CREATE TABLE record_notes (
        collection TEXT NOT NULL,
        key TEXT NOT NULL,
        note_id TEXT NOT NULL,
        PRIMARY KEY (collection, key, note_id)
    ) WITHOUT ROWID""",
    "CREATE INDEX record_notes_by_note ON record_notes (note_id, collection)",
)

_CHECKSUMS = tuple(
    f"ALTER TABLE {table} ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0"
    for table in ("notes", "journal", "records")
)

MIGRATIONS = (
    Migration("notes, journal, records and index", (*_NOTES, *_RECORDS, *index.SCHEMA)),
    Migration("checksums", _CHECKSUMS, add_checksums),
)
