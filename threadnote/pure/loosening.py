"""Repairs for the ways in which models and shells misspell a value whose meaning is plain."""

import json
from typing import Any, Literal, get_args, get_origin

import attrs

from threadnote.pure.memory.quote import Quote, quote_fields
from threadnote.pure.shape import Field, Shape, shape_of

# Fields that never count as placeholders: someone may well search for "undefined".
_SEARCHED = ("query", "pattern")


def loosen(shape: Shape, value: Any) -> Any:
    """Respell `value` for the strict decoder. What cannot be repaired is left for it to refuse.

    >>> tags = shape_of(tuple[str, ...])
    >>> loosen(tags, '["a","b"]'), loosen(tags, "db"), loosen(shape_of(int), "5")
    (['a', 'b'], ['db'], 5)
    """
    if shape.item is not None:
        return [loosen(shape_of(shape.item), item) for item in _as_list(value)]
    if not isinstance(value, str):
        return value
    if shape.type in (int, float, bool):
        return _parsed(value.lower())
    if get_origin(shape.type) is Literal:
        said = value.strip().lower()
        return next((each for each in get_args(shape.type) if str(each).lower() == said), value)
    if shape.type is Quote and not value.lstrip().startswith("{"):
        return quote_fields(value)
    if shape.value is not None or attrs.has(shape.type):
        return _parsed(value)
    return value


def is_placeholder(field: Field, value: Any) -> bool:
    """Whether a model filled in an optional argument only to say that it has no value for it."""
    if value is None or field.required or not isinstance(value, str):
        return value is None
    said = value.strip().lower()
    if field.name in _SEARCHED or said in map(str, get_args(field.shape.type)):
        return False
    return said in ("", "null", "none", "nil", "undefined", "n/a", '""')


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        parsed = _parsed(value) if value.strip() else []
        return parsed if isinstance(parsed, list) else [value]
    return list(value) if isinstance(value, list | tuple) else [value]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
