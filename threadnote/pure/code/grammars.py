"""The symbols of JavaScript, TypeScript, Go, Rust and Java, read with tree-sitter.

A symbol's meaning is its tokens and how they nest, without comments and without what formatters
change: optional semicolons, trailing commas, grouping brackets and the style of quotes. The names
of a grammar's nodes are left out, since they change between its releases.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from threadnote.pure.code.outline import Definition, NoOutline, Outline

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_JAVASCRIPT = ("tree_sitter_javascript", "language")
_TYPESCRIPT = ("tree_sitter_typescript", "language_typescript")
GRAMMARS = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), _TYPESCRIPT),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "go": ("tree_sitter_go", "language"),
    "rs": ("tree_sitter_rust", "language"),
    "java": ("tree_sitter_java", "language"),
}

# Nodes that define the name in their `name` field. No two grammars use one in different senses.
_NAMED = frozenset(
    {
        *("function_declaration", "generator_function_declaration", "function_signature"),
        *("class_declaration", "abstract_class_declaration", "interface_declaration"),
        *("method_definition", "method_signature", "abstract_method_signature"),
        *("public_field_definition", "property_signature", "type_alias_declaration"),
        *("enum_declaration", "internal_module", "variable_declarator"),
        *("method_declaration", "method_elem", "field_declaration"),
        *("type_spec", "type_alias", "const_spec", "var_spec"),
        *("function_item", "function_signature_item", "struct_item", "enum_item", "enum_variant"),
        *("union_item", "trait_item", "type_item", "const_item", "static_item", "mod_item"),
        *("macro_definition", "constructor_declaration", "compact_constructor_declaration"),
        *("record_declaration", "annotation_type_declaration", "enum_constant"),
    }
)
_NAME_FIELDS = dict.fromkeys(_NAMED, "name") | {"field_definition": "property", "pair": "key"}
# What stands around a definition and belongs to it: `export`, `const`, a field's type.
_WRAPPERS = frozenset(
    {
        *("export_statement", "lexical_declaration", "variable_declaration"),
        *("field_declaration", "constant_declaration", "local_variable_declaration"),
    }
)
GO_EMBED = "//go:embed"
_PREFIXES = ("attribute_item", "decorator")
_GROUPS = ("parenthesized_expression", "formal_parameters")
_CLOSERS = (")", "]", "}", ">")


def grammar_outline(text: str, suffix: str) -> Outline | NoOutline:
    try:
        from tree_sitter import Parser

        parser = Parser(_language(*GRAMMARS[suffix]))
    except ImportError:
        return NoOutline("needs a parser: pip install 'threadnote[code]'")
    root = parser.parse(text.encode(errors="replace")).root_node
    outline: dict[str, list[Definition]] = {}
    for name, node in _definitions(root):
        nodes = _extent(node)
        (start, _), (end, _) = nodes[0].start_point, nodes[-1].end_point
        outline.setdefault(name, []).append(
            Definition(start + 1, end + 1, partial(_spelled, nodes, suffix))
        )
    return _Partial(outline) if root.has_error else outline


class _Partial(dict[str, list[Definition]]):
    """The outline of a file with errors, which may be only syntax newer than the grammar."""


def is_partial(outline: Outline) -> bool:
    """Whether a name that is not in the outline may yet be in the file."""
    return isinstance(outline, _Partial)


@cache
def _language(module: str, function: str) -> "Language":
    from tree_sitter import Language

    return Language(getattr(import_module(module), function)())


def _definitions(root: "Node") -> Iterator[tuple[str, "Node"]]:
    pending = [(root, "")]
    while pending:
        node, scope = pending.pop()
        if receiver := node.child_by_field_name("receiver"):
            scope += f"{_type_name(receiver)}."
        names = _names(node)
        yield from ((scope + name, node) for name in names)
        if not names and (exported := _exported_function(node)):
            yield exported, node
        if names:
            scope += f"{names[0]}."
        elif node.type == "impl_item":
            scope += f"{_type_name(node.child_by_field_name('type'))}."
        pending += [(child, scope) for child in reversed(node.named_children)]


def _names(node: "Node") -> list[str]:
    if node.type == "assignment_expression":
        return _assigned(node)
    if (field := _NAME_FIELDS.get(node.type)) is None:
        return []
    names = node.children_by_field_name(field)
    return [_text(each) for each in names if each.type.endswith("identifier")]


def _assigned(node: "Node") -> list[str]:
    """What `exports.f = ...` and `A.prototype.f = ...` define, at the top of a script."""
    above = node.parent and node.parent.parent
    if above is None or above.type != "program":
        return []
    name = _text(node.child_by_field_name("left")).replace(".prototype.", ".")
    name = name.removeprefix("module.").removeprefix("exports.")
    return [] if name == "exports" else [name]


def _exported_function(node: "Node") -> str:
    """The name in `module.exports = function name() {}`."""
    if node.type != "assignment_expression":
        return ""
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    is_export = _text(left) == "module.exports"
    return _text(right.child_by_field_name("name")) if right and is_export else ""


def _type_name(node: "Node | None") -> str:
    """The plain name in `(s *Stack[T])` or `a::Stack<T>`."""
    pending = [node] if node else []
    while pending:
        if (each := pending.pop()).type in ("type_identifier", "primitive_type"):
            return _text(each)
        pending += reversed(each.named_children)
    return "_"


def _extent(node: "Node") -> list["Node"]:
    """A definition with its modifiers and attributes."""
    if node.type == "const_spec" and node.parent and "iota" in _text(node.parent):
        return [node.parent]  # Its value is its place in the group.
    while node.parent and node.parent.type in _WRAPPERS:
        node = node.parent
    nodes, before = [node], node.prev_named_sibling
    if before is None and node.parent and node.parent.type == "var_declaration":
        before = node.parent.prev_named_sibling
    while before and (before.type in _PREFIXES or before.type.endswith("comment")):
        if not _is_comment(before):
            nodes.insert(0, before)
        before = before.prev_named_sibling
    return nodes


def _spelled(nodes: Sequence["Node"], suffix: str) -> str:
    words: list[str] = []
    pending: list[Node | str] = list(reversed(nodes))
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            words.append(item)
        elif item.type == "string":
            words.append(ascii(_text(item)[1:-1].replace("\\'", "'").replace('\\"', '"')))
        elif item.type == "jsx_text":
            words += _text(item).split()
        elif not item.child_count or item.type.endswith("string_literal"):
            words.append(_text(item))
        else:
            parts = _parts(item, suffix)
            pending += parts if len(parts) < 2 else ["\x02", *reversed(parts), "\x01"]
    return "\0".join(words)


def _parts(node: "Node", suffix: str) -> list["Node"]:
    parts = [each for each in node.children if not _is_comment(each) and not _is_layout(each)]
    if node.type in _GROUPS:
        parts = [each for each in parts if each.type not in ("(", ")")]
    # In Rust a comma makes a tuple of one, and a semicolon discards a value.
    if suffix == "rs" and node.type.startswith("tuple_") and node.named_child_count == 1:
        return parts
    if suffix != "rs" and not node.type.startswith("for_"):
        parts = [each for each in parts if each.type != ";"]
    last = len(parts) - (2 if parts and parts[-1].type in _CLOSERS else 1)
    return [each for at, each in enumerate(parts) if not (at == last and each.type == ",")]


def _is_comment(node: "Node") -> bool:
    """`//go:embed` says what a variable holds."""
    return node.type.endswith("comment") and not _text(node).startswith(GO_EMBED)


def _is_layout(node: "Node") -> bool:
    return node.type in ("\n", "jsx_text") and not _text(node).strip()


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
