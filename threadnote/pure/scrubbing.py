"""Redaction of every piece of text inside a value, however it is nested."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

import attrs

from threadnote.pure.redaction import redact

T = TypeVar("T")


def scrub(value: T) -> tuple[T, tuple[str, ...]]:
    """Redact the secrets in a text, record, mapping or sequence, and name their kinds."""
    kinds: dict[str, None] = {}
    return _scrubbed(value, kinds), tuple(kinds)


def _scrubbed(value: Any, kinds: dict[str, None]) -> Any:
    if isinstance(value, str):
        text, found = redact(value)
        if found:
            kinds.update(dict.fromkeys(found))
        return text
    if isinstance(value, list) and len(value) >= 3 and value[0] == "set":
        # A workflow's stored patch, whose path names its value as a key would.
        _, path, stored, *rest = value
        return ["set", _scrubbed(path, kinds), _entry(path, stored, kinds), *_scrubbed(rest, kinds)]
    if isinstance(value, tuple | list):
        items = [_scrubbed(item, kinds) for item in value]
        return items if isinstance(value, list) else tuple(items)
    record: type = type(value)
    if attrs.has(record):
        changes = {
            name: clean
            for name in _field_names(record)
            if (old := getattr(value, name)) and (clean := _scrubbed(old, kinds)) != old
        }
        return attrs.evolve(value, **changes) if changes else value
    if isinstance(value, Mapping):
        return {_scrubbed(key, kinds): _entry(key, item, kinds) for key, item in value.items()}
    return value


@cache
def _field_names(record: type) -> tuple[str, ...]:
    return tuple(attrs.fields_dict(record))


def _entry(key: object, value: Any, kinds: dict[str, None]) -> Any:
    """Redact a value together with its key: the key `password` is what makes `hunter2` a secret."""
    if isinstance(value, str):
        lead = f'{key}: "'
        line, found = redact(f'{lead}{value}"')
        if found and line.startswith(lead) and line.endswith('"'):
            kinds.update(dict.fromkeys(found))
            return line[len(lead) : -1]
    return _scrubbed(value, kinds)
