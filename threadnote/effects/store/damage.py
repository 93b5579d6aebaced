"""Telling a damaged store from a bug of ours, once a transaction has raised.

SQLite checks its page structure, but does not notice garbled bytes inside a row. Reading every row
is slow, so it is done only after something has gone wrong.
"""

import json
import sqlite3
import struct
from collections import deque
from collections.abc import Callable

from cattrs.errors import CattrsError
from returns.primitives.exceptions import UnwrapFailedError

from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import DECLARED
from threadnote.effects.store.service import INDEX, Transaction
from threadnote.pure.memory.journal import replay

# What reading garbled bytes raises, in an index segment or in a row's JSON.
GARBLED = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
    *(struct.error, UnwrapFailedError, CattrsError),
)


def damage_in(tx: Transaction) -> str | None:
    """Read the whole store, and describe the first unreadable part. None if all is readable."""
    for part, is_sound in _PARTS.items():
        try:
            if is_sound(tx):
                continue
        except (*GARBLED, sqlite3.DatabaseError):
            pass
        return f"{part} cannot be read"
    return None


def _notes_are_sound(tx: Transaction) -> bool:
    return all(
        [last.version for last in deque(replay(tx.notes.journal(note.id)), 1)] == [note.version]
        for note in tx.notes.each(Selection())
    )


def _records_are_sound(tx: Transaction) -> bool:
    for raw in tx.records.each_raw():
        load = DECLARED[raw.collection].load if raw.collection in DECLARED else json.loads
        load(raw.body)
    return True


def _index_is_sound(tx: Transaction) -> bool:
    return tx.index.is_intact() and tx.index.has_every_note() and tx.notes.has_every_label()


_PARTS: dict[str, Callable[[Transaction], bool]] = {
    "a note or its history": _notes_are_sound,
    "a record": _records_are_sound,
    INDEX: _index_is_sound,
}
