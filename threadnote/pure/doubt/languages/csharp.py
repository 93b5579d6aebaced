"""C#. Names are given without their namespace."""

from collections.abc import Sequence

import tree_sitter_c_sharp
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    FUNCTION,
    INITIALISES,
    TYPE,
    VARIABLE,
    Grammar,
    Sets,
    after,
    field,
    first,
    parameters_in,
)


def _property_value(node: Node) -> Sequence[Node]:
    """Find a property's value: the 3 in `{ get; } = 3` or in `=> 3`."""
    values = field("value")(node)
    return [
        first(it)[0] if it.type == "arrow_expression_clause" and first(it) else it for it in values
    ]


CSHARP = Grammar(
    load=tree_sitter_c_sharp.language,
    definitions={
        "method_declaration": FUNCTION,
        "constructor_declaration": FUNCTION,
        "local_function_statement": FUNCTION,
        "class_declaration": TYPE,
        "struct_declaration": TYPE,
        "interface_declaration": TYPE,
        "record_declaration": TYPE,
        "enum_declaration": TYPE,
        "delegate_declaration": TYPE,
        "property_declaration": VARIABLE,
        "event_declaration": VARIABLE,
        "enum_member_declaration": VARIABLE,
        "variable_declarator": VARIABLE,
    },
    values={
        "variable_declarator": Sets("assignment", field("name"), after("=")),
        "property_declaration": Sets("assignment", field("name"), _property_value),
        "enum_member_declaration": INITIALISES,
        "assignment_expression": Sets("assignment", field("left"), after("=")),
        "parameter": Sets("default", field("name"), after("=")),
        "argument": Sets("argument", field("name"), after(":")),
    },
    parameters=parameters_in(field("parameters")),
    wrappers=("variable_declaration", "field_declaration", "event_field_declaration"),
)
