"""Records as JSON: whole for surfaces, and without default values for storage."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import cattrs

from threadnote.pure.instants import format_instant
from threadnote.pure.outcome import Invalid, Problem

T = TypeVar("T")


# Anything that JSON can hold.
Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None


def _json_converter(*, omit_defaults: bool) -> cattrs.Converter:
    converter = cattrs.Converter(
        omit_if_default=omit_defaults,
        detailed_validation=False,
        unstruct_collection_overrides={Sequence: list, tuple: list, Mapping: dict},
    )
    converter.register_unstructure_hook(datetime, format_instant)
    converter.register_structure_hook(datetime, lambda text, _: datetime.fromisoformat(text))
    converter.register_unstructure_hook(Path, str)
    return converter


_whole = _json_converter(omit_defaults=False)
_stored = _json_converter(omit_defaults=True)
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


def encode(record: object) -> Any:
    """Every field of a record, as plain JSON values."""
    return _whole.unstructure(record)


def encode_problem(problem: Problem) -> dict[str, Any]:
    """A failure as every surface reports it."""
    fields = {"fields": encode(problem.errors)} if isinstance(problem, Invalid) else {}
    return {"code": problem.code, "message": problem.message, **fields}


def to_document(record: object) -> Any:
    """A record as it is stored: plain JSON values, without the fields that hold their default."""
    return _stored.unstructure(record)


def from_document(record: type[T], document: object) -> T:
    """The inverse of `to_document`, for data that we wrote. Outside data needs `decode`."""
    return _stored.structure(document, record)


def to_json(value: object) -> str:
    return _compact.encode(value)
