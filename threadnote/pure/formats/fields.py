"""Map a file's keys and values to the fields of a draft. Unknown keys are kept in `extra`."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, get_args, get_origin

from threadnote.pure.code.citation import Citation, parse_citation
from threadnote.pure.encoding import encode, to_document
from threadnote.pure.loosening import loosen
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.quote import Quote
from threadnote.pure.memory.uri import SCHEME, canonical
from threadnote.pure.shape import Shape, fields_of

# The Markdown header that holds, as JSON, the parts of `extra` that ordinary headers cannot.
EXTRA_JSON = "extra_json"

_SHAPES = {each.name: each.shape for each in fields_of(Draft)}
_NAMES = {name.replace("_", ""): name for name in _SHAPES} | {"tag": "tags"}
_IDENTITY = ("id", "uri", "aliases")
_COMMA_SEPARATED = ("tags", "keywords")


def exported_fields(note: Note) -> dict[str, Any]:
    """A note's fields for export. The version is left out, as it counts changes in one home."""
    fields: dict[str, Any] = encode(note)
    del fields["version"]
    fields["cites"] = [to_document(each) for each in note.cites]
    return fields


@lru_cache(maxsize=256)
def field_named(key: str) -> str | None:
    """The field that a key means, in any letter case and with any separator.

    >>> field_named("External ID"), field_named("createdAt"), field_named("colour")
    ('external_id', 'created_at', None)
    """
    return _NAMES.get(re.sub(r"[\s_-]", "", key).lower())


def row_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a JSON row. A bad value stays where it is, for the decoder to refuse."""
    fields: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for key, value in row.items():
        name = field_named(key)
        taken = name in fields or (name != key and name in row)
        if name is None or taken or _is_foreign(name, value):
            unknown[key] = value
        elif value is not None:
            fields[name] = value if name == "text" else _respelled(name, value)
    if not fields.keys().isdisjoint(_IDENTITY) and not _is_ours(fields):
        # Another tool's `id` or `aliases` must not take over a note's identity.
        for key, value in row.items():
            if (name := field_named(key)) in _IDENTITY and fields.pop(name, None) is not None:
                unknown[key] = value
    if unknown:
        fields["extra"] = unknown | fields.get("extra", {})
    return fields


def header_fields(headers: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a Markdown file's headers.

    Other tools use the same keys in their own sense, as in `status: accepted`, so here a value
    that does not suit our field goes to `extra`.
    """
    suitable = {key: value for key, value in headers.items() if _suits(field_named(key), value)}
    fields = row_fields(suitable)
    extra = {key: value for key, value in headers.items() if key not in suitable}
    extra |= fields.pop("extra", {})
    if packed := _unpacked(extra.get(EXTRA_JSON)):
        del extra[EXTRA_JSON]
        extra |= packed
    return fields | {"extra": extra} if extra else fields


def group_headers(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Headers as a mapping, in which a repeated key has the list of its values.

    >>> group_headers([("a", "1"), ("b", "2"), ("a", "3")])
    {'a': ['1', '3'], 'b': '2'}
    """
    values: dict[str, list[Any]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return {key: found if len(found) > 1 else found[0] for key, found in values.items()}


def _is_foreign(name: str, value: Any) -> bool:
    """Whether one of our keys holds a value that another tool must have meant differently."""
    if name == "extra":
        return not isinstance(value, dict | None)
    is_common = name in ("type", "description", "files", "quotes", "when")
    return is_common and value is not None and not _suits(name, value)


def _is_ours(fields: Mapping[str, Any]) -> bool:
    uri, note_id = str(fields.get("uri")), str(fields.get("id"))
    return note_id.startswith("tn_") or canonical(uri).startswith(SCHEME)


def _choices(shape: Shape) -> tuple[str, ...]:
    return get_args(shape.type) if get_origin(shape.type) is Literal else ()


def _respelled(name: str, value: Any) -> Any:
    if name == "cites":
        return read_citations(value)
    if name == "quotes":
        return loosen(_SHAPES[name], value)
    shape = _SHAPES[name]
    if shape.type is str or name == "extra":
        return _whole_number_as_text(value)
    if shape.item is not None:
        if name == "tags" and isinstance(value, str) and value.lstrip("[ ").startswith("#"):
            return re.findall(r"[^\s,#\[\]]+", value)
        items = loosen(shape, value) if value else []
        if name in _COMMA_SEPARATED and items == [value] and isinstance(value, str):
            return [item.strip() for item in value.split(",")]
        return [_whole_number_as_text(item) for item in items]
    if isinstance(value, str):
        value = value.strip()
        return loosen(shape, value) if value else None
    # A number for a date is Unix time.
    return str(int(value)) if shape.type is datetime and _is_number(value) else value


def _is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _whole_number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _suits(name: str | None, value: Any) -> bool:
    if name is None or name in ("text", "extra", "replace"):
        return False
    if name == "project" and "[[" in str(value):
        # In a wiki, this links to the page of a project in the writer's own sense.
        return False
    if name == "cites":
        return all(map(is_written_citation, value if isinstance(value, list) else [value]))
    if name == "quotes":
        return all(map(_is_quote_of_code, value if isinstance(value, list) else [value]))
    shape = _SHAPES[name]
    if shape.item is not None and isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    if choices := _choices(shape):
        return str(value).strip().lower() in choices
    return value is None or isinstance(value, str)


def _is_quote_of_code(value: object) -> bool:
    """Whether a value is a quote of code. In other tools' files, `quotes` lists sayings."""
    if isinstance(value, str):
        return is_written_citation(value) or re.match(r"\S+::", value) is not None
    return isinstance(value, dict) and "path" in value


def _unpacked(value: object) -> dict[str, Any]:
    try:
        packed = json.loads(value) if isinstance(value, str) else None
    except (ValueError, RecursionError):
        return {}
    return packed if isinstance(packed, dict) else {}


def as_header(value: Citation | Quote) -> str:
    """A citation or a quote as JSON on one line, for a Markdown header."""
    return json.dumps(to_document(value), separators=(",", ":"))


def is_written_citation(value: object) -> bool:
    """Whether a header's value is a citation that we wrote. Other tools' `cites` list papers."""
    return isinstance(value, str) and value.startswith("{") and '"path"' in value


def read_citations(value: Any) -> list[Any]:
    """Read a file's citations as objects for the decoder. Plain text gives no fingerprint.

    >>> read_citations(["a.py::f", '{"path":"b.py"}'])
    [{'path': 'a.py', 'kind': 'symbol', 'symbol': 'f'}, {'path': 'b.py'}]
    """
    items = value if isinstance(value, list) else [value] if value else []
    return [_read_citation(item) if isinstance(item, str) else item for item in items]


def _read_citation(text: str) -> Any:
    if is_written_citation(text):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        return text
    return to_document(parse_citation(text.removeprefix("./")))
