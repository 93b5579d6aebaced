"""The memory files of Threadnote 3 and 4: a marker, `key: value` lines, a blank line and a body.

The headers look like YAML and are not: a value is the rest of its line, and a list is a key
repeated. Readers skip keys that they do not know, so our own fields travel as further headers.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any

from threadnote.pure.encoding import to_json
from threadnote.pure.formats.fields import (
    EXTRA_JSON,
    as_header,
    exported_fields,
    field_named,
    group_headers,
    header_fields,
)
from threadnote.pure.formats.text import trimmed
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import default_title

_MARKER = re.compile(r"\s*+(MEMORY|HANDOFF)[ \t]*+\n", re.IGNORECASE)
_KEY = r"[A-Za-z_][\w.-]*+"
_HEADER = re.compile(rf"({_KEY})[ \t]*+:(?!//)(.*)\n?")
_TRAILER = "<!-- MEMORY_FIELDS"
_HEADER_OF = {"source": "source_agent_client", "session": "source_session_id", "id": "memory_id"}
_FIELD_OF = {header: name for name, header in _HEADER_OF.items()}
_ORDER = (
    *("kind", "status", "project", "topic", "source_agent_client", "timestamp", "schema_version"),
    *("memory_id", "created_at", "updated_at", "authority", "trust", "valid_from", "valid_to"),
    *("last_reviewed", "source_observed_at", "source_session_id", "source_commit", "candidate_id"),
    *("supersedes", "archived_from", "references", "evidence", "relation", "keywords"),
)
_RANK = {header: rank for rank, header in enumerate(_ORDER)}
_LISTS = ("tags", "keywords", "references", "files", "when")
_RESERVED = {*_FIELD_OF, "timestamp", "repo", EXTRA_JSON}


def read_memory_file(text: str) -> dict[str, Any] | None:
    r"""The fields of a memory file, or None if the text is not one.

    >>> read_memory_file("HANDOFF\nrepo: shop\nevidence: a\nevidence: b\n\nFix tax")
    {'kind': 'handoff', 'project': 'shop', 'extra': {'evidence': ['a', 'b']}, 'text': 'Fix tax'}
    """
    if not (marker := _MARKER.match(text)):
        return None
    pairs, position = [], marker.end()
    while header := _HEADER.match(text, position):
        pairs.append((header[1], header[2].strip()))
        position = header.end()
    if not pairs:
        return None
    implied = {"kind": "handoff"} if marker[1].upper() == "HANDOFF" else {}
    fields = header_fields(_under_our_names(group_headers(pairs)))
    return implied | fields | {"text": trimmed(_without_trailer(text[position:]))}


def write_memory_file(note: Note, *, omit: Collection[str] = ()) -> str:
    """The note as a memory file, without the headers named in `omit`."""
    headers = dict(_own_headers(note))
    extra = {key: value for key, value in note.extra.items() if key not in omit}
    plain = {key: value for key, value in extra.items() if _reads_back(key, value)}
    if rest := {key: value for key, value in extra.items() if key not in plain}:
        plain[EXTRA_JSON] = to_json(rest)
    headers |= plain
    lines = [
        f"{key}: {item}"
        for key in sorted(headers, key=lambda key: _RANK.get(key, len(_RANK)))
        if key not in omit
        for item in (headers[key] if isinstance(headers[key], list) else [headers[key]])
    ]
    marker = "HANDOFF" if note.kind == "handoff" else "MEMORY"
    # Readers strip one trailer, so if the text itself ends with one, add a spare to be stripped.
    spare = [f"{_TRAILER} {{}} -->"] if _without_trailer(note.text) != note.text else []
    return "\n".join([marker, *lines, "", note.text, *spare, ""])


def _under_our_names(headers: Mapping[str, Any]) -> dict[str, Any]:
    present = {field_named(key) for key in headers}
    names = _FIELD_OF | {"repo": "project", "timestamp": "updated_at"}
    renamed: dict[str, Any] = {}
    for key, value in headers.items():
        name = names.get(key.lower())
        if name and name not in present and isinstance(value, str):
            present.add(name)
            renamed[name] = value
        elif field_named(key) in _LISTS and isinstance(value, str):
            renamed[key] = [value]  # One item a line, whatever commas or brackets it holds.
        elif key != "timestamp" or value != headers.get("updated_at"):
            renamed[key] = value
    return renamed


def _without_trailer(body: str) -> str:
    head, found, tail = body.rpartition(_TRAILER)
    is_last = found and tail.partition("-->")[1] and not tail.partition("-->")[2].strip()
    return head if is_last else body


def _own_headers(note: Note) -> Iterator[tuple[str, Any]]:
    fields = exported_fields(note)
    # A URI is specific to one home. In the next home, the file's path gives the location.
    del fields["text"], fields["extra"], fields["uri"], fields["aliases"]
    fields["cites"] = [as_header(each) for each in note.cites]
    fields["quotes"] = [as_header(each) for each in note.quotes]
    if note.title == default_title(note.text):
        del fields["title"]
    if note.type == "fact":
        del fields["type"]
    yield "timestamp", _timestamp(note.updated_at)
    for name, value in fields.items():
        if isinstance(moment := getattr(note, name), datetime):
            yield name, _timestamp(moment)
        elif value not in (None, []):
            yield _HEADER_OF.get(name, name), value


def _timestamp(moment: datetime) -> str:
    """Format a time as JavaScript does, adding microseconds only if it has them."""
    digits = "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return moment.isoformat(timespec=digits).replace("+00:00", "Z")


def _reads_back(key: str, value: object) -> bool:
    items = value if isinstance(value, list) and len(value) > 1 else [value]
    return (
        re.fullmatch(_KEY, key) is not None
        and key.lower() not in _RESERVED
        and field_named(key) is None
        and all(isinstance(item, str) and _fits_a_line(item) for item in items)
    )


def _fits_a_line(value: str) -> bool:
    return value.isprintable() and value == value.strip()
