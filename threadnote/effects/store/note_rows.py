"""Notes and journal entries as rows. A row is checked against its checksum whenever it is read."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from threadnote.effects.store.checksums import RowDamaged, checksum_of
from threadnote.pure.encoding import from_document, to_json
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.journal import Entry
from threadnote.pure.memory.labels import digest_of
from threadnote.pure.memory.note import Note
from threadnote.pure.patch import Patch

COLUMNS = "id, uri, project, kind, status, external_id, digest, updated_at, body, checksum"
ENTRY_COLUMNS = "note_id, version, action, author, patches, checksum"


def row_of(note: Note, body: str) -> tuple[object, ...]:
    """The values of `COLUMNS` for a note whose JSON is `body`."""
    return (
        note.id,
        note.uri,
        note.project or "",
        note.kind,
        note.status,
        note.external_id,
        digest_of(note.project, note.topic, note.text),
        to_microseconds(note.updated_at),
        body,
        checksum_of(body),
    )


def note_from(body: str, checksum: int) -> Note:
    if checksum_of(body) != checksum:
        raise RowDamaged("a note")
    return from_document(Note, json.loads(body))


def with_checksum(*entry: object) -> tuple[object, ...]:
    """The values of `ENTRY_COLUMNS`, given all but the last."""
    return *entry, checksum_of(*entry)


def entry_from(row: Sequence[Any]) -> Entry:
    note_id, _, action, by, patches, checksum = row
    if checksum_of(*row[:-1]) != checksum:
        raise RowDamaged(f"the history of {note_id!s:.40}")
    return Entry(action, by, tuple(Patch(*patch) for patch in json.loads(patches)))


def patches_json(patches: Iterable[Patch]) -> str:
    return to_json([(patch.op, patch.path, patch.value) for patch in patches])
