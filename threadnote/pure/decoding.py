"""Strict decoding of outside data into records.

Nothing is coerced: `"false"` is not a boolean and `"abc"` is not a list. Python callers may pass
the native value (a datetime, a Path, a tuple) wherever JSON would have its spelling.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time
from functools import cache
from pathlib import Path, PurePath
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, override

from threadnote.pure.instants import in_utc, parse_instant
from threadnote.pure.outcome import Failure, FieldError, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Shape, Spec, fields_of, shape_of

T = TypeVar("T")
Reader = Callable[[Any], Any]

MAX_INTEGER = 2**53
MAX_DEPTH = 64
MAX_ERRORS = 20

_UNITS: dict[type, str] = {str: " characters", tuple: " items"}

# Private, so that hooks registered by a host program cannot change what we accept.
_converter = cattrs.Converter()


class _Refused(ValueError):
    """Carries field errors up through nested readers, gaining a path on the way."""

    def __init__(self, errors: list[FieldError]) -> None:
        self.errors = errors


def decode(record: type[T], data: object) -> Outcome[T, Invalid]:
    """Build `record` from a mapping, or report every bad field at once.

    >>> @attrs.frozen
    ... class Page:
    ...     limit: int
    ...     tags: tuple[str, ...] = ()
    >>> print(decode(Page, {"limit": "5", "tags": ["a", 2]}).failure())
    limit: expected a whole number, not text; tags[1]: expected text, not a number
    """
    try:
        return Success(_record_reader(cast(type, record))(data))
    except _Refused as refused:
        return Failure(Invalid(tuple(refused.errors[:MAX_ERRORS])))
    except ValueError as error:
        return invalid("", str(error))


def _unexpected(wanted: str, value: object) -> ValueError:
    names = {
        type(None): "null",
        bool: "true or false",
        int: "a number",
        float: "a number",
        str: "text",
        list: "a list",
        dict: "an object",
    }
    return ValueError(f"expected {wanted}, not {names.get(type(value), type(value).__name__)}")


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise _unexpected("text", value)
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise ValueError(f"is not valid Unicode at character {error.start + 1}") from None
    return value


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise _unexpected("true or false", value)
    return value


def _number(value: object, wanted: str = "a number") -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise _unexpected(wanted, value)
    if abs(value) > MAX_INTEGER or math.isnan(value):
        raise ValueError(f"must be a number within ±{MAX_INTEGER}")
    return float(value)


def _integer(value: object) -> int:
    number = _number(value, "a whole number")
    if not number.is_integer():
        raise ValueError(f"expected a whole number, not {number}")
    return int(number)


def instant(value: object) -> datetime:
    """A datetime, a date or the text of either, in UTC. Raises ValueError for anything else."""
    if isinstance(value, datetime):
        return in_utc(value)
    if isinstance(value, date):
        return in_utc(datetime.combine(value, time()))
    if not isinstance(value, str):
        raise _unexpected("a date such as 2026-01-31", value)
    return parse_instant(value)


def _path(value: object) -> Path:
    if not isinstance(value, str | PurePath):
        raise _unexpected("a path", value)
    if "\0" in str(value):
        raise ValueError("a path cannot hold a NUL character")
    return Path(value)


def _any_json(value: object, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"is nested more than {MAX_DEPTH} deep")
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, Mapping):
        return {_text(key): _any_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_any_json(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("must be a finite number")
    if value is None or isinstance(value, int | float):
        return value
    raise _unexpected("a JSON value", value)


_SCALARS: dict[Any, Reader] = {
    str: _text,
    bool: _boolean,
    int: _integer,
    float: _number,
    datetime: instant,
    Path: _path,
    Any: _any_json,
}


def _choice_reader(choices: tuple[str, ...]) -> Reader:
    def read(value: object) -> str:
        if isinstance(value, str) and value in choices:
            return value
        raise ValueError(f"must be one of {', '.join(choices)}; not {value!r:.40}")

    return read


def _located(place: str, error: BaseException) -> Iterator[FieldError]:
    if isinstance(error, _Refused):
        for inner in error.errors:
            joint = "" if inner.field.startswith("[") else "."
            yield FieldError(place + joint + inner.field, inner.reason)
    elif isinstance(error, KeyError):
        yield FieldError(place, "is required")
    elif isinstance(error, ValueError):
        yield FieldError(place, str(error))
    else:
        raise error


def _read_each(read: Reader, entries: Any) -> list[Any]:
    values: list[Any] = []
    errors: list[FieldError] = []
    for key, entry in entries:
        try:
            values.append(read(entry))
        except ValueError as error:
            errors += _located(f"[{key!r:.40}]", error)
            if len(errors) >= MAX_ERRORS:
                break
    if errors:
        raise _Refused(errors)
    return values


def _sequence_reader(read_item: Reader) -> Reader:
    def read(value: object) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise _unexpected("a list", value)
        return tuple(_read_each(read_item, enumerate(value)))

    return read


def _mapping_reader(read_value: Reader) -> Reader:
    def read(value: object) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _unexpected("an object", value)
        return dict(zip(map(_text, value), _read_each(read_value, value.items()), strict=True))

    return read


def _bounded(read: Reader, spec: Spec) -> Reader:
    def checked(value: object) -> Any:
        result = read(value)
        unit = _UNITS.get(type(result), "")
        size, verb = (len(result), "have") if unit else (result, "be")
        if spec.minimum is not None and size < spec.minimum:
            if unit and size == 0:
                raise ValueError("must not be empty")
            raise ValueError(f"must {verb} at least {spec.minimum:,}{unit}")
        if spec.maximum is not None and size > spec.maximum:
            raise ValueError(f"must {verb} at most {spec.maximum:,}{unit}")
        return result

    return read if spec.minimum is None and spec.maximum is None else checked


def _reader(shape: Shape) -> Reader:
    if shape.item is not None:
        bare = _sequence_reader(_reader(shape_of(shape.item)))
    elif shape.value is not None:
        bare = _mapping_reader(_reader(shape_of(shape.value)))
    elif get_origin(shape.type) is Literal:
        bare = _choice_reader(get_args(shape.type))
    elif attrs.has(shape.type):
        bare = _record_reader(shape.type)
    else:
        bare = _SCALARS[shape.type]
    read = _bounded(bare, shape.spec)
    return (lambda value: None if value is None else read(value)) if shape.optional else read


def _hook(read: Reader) -> Any:
    return override(struct_hook=lambda value, _: read(value))


@cache
def _record_reader(record: type) -> Reader:
    hooks: dict[str, Any] = {each.name: _hook(_reader(each.shape)) for each in fields_of(record)}
    structure: Any = make_dict_structure_fn(record, _converter, **hooks)

    def read(data: object) -> Any:
        if not isinstance(data, Mapping):
            if isinstance(data, record):
                return read({name: getattr(data, name) for name in hooks})
            raise _unexpected("an object", data)
        errors = [_unknown_field(key, hooks) for key in data if key not in hooks]
        try:
            result = structure(data)
        except cattrs.ClassValidationError as group:
            named, unnamed = group.group_exceptions()
            if unnamed:
                raise unnamed[0] from None
            errors[:0] = [each for error, note in named for each in _located(note.name, error)]
        if errors:
            raise _Refused(errors)
        return result

    return read


def _unknown_field(key: object, known: Mapping[str, object]) -> FieldError:
    from difflib import get_close_matches

    name = str(key)[:40].encode(errors="replace").decode()
    if close := get_close_matches(name, known, n=1):
        return FieldError(name, f"is not a field here; did you mean {close[0]}?")
    return FieldError(name, f"is not a field here; the fields are: {', '.join(known) or 'none'}")
