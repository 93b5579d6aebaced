"""Ruby. `A::B#c` is named `A.B.c`."""

from collections.abc import Sequence

import tree_sitter_ruby
from tree_sitter import Node

from threadnote.pure.doubt.languages.grammar import (
    ASSIGNS,
    Defines,
    Grammar,
    Sets,
    after,
    field,
    parameters_in,
    text_of,
)

_ACCESSORS = ("attr_reader", "attr_writer", "attr_accessor")
# These define what their first argument names.
_MACROS = ("define_method", "alias_method", "scope", "has_many", "has_one", "belongs_to")


def _name(node: Node) -> list[str]:
    return [text_of(it).lstrip(":").replace("::", ".") for it in field("name")(node)]


def _constant(assignment: Node) -> list[str]:
    return [text_of(it) for it in field("left")(assignment) if it.type == "constant"]


def _declared(call: Node) -> list[str]:
    """The methods that `attr_reader :a, :b` and its like define."""
    method = text_of(call.child_by_field_name("method"))
    if method not in (*_ACCESSORS, *_MACROS) or call.child_by_field_name("receiver"):
        return []
    given = [it for each in field("arguments")(call) for it in each.named_children]
    given = given if method in _ACCESSORS else given[:1]
    return [text_of(it)[1:] for it in given if it.type == "simple_symbol"]


def _with_heredoc(node: Node) -> Sequence[Node]:
    """A statement and the here-document that it opens, which the grammar puts after it."""
    following = node.next_named_sibling
    return [node, following] if following and following.type == "heredoc_body" else []


_DEFAULT = Sets("default", field("name"), field("value"))

RUBY = Grammar(
    load=tree_sitter_ruby.language,
    definitions={
        "method": Defines("function", _name),
        "singleton_method": Defines("function", _name),
        "alias": Defines("function", _name),
        "call": Defines("function", _declared),
        "class": Defines("type", _name),
        "module": Defines("type", _name),
        "assignment": Defines("variable", _constant),
    },
    values={
        "assignment": ASSIGNS,
        "operator_assignment": Sets("assignment", field("left"), after("||=")),
        "optional_parameter": _DEFAULT,
        "keyword_parameter": _DEFAULT,
        "pair": Sets("key", field("key"), field("value")),
    },
    parameters=parameters_in(field("parameters")),
    extent=_with_heredoc,
)
