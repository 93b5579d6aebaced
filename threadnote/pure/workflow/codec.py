"""Frozen values as strict JSON, and back. This is a stored format.

A type that JSON lacks is encoded as an object with one key that starts with `$`, as in `{"$tuple":
[1, 2]}`. When a new value only extends the old one, just the addition is stored, so setting a list
to itself plus one item costs one item.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from threadnote.pure.patch import ABSENT
from threadnote.pure.workflow.persistent import FrozenList, FrozenMap
from threadnote.pure.workflow.values import Event, ReadOnlySet, adds_to

# Beyond this, other programs' JSON readers round an integer.
_EXACT = 2**53


def dump(value: Any, old: Any = ABSENT) -> Any:
    """Encode a value as JSON data, such that `load(dump(value, old), old)` equals `value`.

    >>> old = FrozenList(["a"])
    >>> dump(old + [(1, b"x")], old)
    {'$extend': [{'$tuple': [1, {'$bytes': 'eA=='}]}]}
    """
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return value
    if kind is int:
        return value if -_EXACT <= value <= _EXACT else {"$int": hex(value)}
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind is FrozenList:
        if type(old) is FrozenList and old and old.begins(value):
            return {"$extend": _dump_each(value[len(old) :])}
        return _dump_each(value)
    if kind is FrozenMap:
        return _dump_map(value, old)
    tag, convert = _DUMPERS[kind]
    return {tag: convert(value)}


def _dump_each(items: Any) -> list[Any]:
    return [dump(item) for item in items]


def _dump_map(value: FrozenMap, old: Any) -> Any:
    if adds_to(old, value) and old:
        pairs = ((key, item, old.get(key, ABSENT)) for key, item in value.items())
        return {"$update": {key: dump(item, was) for key, item, was in pairs if item is not was}}
    entries = {key: dump(item) for key, item in value.items()}
    return {"$dict": entries} if _tag_of(entries) else entries


def _tag_of(document: dict[str, Any]) -> str | None:
    return key if len(document) == 1 and (key := next(iter(document))).startswith("$") else None


def _dump_instant(instant: datetime) -> Any:
    zone = getattr(instant.tzinfo, "key", None)
    if zone or instant.fold:
        return [instant.isoformat(), zone, instant.fold]
    return instant.isoformat()


def _load_instant(document: Any) -> datetime:
    if isinstance(document, str):
        return datetime.fromisoformat(document)
    from zoneinfo import ZoneInfo

    text, zone, fold = document
    instant = datetime.fromisoformat(text).replace(fold=fold)
    return instant.replace(tzinfo=ZoneInfo(zone)) if zone else instant


def load(document: Any, old: Any = ABSENT) -> Any:
    if type(document) is list:
        return FrozenList(map(load, document))
    if type(document) is not dict:
        return document
    match tag := _tag_of(document):
        case None:
            return _load_map(document)
        case "$extend":
            return old + map(load, document[tag])
        case "$update":
            return old | {key: load(item, old.get(key)) for key, item in document[tag].items()}
    return _LOADERS[tag](document[tag])


def _load_map(entries: dict[str, Any]) -> FrozenMap:
    return FrozenMap({key: load(item) for key, item in entries.items()})


_DUMPERS: dict[type, tuple[str, Callable[[Any], Any]]] = {
    tuple: ("$tuple", _dump_each),
    ReadOnlySet: ("$set", lambda items: sorted(_dump_each(items), key=repr)),
    frozenset: ("$frozenset", lambda items: sorted(_dump_each(items), key=repr)),
    bytes: ("$bytes", lambda data: b64encode(data).decode()),
    datetime: ("$datetime", _dump_instant),
    date: ("$date", date.isoformat),
    timedelta: ("$timedelta", lambda span: [span.days, span.seconds, span.microseconds]),
    Event: ("$event", lambda e: _dump_each((e.type, e.payload, e.ts, e.by, e.id))),
}
_LOADERS: dict[str, Callable[[Any], Any]] = {
    "$dict": _load_map,
    "$int": lambda digits: int(digits, 16),
    "$float": float,
    "$tuple": lambda items: tuple(map(load, items)),
    "$set": lambda items: ReadOnlySet(map(load, items)),
    "$frozenset": lambda items: frozenset(map(load, items)),
    "$bytes": b64decode,
    "$datetime": _load_instant,
    "$date": date.fromisoformat,
    "$timedelta": lambda parts: timedelta(*parts),
    "$event": lambda parts: Event(*map(load, parts)),
}
