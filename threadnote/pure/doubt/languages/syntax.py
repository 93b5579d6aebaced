"""Reading a file's definitions and values with the table of its language."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from threadnote.pure.code.outline import Definition, Outline, PartialOutline
from threadnote.pure.doubt.facts import MAX_VALUE, DefinitionKind, Facts, Symbol, Value
from threadnote.pure.doubt.languages.grammar import Grammar, Sets, text_of
from threadnote.pure.doubt.languages.meaning import is_comment, normalised

_PREFIXES = ("attribute_item", "decorator")
_ARGUMENT_LISTS = ("argument", "call_suffix", "literal_value", "field_initializer_list")
# Nesting past this is generated data, and its dotted names would grow with the square of its depth.
_LONGEST_SCOPE = 1000
_LAST_NAME = re.compile(r"""(?<![\w$\[])(?!\d)[\w$]++(?=["']?\]?$)""")


class _Place(NamedTuple):
    """A node that defines or sets something. `scope` is empty or ends with a dot."""

    node: Node
    scope: str
    kind: DefinitionKind | None
    names: list[str]


def grammar_outline(text: str, grammar: Grammar) -> Outline:
    root = _parse(text, grammar)
    outline: dict[str, list[Definition]] = PartialOutline() if root.has_error else {}
    for place in _places(root, grammar):
        for name in place.names:
            nodes = _extent(place.node, grammar)
            found = Definition(*_lines(nodes), partial(normalised, nodes, grammar))
            outline.setdefault(place.scope + name, []).append(found)
    return outline


def grammar_facts(text: str, grammar: Grammar) -> Facts:
    root = _parse(text, grammar)
    symbols: list[Symbol] = []
    values: list[Value] = []
    for node, scope, kind, names in _places(root, grammar):
        if kind and names:
            start, end = _lines(_extent(node, grammar))
            parameters = tuple(grammar.parameters(node))
            kind = "function" if parameters and kind == "variable" else kind
            symbols += [Symbol(scope + name, kind, start, end, parameters) for name in names]
        if sets := grammar.values.get(node.type):
            values += _values(node, sets, scope)
    return Facts(tuple(symbols), tuple(values), is_complete=not root.has_error)


def _parse(text: str, grammar: Grammar) -> Node:
    return Parser(_language(grammar.load)).parse(text.encode(errors="replace")).root_node


@cache
def _language(load: Callable[[], object]) -> Language:
    return Language(load())


def _places(root: Node, grammar: Grammar) -> Iterator[_Place]:
    telling = {*grammar.definitions, *grammar.values, *grammar.scopes}
    # Use an explicit stack: a long chain of calls or of + is a very deep tree.
    pending = [(iter([root]), "")]
    while pending:
        siblings, outer = pending[-1]
        for node in siblings:
            scope = outer
            if (type_ := node.type) in telling:
                if type_ in grammar.scopes and (owner := grammar.scopes[type_](node)):
                    scope += f"{owner}."
                defines = grammar.definitions.get(type_)
                names = list(defines.names(node)) if defines else []
                yield _Place(node, scope, defines.kind if defines else None, names)
                if names and not (grammar.is_whole_file and grammar.is_whole_file(node)):
                    scope += f"{names[0]}."
            if node.named_child_count and len(scope) < _LONGEST_SCOPE:
                pending.append((iter(node.named_children), scope))
                break
        else:
            pending.pop()


def _extent(node: Node, grammar: Grammar) -> list[Node]:
    """A definition with its modifiers and attributes."""
    if grammar.extent and (own := grammar.extent(node)):
        return list(own)
    while node.parent and node.parent.type in grammar.wrappers:
        node = node.parent
    nodes, before = [node], node.prev_named_sibling
    if before is None and node.parent and node.parent.type == "var_declaration":
        before = node.parent.prev_named_sibling
    while before and (before.type in _PREFIXES or before.type.endswith("comment")):
        if not is_comment(before):
            nodes.insert(0, before)
        before = before.prev_named_sibling
    return nodes


def _lines(nodes: list[Node]) -> tuple[int, int]:
    (start, _), (end, column) = nodes[0].start_point, nodes[-1].end_point
    # A `#define` ends with its line break.
    return start + 1, max(end + bool(column), start + 1)


def _values(node: Node, sets: Sets, scope: str) -> Iterator[Value]:
    for target, source in zip(sets.targets(node), sets.sources(node), strict=False):
        written = text_of(target)
        name = written[1:-1] if written[:1] in ("'", '"') else _last_name(written)
        if name and source.end_byte - source.start_byte <= MAX_VALUE:
            owner = scope + (_called(node) if sets.kind in ("argument", "key") else "")
            line = target.start_point[0] + 1
            yield Value(name, text_of(source).strip(), line, owner.removesuffix("."), sets.kind)


def _last_name(written: str) -> str:
    """Extract the name `limit` from `self.limit`, `$limit`, `:limit` or `options["limit"]`."""
    found = _LAST_NAME.search(written[-100:])
    return found[0].lstrip("$") if found else ""


def _called(argument: Node) -> str:
    """The name of the function or struct that a named argument or a key is given to, if any."""
    listed = argument.parent
    if listed and listed.parent and listed.parent.type in ("arguments", "call_suffix"):
        listed = listed.parent
    if listed is None or not any(word in listed.type for word in _ARGUMENT_LISTS):
        return ""
    return _last_name(text_of(listed.prev_named_sibling))
