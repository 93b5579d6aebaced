"""Finding damaged rows one by one, and restoring what can be restored.

A note is stored twice: as it stands, and as the journal that leads to it.
Either restores the other.
"""

import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from attrs import evolve

from threadnote.effects.store.checksums import checksum_of
from threadnote.effects.store.damage import GARBLED
from threadnote.effects.store.note_rows import COLUMNS, ENTRY_COLUMNS, entry_from, note_from, row_of
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.journal import Entry, blanked, replay
from threadnote.pure.memory.note import Note

T = TypeVar("T")

_LOST = "[This version was lost to damage.]"


class Damage(NamedTuple):
    """A damaged note, history or record. `mend` repairs it, and `outcome` describes the result.

    `loses` says that the repair loses data.
    """

    what: str
    outcome: str
    loses: bool
    mend: Callable[[], None]


def damaged_rows(tx: Transaction) -> list[Damage]:
    """Every note, history and record that is damaged. It reads them all."""
    found: list[Damage | None] = []
    unclaimed = {row[0] for row in tx.sql.rows("SELECT DISTINCT note_id FROM journal")}
    for (position,) in tx.sql.rows("SELECT position FROM notes ORDER BY position"):
        note = _readable(partial(_note_at, tx, position))
        note_id = note.id if note else _readable(partial(_id_at, tx, position)) or ""
        unclaimed.discard(note_id)
        found.append(_damage_to_note(tx, note_id, note, position))
    found += (_damage_to_note(tx, note_id, None, None) for note_id in sorted(unclaimed))
    return [*filter(None, found), *_damaged_records(tx)]


def _damage_to_note(
    tx: Transaction, note_id: str, note: Note | None, position: int | None
) -> Damage | None:
    """Check one note against its journal, and plan the repair if either is damaged.

    `note` is None if its row is damaged, and `position` is None if the row is missing.
    """
    steps, is_whole = _sound_history(tx, note_id)
    what = f"note {note_id!s:.40}"

    def damage(outcome: str, *, loses: bool) -> Damage:
        return Damage(what, outcome, loses, partial(_rewrite, tx, note_id, position, steps))

    if note is None and not steps:
        return damage("is lost, since its history is damaged too", loses=True)
    if note is None and is_whole:
        return damage("is restored from its history", loses=False)
    if note is None:
        return damage(f"goes back to version {len(steps)}; its later changes are lost", loses=True)
    if is_whole and steps and steps[-1][0] == note:
        stored = partial(
            tx.sql.rows, f"SELECT {COLUMNS} FROM notes WHERE position = ?", (position,)
        )
        rows = _readable(stored)
        # The body and its checksum come last, and have been checked.
        is_filed_rightly = rows and tuple(rows[0][:-2]) == row_of(note, "")[:-2]
        return None if is_filed_rightly else damage("is restored from its history", loses=False)
    del steps[note.version - 1 :]
    lost = range(len(steps) + 1, note.version)
    steps += [(blanked(evolve(note, version=version), note, _LOST), "lost", "") for version in lost]
    steps.append((note, "repaired", ""))
    if lost:
        return damage(
            f"keeps its text, but {len(lost)} of its earlier versions are lost", loses=True
        )
    return damage("has its history restored from the note", loses=False)


def _sound_history(tx: Transaction, note_id: str) -> tuple[list[tuple[Note, str, str]], bool]:
    """The versions before the first damaged entry, and whether that is all of them."""
    entries = _readable(lambda: tx.notes.journal(note_id))
    is_whole = entries is not None
    if entries is None:
        entries = []
        while entry := _readable(partial(_entry_at, tx, note_id, len(entries) + 1)):
            entries.append(entry)
    steps: list[tuple[Note, str, str]] = []
    versions = replay(entries)
    for number, entry in enumerate(entries, start=1):
        if (note := _readable(lambda: next(versions))) is None or note.version != number:
            return steps, False
        steps.append((note, entry.action, entry.by))
    return steps, is_whole


def _rewrite(
    tx: Transaction, note_id: str, position: int | None, steps: list[tuple[Note, str, str]]
) -> None:
    """Store a note afresh, in its old place in the order. The index must be rebuilt afterwards."""
    tx.sql.run("DELETE FROM notes WHERE position = ?", (position,))
    tx.sql.run("DELETE FROM journal WHERE note_id = ?", (note_id,))
    tx.sql.run("DELETE FROM labels WHERE note_id = ?", (note_id,))
    if not steps:
        tx.records.delete_about(note_id)
        return
    last, action, by = steps[-1]
    holder = "SELECT 1 FROM notes WHERE uri = ? OR (external_id = ? AND project = ?)"
    if tx.sql.rows(holder, (last.uri, last.external_id, last.project or "")):
        # The restored version's URI or external id may belong to another note by now.
        uri = f"{last.uri.removesuffix('.md')}-{note_id}.md"
        steps[-1] = evolve(last, uri=uri, status="archived", external_id=None), action, by
    tx.notes.save_history(None, steps)
    tx.notes.skip_indexing()
    if position is not None:
        tx.sql.run("UPDATE notes SET position = ? WHERE id = ?", (position, note_id))


def _damaged_records(tx: Transaction) -> Iterator[Damage]:
    for place in tx.sql.rows("SELECT collection, key FROM records ORDER BY collection, key"):
        if not _readable(partial(_is_record_sound, tx, place)):
            what = f"record {place[1]!r:.60} of {place[0]!s:.60}"
            yield Damage(what, "is lost", True, partial(_delete_record, tx, place))


def _is_record_sound(tx: Transaction, place: Any) -> bool:
    statement = "SELECT body, checksum FROM records WHERE collection = ? AND key = ?"
    body, checksum = tx.sql.rows(statement, place)[0]
    return bool(checksum == checksum_of(place[1], body))


def _delete_record(tx: Transaction, place: Any) -> None:
    for table in ("records", "record_notes"):
        tx.sql.run(f"DELETE FROM {table} WHERE collection = ? AND key = ?", place)


def _note_at(tx: Transaction, position: int) -> Note:
    statement = "SELECT body, checksum FROM notes WHERE position = ?"
    return note_from(*tx.sql.rows(statement, (position,))[0])


def _id_at(tx: Transaction, position: int) -> str:
    return str(tx.sql.rows("SELECT id FROM notes WHERE position = ?", (position,))[0][0])


def _entry_at(tx: Transaction, note_id: str, version: int) -> Entry:
    statement = f"SELECT {ENTRY_COLUMNS} FROM journal WHERE note_id = ? AND version = ?"
    return entry_from(tx.sql.rows(statement, (note_id, version))[0])


def _readable(read: Callable[[], T]) -> T | None:
    """What a read gives, or None if its row is garbled or missing."""
    try:
        return read()
    except GARBLED:
        return None
    except sqlite3.OperationalError as error:
        if str(error).startswith("Could not decode to UTF-8"):
            return None
        raise
