"""JSON Schema for a record, saying exactly what `decode` accepts and `encode` gives."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import attrs

from threadnote.pure.encoding import encode
from threadnote.pure.shape import Field, Shape, fields_of, shape_of

Schema = dict[str, Any]

_SCALARS: dict[Any, Schema] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    datetime: {"type": "string", "format": "date-time"},
    Path: {"type": "string"},
    Any: {},
}
_BOUNDS = {"string": ("minLength", "maxLength"), "array": ("minItems", "maxItems")}


def schema_of(record: type) -> Schema:
    """Describe a record without `$ref` or `anyOf`, which strict tool-calling clients refuse."""
    return {**object_schema(fields_of(record)), "additionalProperties": False}


def object_schema(fields: Sequence[Field]) -> Schema:
    required = [each.name for each in fields if each.required]
    properties = {each.name: field_schema(each) for each in fields}
    schema: Schema = {"type": "object", "properties": properties}
    return {**schema, "required": required} if required else schema


def field_schema(field: Field) -> Schema:
    stated = field.default and not field.required
    return {**shape_schema(field.shape), **({"default": encode(field.default)} if stated else {})}


def shape_schema(shape: Shape) -> Schema:
    schema = _bare_schema(shape)
    keywords = _BOUNDS.get(schema.get("type", ""), ("minimum", "maximum"))
    for keyword, bound in zip(keywords, (shape.spec.minimum, shape.spec.maximum), strict=True):
        if bound is not None:
            schema[keyword] = bound
    if shape.optional and "type" in schema:
        schema["type"] = [schema["type"], "null"]
        if "enum" in schema:
            schema["enum"].append(None)
    if shape.spec.help:
        schema["description"] = shape.spec.help
    return schema


def _bare_schema(shape: Shape) -> Schema:
    if shape.item is not None:
        return {"type": "array", "items": shape_schema(shape_of(shape.item))}
    if shape.value is not None:
        return {"type": "object", "additionalProperties": shape_schema(shape_of(shape.value))}
    if get_origin(shape.type) is Literal:
        return {"type": "string", "enum": list(get_args(shape.type))}
    return schema_of(shape.type) if attrs.has(shape.type) else dict(_SCALARS[shape.type])
