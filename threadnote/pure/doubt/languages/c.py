"""C and C++. `a::B::c` is named `a.B.c`, and a header is read as C++."""

import re
from collections.abc import Sequence

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    FUNCTION,
    INITIALISES,
    TYPE,
    VARIABLE,
    Defines,
    Grammar,
    Sets,
    after,
    field,
    parameters_in,
    text_of,
)

_NAMES = ("identifier", "destructor_name", "operator_name")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>(?=::)")


def _layers(declarator: Node) -> list[Node]:
    """A declarator and those inside it, down to the name, as in `*name[3]`."""
    layers = [declarator]
    while (outer := layers[-1]).type.endswith("declarator") and outer.named_children:
        layers.append(outer.child_by_field_name("declarator") or outer.named_children[-1])
    return layers


def _declared(node: Node) -> Sequence[Node]:
    innermost = (_layers(it)[-1] for it in field("declarator")(node))
    return [it for it in innermost if it.type.endswith(_NAMES)]


def _dotted(name: Node) -> str:
    return _TEMPLATE_ARGUMENTS.sub("", text_of(name)).replace("::", ".")


def _names(node: Node) -> list[str]:
    return [_dotted(it) for it in _declared(node)]


def _outside_functions(node: Node) -> list[str]:
    is_local = node.parent and node.parent.type.endswith("statement")
    return [] if is_local else _names(node)


def _with_body(node: Node) -> list[str]:
    """Return the name of a type that has a body. `struct a *b`, with none, only uses the name."""
    is_defined = node.child_by_field_name("body") and not _is_named_by_typedef(node)
    return [_dotted(it) for it in field("name")(node) if is_defined]


def _is_named_by_typedef(node: Node) -> bool:
    """Whether it is `typedef struct a { ... } a`, whose fields would otherwise be `a.a.field`."""
    above = node.parent
    if above is None or above.type != "type_definition":
        return False
    return text_of(node.child_by_field_name("name")) in _names(above)


def _parameter_list(node: Node) -> Sequence[Node]:
    layers = [node, *(it for each in field("declarator")(node) for it in _layers(each))]
    return [it for each in layers for it in field("parameters")(each)][:1]


_TYPE = Defines("type", _with_body)

C = Grammar(
    load=tree_sitter_c.language,
    definitions={
        "function_definition": Defines("function", _names),
        "preproc_function_def": FUNCTION,
        "struct_specifier": _TYPE,
        "union_specifier": _TYPE,
        "enum_specifier": _TYPE,
        "class_specifier": _TYPE,
        "type_definition": Defines("type", _names),
        "alias_declaration": TYPE,
        "concept_definition": TYPE,
        "declaration": Defines("variable", _outside_functions),
        "field_declaration": Defines("variable", _names),
        "enumerator": VARIABLE,
        "preproc_def": VARIABLE,
    },
    values={
        "preproc_def": INITIALISES,
        "enumerator": INITIALISES,
        "init_declarator": Sets("assignment", _declared, field("value")),
        "field_declaration": Sets("assignment", _declared, field("default_value")),
        "assignment_expression": Sets("assignment", field("left"), after("=")),
        "optional_parameter_declaration": Sets("default", _declared, field("default_value")),
        "initializer_pair": Sets("key", field("designator"), field("value")),
    },
    parameters=parameters_in(_parameter_list, _names),
    scopes={"namespace_definition": lambda node: "".join(map(_dotted, field("name")(node)))},
    wrappers=("template_declaration",),
)
CPP = C._replace(load=tree_sitter_cpp.language)
