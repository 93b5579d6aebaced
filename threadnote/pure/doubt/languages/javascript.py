"""JavaScript and TypeScript, and JSON as one of their expressions."""

from collections.abc import Sequence

import tree_sitter_javascript
import tree_sitter_typescript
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
    field,
    first,
    first_within,
    named,
    parameters_in,
    text_of,
)

_BOUND = ("identifier", "shorthand_property_identifier_pattern")


def _is_the_export(node: Node) -> bool:
    return text_of(node.child_by_field_name("left")) == "module.exports"


def _assigned(node: Node) -> list[str]:
    """Return the name that an assignment defines, as `exports.f =` and `A.prototype.f =` do.

    `module.exports = function f() {}` also defines `f`.
    """
    if _is_the_export(node):
        right = node.child_by_field_name("right")
        return [text_of(it) for it in field("name")(right)] if right else []
    above = node.parent and node.parent.parent
    if above is None or above.type != "program":
        return []
    name = text_of(node.child_by_field_name("left")).replace(".prototype.", ".")
    name = name.removeprefix("module.").removeprefix("exports.")
    return [] if name == "exports" else [name]


def _parameter_list(node: Node) -> Sequence[Node]:
    """Find the parameter list of a function, or of the function assigned to a variable or key."""
    given = node.child_by_field_name("value") or node.child_by_field_name("right")
    return field("parameters")(given or node)


def _bound(parameter: Node) -> list[str]:
    """The names that a parameter binds: each key of one that is destructured."""
    pattern = parameter.child_by_field_name("pattern") or parameter
    pattern = pattern.child_by_field_name("left") or pattern
    names = []
    for each in pattern.named_children if pattern.type == "object_pattern" else [pattern]:
        if name := text_of(each.child_by_field_name("key") or first_within(each, _BOUND)):
            names.append(f"*{name}" if each.type == "rest_pattern" else name)
    return names


_KEY = Sets("key", field("key"), field("value"))
_DEFAULT = Sets("default", field("left"), field("right"))

JAVASCRIPT = Grammar(
    load=tree_sitter_javascript.language,
    definitions={
        "function_declaration": FUNCTION,
        "generator_function_declaration": FUNCTION,
        "function_signature": FUNCTION,
        "method_definition": FUNCTION,
        "method_signature": FUNCTION,
        "abstract_method_signature": FUNCTION,
        "class_declaration": TYPE,
        "abstract_class_declaration": TYPE,
        "interface_declaration": TYPE,
        "type_alias_declaration": TYPE,
        "enum_declaration": TYPE,
        "internal_module": TYPE,
        "enum_assignment": VARIABLE,
        "public_field_definition": VARIABLE,
        "property_signature": VARIABLE,
        "variable_declarator": VARIABLE,
        "field_definition": Defines("variable", named(field("property"))),
        "pair": Defines("key", named(field("key"))),
        "assignment_expression": Defines("variable", _assigned),
    },
    values={
        "variable_declarator": INITIALISES,
        "public_field_definition": INITIALISES,
        "enum_assignment": INITIALISES,
        "field_definition": Sets("assignment", field("property"), field("value")),
        "assignment_expression": ASSIGNS,
        "assignment_pattern": _DEFAULT,
        "object_assignment_pattern": _DEFAULT,
        "required_parameter": Sets("default", field("pattern"), field("value")),
        "pair": _KEY,
    },
    parameters=parameters_in(_parameter_list, _bound),
    wrappers=("export_statement", "lexical_declaration", "variable_declaration"),
    is_whole_file=_is_the_export,
)
TYPESCRIPT = JAVASCRIPT._replace(load=tree_sitter_typescript.language_typescript)
TSX = JAVASCRIPT._replace(load=tree_sitter_typescript.language_tsx)
JSON = JAVASCRIPT._replace(
    definitions={"pair": Defines("key", lambda node: [text_of(it)[1:-1] for it in first(node)])},
    values={"pair": _KEY},
)
