"""The pack format: a zip archive of three members, and the strict reading of each.

    notes.jsonl    a line for each version of each note, oldest first: {action, by, note}
    records.jsonl  a line for each other record: {collection, key, scope, at, about, body}
    pack.json      the format's name and version, and the SHA-256 of the other two

A pack is outside data. The readers check and redact it, and raise `BadPack` at the first fault.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

import attrs
from attrs import evolve, frozen

from threadnote.pure.decoding import decode
from threadnote.pure.encoding import from_document, to_document, to_json
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, Name, vet
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import is_safe
from threadnote.pure.outcome import Failure
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

T = TypeVar("T")

FORMAT = "threadnote-pack"
VERSION = 1
SUFFIX = ".tnpack"
HEADER, NOTES, RECORDS = "pack.json", "notes.jsonl", "records.jsonl"
MAX_HEADER_BYTES = 64 * 1024
MAX_LINE_BYTES = 64 * 1024 * 1024

_LOCAL = "local."
_VETTED = tuple(attrs.fields_dict(Note).keys() & attrs.fields_dict(Draft).keys())


class BadPack(Exception):
    """A pack that cannot be read. The message says why."""


@frozen(kw_only=True)
class Header:
    """A pack's description of itself. `uri` is the folder that was exported, if only one was."""

    format: str
    version: int
    created_at: datetime
    uri: str | None = None
    sha256: Mapping[str, str]


@frozen(kw_only=True)
class Version:
    action: Name
    by: Name
    note: Note


@frozen(kw_only=True)
class Record:
    """A stored record that is not a note, such as a guide. `at` is in microseconds."""

    collection: Annotated[str, Spec(minimum=1, maximum=limits.MAX_NAME)]
    key: str
    scope: str | None = None
    at: int = 0
    about: tuple[Name, ...] = ()
    body: Any


def travels(collection: str) -> bool:
    return not collection.startswith(_LOCAL)


def line_of(entry: Header | Version | Record) -> bytes:
    return to_json(to_document(entry)).encode() + b"\n"


def read_header(data: bytes) -> Header:
    document = _json(data, HEADER)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadPack("it is not a threadnote pack")
    if type(version := document.get("version")) is int and version > VERSION:
        raise BadPack(f"its format, {version}, is newer than this one reads; upgrade threadnote")
    return _decoded(Header, document, HEADER)


def check_names(names: Sequence[str]) -> None:
    """Refuse an archive unless it has just our three members, so no path can escape."""
    if strange := [name for name in names if name not in (HEADER, NOTES, RECORDS)]:
        raise BadPack(f"it holds {strange[0]!r:.100}, which is no part of a pack")
    if sorted(names) != sorted((HEADER, NOTES, RECORDS)):
        raise BadPack("one of its members is missing, or is there twice")


def read_histories(lines: Iterable[bytes], redacted: set[str]) -> Iterator[list[Version]]:
    """Read each note's versions, and add the kinds of secret removed to `redacted`."""
    history: list[Version] = []
    for place, document in _documents(lines, NOTES):
        version = _vetted(_decoded(Version, document, place), place, redacted)
        note, last = version.note, history[-1].note if history else None
        if note.version == 1:
            if history:
                yield history
            history = []
        elif not last or (note.id, note.version) != (last.id, last.version + 1):
            raise BadPack(f"{place}: version {note.version} does not follow the line before")
        elif note.updated_at < last.updated_at:
            raise BadPack(f"{place}: it is dated before the version that it follows")
        history.append(version)
    if history:
        yield history


def read_records(
    lines: Iterable[bytes], types: Mapping[str, type], redacted: set[str]
) -> Iterator[Record]:
    """Read the records that are not local to one home, decoded as their collections' `types`."""
    for place, document in _documents(lines, RECORDS):
        record = _decoded(Record, document, place)
        if not travels(record.collection):
            continue
        # Decode to the record's type before redacting, so that a field named `token` is not
        # mistaken for a secret.
        clean, secrets = scrub(evolve(record, body=_typed(record, types, place)))
        redacted.update(secrets)
        yield evolve(clean, body=to_document(clean.body))


def _typed(record: Record, types: Mapping[str, type], place: str) -> Any:
    if record.collection not in types:
        return record.body
    try:
        return from_document(types[record.collection], record.body)
    except Exception as error:  # cattrs lets through whatever a bad value makes Python raise.
        raise BadPack(f"{place} is not a record of {record.collection}") from error


def _vetted(version: Version, place: str, redacted: set[str]) -> Version:
    vetted = vet(Draft(**{name: getattr(version.note, name) for name in _VETTED}))
    if isinstance(vetted, Failure):
        raise BadPack(f"{place}: {vetted.failure()}")
    draft = vetted.unwrap().draft
    note = evolve(version.note, **{name: getattr(draft, name) for name in _VETTED})
    if not is_safe(note.uri) or note.fixed_uri not in (None, note.uri):
        raise BadPack(f"{place}: its URI is not a safe threadnote:// one")
    (action, by), secrets = scrub((version.action, version.by))
    redacted.update(vetted.unwrap().redacted, secrets)
    return Version(action=action, by=by, note=note)


def _documents(lines: Iterable[bytes], member: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, start=1):
        yield (place := f"{member}, line {number}"), _json(line, place)


def _json(data: bytes, place: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise BadPack(f"{place} is not JSON") from None


def _decoded(kind: type[T], document: Any, place: str) -> T:
    decoded = decode(kind, document)
    if isinstance(decoded, Failure):
        raise BadPack(f"{place}: {decoded.failure()}")
    return decoded.unwrap()
