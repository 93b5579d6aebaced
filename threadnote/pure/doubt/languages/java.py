"""Java."""

import tree_sitter_java

from threadnote.pure.doubt.languages.grammar import (
    ASSIGNS,
    FUNCTION,
    INITIALISES,
    TYPE,
    VARIABLE,
    Grammar,
    Sets,
    field,
    parameters_in,
)

JAVA = Grammar(
    load=tree_sitter_java.language,
    definitions={
        "method_declaration": FUNCTION,
        "constructor_declaration": FUNCTION,
        "compact_constructor_declaration": FUNCTION,
        "class_declaration": TYPE,
        "interface_declaration": TYPE,
        "enum_declaration": TYPE,
        "record_declaration": TYPE,
        "annotation_type_declaration": TYPE,
        "enum_constant": VARIABLE,
        "variable_declarator": VARIABLE,
    },
    values={
        "variable_declarator": INITIALISES,
        "assignment_expression": ASSIGNS,
        "element_value_pair": Sets("argument", field("key"), field("value")),
    },
    parameters=parameters_in(field("parameters")),
    wrappers=("field_declaration", "constant_declaration", "local_variable_declaration"),
)
