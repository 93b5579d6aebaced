"""Deriving a note's fields from other tools' metadata keys, which also stay in `extra`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from threadnote.pure.instants import parse_instant
from threadnote.pure.memory import limits

_DATES = {
    **dict.fromkeys(("created", "date", "datecreated"), "created_at"),
    **dict.fromkeys(("updated", "modified", "lastmod", "datemodified"), "updated_at"),
    **dict.fromkeys(("lastupdated", "lastmodified"), "updated_at"),
}
_STATUSES = {
    **dict.fromkeys(("superseded", "superceded", "replaced"), "superseded"),
    **dict.fromkeys(("deprecated", "obsolete", "outdated", "retired", "archived"), "archived"),
    **dict.fromkeys(("rejected", "withdrawn", "abandoned"), "archived"),
}
# Claude Code's types of memory about how the user wants things done.
_PREFERENCES = ("user", "feedback")


def fields_from_metadata(extra: Mapping[str, Any]) -> dict[str, str]:
    """Derive a note's title, status, kind and dates from other tools' metadata.

    >>> fields_from_metadata({"name": "Plan", "status": "Superseded by ADR-7"})
    {'title': 'Plan', 'status': 'superseded'}
    """
    nested = extra["metadata"] if isinstance(extra.get("metadata"), dict) else {}
    fields: dict[str, str] = {}
    for key, value in (*extra.items(), *nested.items()):
        if isinstance(value, str) and value.strip():
            for name, meant in _meant(re.sub(r"[\s_-]", "", key).lower(), value.strip()):
                fields.setdefault(name, meant)
    return fields


def _meant(key: str, value: str) -> Iterator[tuple[str, str]]:
    if key == "name":
        yield "title", value[: limits.MAX_TITLE]
    elif key == "status" and (status := _STATUSES.get(re.split(r"[^a-z]", value.lower())[0])):
        yield "status", status
    elif key == "type" and value in _PREFERENCES:
        yield "kind", "preference"
    elif key in _DATES:
        with suppress(ValueError):
            parse_instant(value)
            yield _DATES[key], value


def as_text(fields: Mapping[str, Any]) -> str:
    """Build a note's text from its properties, for a file that has no body."""
    lines = [fields.get("description"), *_lines(fields.get("extra", {}))]
    return "\n".join(filter(None, lines)) or ", ".join(fields.get("tags", ()))


def _lines(properties: Mapping[str, Any]) -> Iterator[str]:
    for key, value in properties.items():
        if isinstance(value, dict):
            yield from _lines(value)
        elif value:
            yield f"{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
