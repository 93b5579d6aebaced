"""Rust."""

import tree_sitter_rust

from threadnote.pure.doubt.languages.grammar import (
    ASSIGNS,
    FUNCTION,
    INITIALISES,
    TYPE,
    VARIABLE,
    Grammar,
    Sets,
    field,
    named,
    parameters_in,
    type_name,
)

RUST = Grammar(
    load=tree_sitter_rust.language,
    definitions={
        "function_item": FUNCTION,
        "function_signature_item": FUNCTION,
        "macro_definition": FUNCTION,
        "struct_item": TYPE,
        "enum_item": TYPE,
        "union_item": TYPE,
        "trait_item": TYPE,
        "type_item": TYPE,
        "mod_item": TYPE,
        "enum_variant": VARIABLE,
        "field_declaration": VARIABLE,
        "const_item": VARIABLE,
        "static_item": VARIABLE,
    },
    values={
        "const_item": INITIALISES,
        "static_item": INITIALISES,
        "enum_variant": INITIALISES,
        "let_declaration": Sets("assignment", field("pattern"), field("value")),
        "assignment_expression": ASSIGNS,
        "field_initializer": Sets("key", field("field"), field("value")),
    },
    parameters=parameters_in(field("parameters"), named(field("pattern"))),
    scopes={"impl_item": lambda node: type_name(node.child_by_field_name("type"))},
    punctuation_counts=True,
)
