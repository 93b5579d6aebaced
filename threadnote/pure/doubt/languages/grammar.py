"""How a language's table describes its tree-sitter grammar, and helpers for reading nodes."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from tree_sitter import Node

from threadnote.pure.doubt.facts import DefinitionKind, ValueKind

Finder: TypeAlias = Callable[[Node], Sequence[Node]]
Namer: TypeAlias = Callable[[Node], Sequence[str]]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(name: str) -> Finder:
    """Finds the children in one of a node's fields."""
    return lambda node: node.children_by_field_name(name)


def first(node: Node) -> Sequence[Node]:
    return node.named_children[:1]


def after(token: str) -> Finder:
    """Finds the child that follows a token, for grammars that give it no field."""

    def find(node: Node) -> Sequence[Node]:
        children = node.children
        return [children[at + 1] for at, it in enumerate(children[:-1]) if it.type == token][:1]

    return find


def default_after(parameter: Node) -> Sequence[Node]:
    """Finds a default, for grammars that put it after its parameter and not in it."""
    sign = parameter.next_sibling
    return [sign.next_sibling] if sign and sign.type == "=" and sign.next_sibling else []


def named(find: Finder) -> Namer:
    """Make a reader of the plain names that `find` returns, without patterns and computed keys."""
    return lambda node: [
        text_of(it) for it in find(node) if it.type.endswith("identifier") or it.type == "name"
    ]


NAME = named(field("name"))


def first_within(node: Node | None, types: tuple[str, ...]) -> Node | None:
    """The first node of one of some types, at any depth."""
    pending = [node] if node else []
    while pending:
        if (each := pending.pop()).type in types:
            return each
        pending += reversed(each.named_children)
    return None


def type_name(node: Node | None) -> str:
    """Extract the plain type name: `Stack` from `(s *Stack[T])` or `a::Stack<T>`."""
    return text_of(first_within(node, ("type_identifier", "primitive_type"))) or "_"


class Defines(NamedTuple):
    """What a type of node defines, and how to read the names from it."""

    kind: DefinitionKind
    names: Namer = NAME


class Sets(NamedTuple):
    """How to read names, and the expressions that they are given, from a type of node."""

    kind: ValueKind
    targets: Finder
    sources: Finder


FUNCTION, TYPE, VARIABLE = Defines("function"), Defines("type"), Defines("variable")
ASSIGNS = Sets("assignment", field("left"), field("right"))
INITIALISES = Sets("assignment", field("name"), field("value"))


class Grammar(NamedTuple):
    """A description of a language by its tree-sitter node types. `load` gives the compiled grammar.

    `scopes` are nodes that qualify the names inside them without defining anything, such as
    `impl Stack`. `wrappers` surround a definition and are part of it, such as `export`.
    `parameters` gives the names of a definition's parameters. `extent` gives the nodes of a
    definition, where they are unusual. `is_whole_file` picks out definitions whose members are
    named as if they were at the top level. `punctuation_counts` is for languages in which a
    semicolon discards a value and a comma makes a tuple of one.
    """

    load: Callable[[], object]
    definitions: Mapping[str, Defines]
    values: Mapping[str, Sets]
    parameters: Namer
    scopes: Mapping[str, Callable[[Node], str]] = {}
    wrappers: tuple[str, ...] = ()
    extent: Finder | None = None
    is_whole_file: Callable[[Node], bool] | None = None
    punctuation_counts: bool = False


def parameters_in(find: Finder, names: Namer = NAME) -> Namer:
    """Make a reader of the parameter names in the list that `find` returns.

    A parameter that is not a bare identifier is read with `names`.
    """

    def read(node: Node) -> list[str]:
        found: list[str] = []
        for each in (it for listed in find(node) for it in listed.named_children):
            takes_others = any(word in each.type for word in ("variadic", "spread", "splat"))
            own = [text_of(each)] if each.type == "identifier" else names(each)
            found += [f"*{''.join(own)}"] if takes_others else own
        return found

    return read
