"""Swift. An extension's members are named as its type's."""

from collections.abc import Sequence

import tree_sitter_swift
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    VARIABLE,
    Defines,
    Grammar,
    Sets,
    after,
    default_after,
    field,
    named,
    text_of,
)


def _name(node: Node) -> list[str]:
    """Return only the first name, since the grammar puts the return type in the same field."""
    return [text_of(it).partition("<")[0] for it in field("name")(node)[:1]]


def _bound(node: Node) -> Sequence[Node]:
    return [it for pattern in field("name")(node) for it in field("bound_identifier")(pattern)]


def _parameters(node: Node) -> list[str]:
    """Both the label of each parameter and its name, since a text may use either."""
    listed = (it for it in node.named_children if it.type == "parameter")
    names = (it for each in listed for it in each.named_children if it.type == "simple_identifier")
    return [text_of(it) for it in names if text_of(it) != "_"]


_FUNCTION, _TYPE = Defines("function", _name), Defines("type", _name)
_PROPERTY = Defines("variable", named(_bound))

SWIFT = Grammar(
    load=tree_sitter_swift.language,
    definitions={
        "function_declaration": _FUNCTION,
        "protocol_function_declaration": _FUNCTION,
        "init_declaration": Defines("function", lambda _: ["init"]),
        "class_declaration": _TYPE,
        "protocol_declaration": _TYPE,
        "typealias_declaration": _TYPE,
        "property_declaration": _PROPERTY,
        "protocol_property_declaration": _PROPERTY,
        "enum_entry": VARIABLE,
    },
    values={
        "property_declaration": Sets("assignment", _bound, field("value")),
        "enum_entry": Sets("assignment", field("name"), field("raw_value")),
        "assignment": Sets("assignment", field("target"), after("=")),
        "parameter": Sets("default", field("name"), default_after),
        "value_argument": Sets("argument", field("name"), field("value")),
    },
    parameters=_parameters,
)
