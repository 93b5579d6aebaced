"""What a request or result class says about its fields.

The decoder, the JSON Schema and the command line all read this one description, which is why they
agree.
"""

import collections.abc
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import attrs

_SEQUENCES = (tuple, list, collections.abc.Sequence)
_MAPPINGS = (dict, collections.abc.Mapping)


@attrs.frozen
class Spec:
    """Help and bounds for a field: `limit: Annotated[int, Spec("How many.", minimum=1)] = 10`.

    `minimum` and `maximum` bound a number, or the length of a text or a list. A field that
    `names_note` also takes the start of an id, or a topic.
    """

    help: str = ""
    minimum: float | None = attrs.field(default=None, kw_only=True)
    maximum: float | None = attrs.field(default=None, kw_only=True)
    names_note: bool = attrs.field(default=False, kw_only=True)


class Shape(NamedTuple):
    """An annotation taken apart: the bare type, whether None is allowed, and its Spec."""

    type: Any
    optional: bool
    spec: Spec

    @property
    def item(self) -> Any | None:
        """The annotation of the items, if this is a sequence."""
        return get_args(self.type)[0] if get_origin(self.type) in _SEQUENCES else None

    @property
    def value(self) -> Any | None:
        """The annotation of the values, if this is a mapping."""
        return get_args(self.type)[1] if get_origin(self.type) in _MAPPINGS else None


class Field(NamedTuple):
    name: str
    shape: Shape
    default: Any
    positional: bool

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING


def shape_of(annotation: Any) -> Shape:
    """Unwrap `Annotated` and `| None`, in either order.

    >>> shape_of(Annotated[int | None, Spec("How many.")])[:2]
    (<class 'int'>, True)
    """
    if get_origin(annotation) is Annotated:
        inner, *marks = get_args(annotation)
        specs = [mark for mark in marks if isinstance(mark, Spec)]
        return shape_of(inner)._replace(spec=specs[-1]) if specs else shape_of(inner)
    if get_origin(annotation) in (Union, UnionType):
        others = [member for member in get_args(annotation) if member is not NoneType]
        if len(others) != 1:
            raise TypeError(f"{annotation} cannot cross a surface: only `X | None` unions can")
        return shape_of(others[0])._replace(optional=True)
    return Shape(annotation, False, Spec())


@cache
def fields_of(record: type) -> tuple[Field, ...]:
    attrs.resolve_types(record, include_extras=True)
    return tuple(
        Field(each.name, shape_of(each.type), _default_of(each), not each.kw_only)
        for each in attrs.fields(record)
    )


def _default_of(attribute: Any) -> Any:
    default = attribute.default
    return default.factory() if hasattr(default, "factory") else default
