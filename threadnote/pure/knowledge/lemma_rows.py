"""Lemma's records as rows of its latest tables, whichever of its formats they come from."""

import json
import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar

from attrs import field, frozen

from threadnote.pure.formats.json_lines import lines_of, read_object
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.text import decode_text
from threadnote.pure.instants import parse_instant
from threadnote.pure.outcome import Failure
from threadnote.pure.setup.reports import LeftBehind

T = TypeVar("T")

TABLES = (
    *("memories", "fragment_history", "fragments_archive", "memory_evidence", "feedback_log"),
    *("relations", "guides", "guide_contexts", "guide_learnings", "guide_memory_links"),
    *("sessions", "session_guide_usage", "session_memory_links", "session_attempts"),
    *("improvement_suggestions", "schema_version"),
)

# Maps field names in Lemma's JSON files to the column names in its tables.
_COLUMNS = {
    "memories": {
        "id": "legacy_id",
        "created": "created_at",
        "lastAccessed": "last_accessed_at",
        "accessed": "access_count",
        "tags": "context_tags",
        "associatedWith": "associated_with",
        "negativeHits": "negative_hits",
    },
    "guides": {"skill": "guide", "last_used": "last_used_at", "known_pitfalls": "pitfalls"},
    "sessions": {
        "session_id": "id",
        "timestamp": "started_at",
        "technology": "technologies",
        "task_outcome": "outcome",
        "completed_at": "ended_at",
    },
    "virtual_sessions": {"memories_accessed": "memories_read"},
}


class Unusable(ValueError):
    """Raised for a record that cannot be imported, as when it lacks a required field."""


@frozen
class Row:
    """A record, read leniently. A field that makes no sense is passed over and put in `faults`."""

    place: str
    fields: Mapping[str, Any]
    faults: list[str] = field(factory=list)

    def _fault(self, name: str, wanted: str) -> None:
        self.faults.append(f"{name} is not {wanted}, and was left out")

    def text(self, name: str) -> str | None:
        value = self.fields.get(name)
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, dict | list):
            self._fault(name, "text")
            return None
        # JavaScript cuts strings between the halves of a surrogate pair.
        text = "" if value is None else str(value).encode(errors="replace").decode()
        return text.replace("\0", "") if text.strip() else None

    def required(self, name: str) -> str:
        if (text := self.text(name)) is None:
            raise Unusable(f"has no {name}")
        return text

    def choice(self, name: str, choices: tuple[T, ...]) -> T | None:
        text = self.text(name)
        chosen = next((each for each in choices if text and each == text.strip().lower()), None)
        if text and chosen is None:
            self._fault(name, f"one of {', '.join(map(str, choices))}")
        return chosen

    def number(self, name: str, default: float = 0, most: float = 2**53) -> float:
        text = self.text(name)
        try:
            value = default if text is None else float(text)
        except ValueError:
            value = math.nan
        if 0 <= value <= most:
            return value
        self._fault(name, "a number from 0 to 1" if most == 1 else "a count")
        return default

    def count(self, name: str) -> int:
        return int(self.number(name))

    def flag(self, name: str) -> bool:
        return (self.text(name) or "").lower() in ("1", "true")

    def time(self, name: str) -> datetime | None:
        try:
            return parse_instant(text.strip()) if (text := self.text(name)) else None
        except (ValueError, OverflowError):
            self._fault(name, "a date with one meaning, such as 2026-01-31")
            return None

    def items(self, name: str) -> list[Any]:
        """Read a field that holds a list, or a list encoded as JSON."""
        value = self.fields.get(name) or []
        if isinstance(value, str) and name == "technologies" and not value.startswith("["):
            return value.split(",")
        try:
            value = json.loads(value) if isinstance(value, str | bytes) else value
        except (ValueError, RecursionError):
            value = ""
        if not isinstance(value, list | None):
            self._fault(name, "a list")
        return value if isinstance(value, list) else []

    def texts(self, name: str) -> list[str]:
        each = (Row(self.place, {name: item}, self.faults).text(name) for item in self.items(name))
        return [text.strip() for text in each if text]

    def rows(self, name: str) -> list["Row"]:
        items = self.items(name)
        if not all(isinstance(item, dict) for item in items):
            self._fault(f"an entry of {name}", "an object")
        return [Row(self.place, item, self.faults) for item in items if isinstance(item, dict)]


def row_of(table: str, name: str, data: bytes) -> Row | LeftBehind:
    """Read a file that contains one JSON object as a row."""
    text = decode_text(data)
    read = text if isinstance(text, Failure) else read_object(text.unwrap())
    if isinstance(read, Failure):
        return LeftBehind(name, read.failure().message)
    return _row(table, name, read.unwrap())


def rows_of(table: str, name: str, data: bytes) -> Iterator[Row | LeftBehind]:
    """Each line of a JSON Lines file. Bytes that are not text spoil only their own line."""
    for line in lines_of(data):
        read = Failure(line) if isinstance(line, Malformed) else read_object(line[1], line[0])
        place = f"{name}:{line.line if isinstance(line, Malformed) else line[0]}"
        if isinstance(read, Failure):
            yield LeftBehind(place, read.failure().reason)
        else:
            yield _row(table, place, read.unwrap())


def _row(table: str, place: str, record: Mapping[str, Any]) -> Row:
    """Make a row from a JSON object, renaming its fields to the table's column names."""
    names = _COLUMNS.get(table, {})
    renamed = {names[key]: value for key, value in record.items() if key in names and value}
    return Row(place, {**record, **renamed})


def project_name(project: str | None) -> str | None:
    """A project as Lemma knows it: the last part of a path, in lower case. None is global.

    >>> project_name("C:\\\\code\\\\Shop\\\\"), project_name("Global")
    ('shop', None)
    """
    name = (project or "").strip().replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
    return None if name in ("", "global") else name


_SETTINGS = {
    "token_budget": {
        "full_content": "full_tokens",
        "summary_index": "index_tokens",
        "guides_detail": "guide_tokens",
        "instructions": "instruction_tokens",
        "continuity": "continuity_tokens",
    },
    "injection": {
        "max_full_content_fragments": "full_notes",
        "max_summary_fragments": "index_notes",
        "max_guides": "guides",
        "max_guide_detail": "detailed_guides",
    },
    "virtual_session": {
        "timeout_minutes": "session_minutes",
        "idle_timeout_seconds": "idle_seconds",
    },
    "decay": {"model": "decay", "half_life_days": "half_life_days"},
}


def settings_of(config: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Yield Lemma's name, our name and the value of each supported setting in config.json."""
    for section, names in _SETTINGS.items():
        if isinstance(given := config.get(section), dict):
            for theirs in filter(given.__contains__, names):
                yield f"{section}.{theirs}", names[theirs], given[theirs]
