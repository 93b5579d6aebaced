"""The normalised form of a symbol (its "meaning"), from which a citation's fingerprint is taken.

It is the symbol's tokens and how they nest, without comments and without what formatters change:
optional semicolons, trailing commas, grouping brackets and the style of quotes. The names of a
grammar's nodes are left out, since they change between its releases. Fingerprints are stored and
shared, so what this gives for a symbol must never change.
"""

from collections.abc import Sequence

from tree_sitter import Node

from threadnote.pure.code.outline import GO_EMBED
from threadnote.pure.doubt.languages.grammar import Grammar, text_of

_GROUPS = ("parenthesized_expression", "formal_parameters")
# These nodes are taken whole, because they have text that is not in any of their children.
_WHOLE = ("string_literal", "character_literal", "interpolation_format_clause")
_CLOSERS = (")", "]", "}", ">")


def normalised(nodes: Sequence[Node], grammar: Grammar) -> str:
    words: list[str] = []
    pending: list[Node | str] = list(reversed(nodes))
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            words.append(item)
        elif item.type in ("string", "encapsed_string"):
            words.append(ascii(text_of(item)[1:-1].replace("\\'", "'").replace('\\"', '"')))
        elif item.type in ("jsx_text", "preproc_arg"):
            words += text_of(item).split()
        elif not item.child_count or item.type.endswith(_WHOLE):
            words.append(text_of(item))
        else:
            parts = _parts(item, grammar)
            pending += parts if len(parts) < 2 else ["\x02", *reversed(parts), "\x01"]
    return "\0".join(words)


def is_comment(node: Node) -> bool:
    """Whether a node is a comment, other than `//go:embed`, which says what a variable holds."""
    return node.type.endswith("comment") and not text_of(node).startswith(GO_EMBED)


def _parts(node: Node, grammar: Grammar) -> list[Node]:
    parts = [each for each in node.children if not is_comment(each) and not _is_layout(each)]
    if node.type in _GROUPS:
        parts = [each for each in parts if each.type not in ("(", ")")]
    counts = grammar.punctuation_counts
    if counts and node.type.startswith("tuple_") and node.named_child_count == 1:
        return parts
    if not counts and not node.type.startswith("for_"):
        parts = [each for each in parts if each.type != ";"]
    last = len(parts) - (2 if parts and parts[-1].type in _CLOSERS else 1)
    return [each for at, each in enumerate(parts) if not (at == last and each.type == ",")]


def _is_layout(node: Node) -> bool:
    return node.type in ("\n", "jsx_text") and not text_of(node).strip()
