"""Go."""

from collections.abc import Sequence

import tree_sitter_go
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    FUNCTION,
    TYPE,
    VARIABLE,
    Finder,
    Grammar,
    Sets,
    field,
    parameters_in,
    text_of,
    type_name,
)


def _listed(name: str) -> Finder:
    """Finds the expressions of a list in a field, as in `a, b = 1, 2`."""
    return lambda node: [it for each in field(name)(node) for it in each.named_children]


def _counted_group(node: Node) -> Sequence[Node]:
    """Return the whole `const` group of a constant whose value depends on its position (`iota`)."""
    group = node.parent if node.type == "const_spec" else None
    return [group] if group and "iota" in text_of(group) else []


_DECLARES = Sets("assignment", field("name"), _listed("value"))
_ASSIGNS = Sets("assignment", _listed("left"), _listed("right"))

GO = Grammar(
    load=tree_sitter_go.language,
    definitions={
        "function_declaration": FUNCTION,
        "method_declaration": FUNCTION,
        "method_elem": FUNCTION,
        "type_spec": TYPE,
        "type_alias": TYPE,
        "field_declaration": VARIABLE,
        "const_spec": VARIABLE,
        "var_spec": VARIABLE,
    },
    values={
        "const_spec": _DECLARES,
        "var_spec": _DECLARES,
        "short_var_declaration": _ASSIGNS,
        "assignment_statement": _ASSIGNS,
        "keyed_element": Sets("key", field("key"), field("value")),
    },
    parameters=parameters_in(field("parameters")),
    scopes={"method_declaration": lambda node: type_name(node.child_by_field_name("receiver"))},
    extent=_counted_group,
)
