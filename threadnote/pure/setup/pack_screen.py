"""Removing secrets and replaced text from a pack before it is exported."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from threadnote.pure.encoding import from_document, to_document, to_json
from threadnote.pure.memory.journal import blanked
from threadnote.pure.memory.note import Note
from threadnote.pure.scrubbing import scrub
from threadnote.pure.setup.pack import Record, Version

LEFT_OUT = "[This earlier text was left out of a pack.]"

# A version that differs from the latest only in these fields holds no replaced text.
_BOOKKEEPING = ("version", "updated_at", "status", "uri", "aliases", "authority", "trust")
_QUOTED_CHARS = 30
_SHORTEST_QUOTE = 8


def without_replaced(history: Sequence[Version]) -> list[Version]:
    """Blank each version whose content differs from the latest, except its number, date and author.

    Those are enough for another home to tell whether the note descends from its own copy.
    """
    last = history[-1].note
    return [
        it if _words(it.note) == _words(last) else evolve(it, note=blanked(it.note, last, LEFT_OUT))
        for it in history
    ]


def is_same_version(one: Note, other: Note) -> bool:
    """Whether two homes hold the same version of a note, even if one copy's text was blanked."""
    if LEFT_OUT in (one.text, other.text):
        return (one.version, one.updated_at) == (other.version, other.updated_at)
    return one == other


def replaced_passages(history: Sequence[Version]) -> list[str]:
    """List the start of each line that was removed from a note, JSON-escaped as in a record."""
    current = history[-1].note.text
    lines = {line.strip() for it in history[:-1] for line in it.note.text.splitlines()}
    gone = (line for line in lines if len(line) >= _SHORTEST_QUOTE and line not in current)
    return [to_json(_distinct_start(line, current))[1:-1] for line in gone]


def without_secrets(record: Record, types: Mapping[str, type]) -> tuple[Record, tuple[str, ...]]:
    """Redact a record, and name the kinds of secret found. Workflow state is stored unredacted."""
    body = record.body
    if record.collection in types:
        # Decode to the record's type first, so that a field named `token` is not mistaken for a
        # secret.
        body = from_document(types[record.collection], body)
    clean, kinds = scrub(body)
    return (evolve(record, body=to_document(clean)) if kinds else record), kinds


def _distinct_start(line: str, current: str) -> str:
    length = _QUOTED_CHARS
    while line[:length] in current:
        length += _QUOTED_CHARS
    return line[:length]


def _words(note: Note) -> dict[str, Any]:
    return {key: value for key, value in to_document(note).items() if key not in _BOOKKEEPING}
