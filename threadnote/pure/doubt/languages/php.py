"""PHP. Names are given without their namespace or their dollar sign."""

from collections.abc import Sequence

import tree_sitter_php
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    ASSIGNS,
    FUNCTION,
    INITIALISES,
    TYPE,
    VARIABLE,
    Defines,
    Grammar,
    Sets,
    after,
    field,
    first,
    named,
    parameters_in,
    text_of,
)


def _variable(node: Node) -> list[str]:
    return [text_of(it).lstrip("&$") for it in field("name")(node)]


def _defined(call: Node) -> Sequence[Node]:
    """The arguments of `define('NAME', value)`."""
    is_define = text_of(call.child_by_field_name("function")) == "define"
    return [it for each in field("arguments")(call) for it in each.named_children if is_define]


_DEFAULT = Sets("default", field("name"), field("default_value"))

PHP = Grammar(
    load=tree_sitter_php.language_php,
    definitions={
        "function_definition": FUNCTION,
        "method_declaration": FUNCTION,
        "class_declaration": TYPE,
        "interface_declaration": TYPE,
        "trait_declaration": TYPE,
        "enum_declaration": TYPE,
        "enum_case": VARIABLE,
        "const_element": Defines("variable", named(first)),
        "property_element": Defines("variable", _variable),
        "function_call_expression": Defines(
            "variable", lambda call: [text_of(it).strip("'\"") for it in _defined(call)[:1]]
        ),
    },
    values={
        "const_element": Sets("assignment", first, after("=")),
        "property_element": Sets("assignment", field("name"), field("default_value")),
        "enum_case": INITIALISES,
        "assignment_expression": ASSIGNS,
        "function_call_expression": Sets("assignment", _defined, lambda call: _defined(call)[1:2]),
        "simple_parameter": _DEFAULT,
        "property_promotion_parameter": _DEFAULT,
        "argument": Sets("argument", field("name"), after(":")),
        "array_element_initializer": Sets("key", first, after("=>")),
    },
    parameters=parameters_in(field("parameters"), _variable),
    wrappers=("const_declaration", "property_declaration"),
)
