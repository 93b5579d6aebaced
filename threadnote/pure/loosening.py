"""Repairs for the ways in which models and shells misspell a value whose meaning is plain."""

import json
from typing import Any, Literal, get_args, get_origin

import attrs

from threadnote.pure.shape import Shape, shape_of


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
    if shape.value is not None or attrs.has(shape.type):
        return _parsed(value)
    return value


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
