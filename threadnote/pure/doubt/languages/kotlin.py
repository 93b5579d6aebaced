"""Kotlin. A companion object's members are named as its class's."""

from collections.abc import Sequence

import tree_sitter_kotlin
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    FUNCTION,
    TYPE,
    Defines,
    Grammar,
    Sets,
    after,
    default_after,
    field,
    first,
    named,
    parameters_in,
    text_of,
)


def _own_name(node: Node) -> Sequence[Node]:
    """The name of a property, parameter or entry, which may follow modifiers."""
    holder = next((it for it in node.named_children if it.type == "variable_declaration"), node)
    return [it for it in holder.named_children if it.type == "identifier"][:1]


def _parameter_list(node: Node) -> Sequence[Node]:
    return [it for it in node.named_children if it.type == "function_value_parameters"]


def _parameter(node: Node) -> list[str]:
    return [text_of(it) for it in _own_name(node) if node.type == "parameter"]


_VARIABLE = Defines("variable", named(_own_name))

KOTLIN = Grammar(
    load=tree_sitter_kotlin.language,
    definitions={
        "function_declaration": FUNCTION,
        "class_declaration": TYPE,
        "object_declaration": TYPE,
        "type_alias": Defines("type", named(field("type"))),
        "property_declaration": _VARIABLE,
        "class_parameter": _VARIABLE,
        "enum_entry": _VARIABLE,
    },
    values={
        "property_declaration": Sets("assignment", _own_name, after("=")),
        "assignment": Sets("assignment", field("left"), after("=")),
        "class_parameter": Sets("default", _own_name, after("=")),
        "parameter": Sets("default", _own_name, default_after),
        "value_argument": Sets("argument", first, after("=")),
    },
    parameters=parameters_in(_parameter_list, _parameter),
)
