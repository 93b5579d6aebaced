"""Seeded edits to a project: inside functions, to module-level values, and to data files."""

import ast
import random
import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

KINDS = ("function", "value", "function", "data", "value")

_OPPOSITES = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.Lt: ast.GtE,
    ast.GtE: ast.Lt,
    ast.Gt: ast.LtE,
    ast.LtE: ast.Gt,
}


class Edit(NamedTuple):
    kind: str
    path: Path
    line: int
    before: bytes
    after: bytes


def edits(root: Path, code: str, data: list[str], seed: int) -> Iterator[Edit]:
    """Without end. Each picks a file and then a place, knowing nothing of what the tests cover."""
    chance = random.Random(seed)
    modules = sorted((root / code).rglob("*.py"))
    groups = [files for pattern in data if (files := sorted(root.glob(pattern)))]
    for kind in cycle(KINDS if groups else [each for each in KINDS if each != "data"]):
        edit = None
        while edit is None:
            if kind == "data":
                edit = _data_edit(chance.choice(chance.choice(groups)), chance)
            else:
                edit = _code_edit(kind, chance.choice(modules), chance)
        yield edit


def _data_edit(path: Path, chance: random.Random) -> Edit | None:
    """Put a mark in place of a word, or of punctuation."""
    before = path.read_bytes()
    if not (pieces := list(re.finditer(rb"\w+|[;=,(\[]", before))):
        return None
    start, end = chance.choice(pieces).span()
    line = before.count(b"\n", 0, start) + 1
    return Edit("data", path, line, before, before[:start] + b"@" + before[end:])


def _code_edit(kind: str, path: Path, chance: random.Random) -> Edit | None:
    before = path.read_bytes()
    found = [(node, text) for node in _nodes(ast.parse(before), kind) if (text := _mutant(node))]
    if not found:
        return None
    node, text = chance.choice(found)
    lines = before.splitlines(keepends=True)
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
    return Edit(kind, path, node.lineno, before, before[:start] + text.encode() + before[end:])


def _nodes(node: ast.AST, kind: str, place: str = "value") -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        exports = isinstance(child, ast.Assign) and ast.unparse(child.targets[0]) == "__all__"
        hint = child in (getattr(node, "annotation", None), getattr(node, "returns", None))
        if docstring or exports or hint or isinstance(child, ast.JoinedStr):
            continue
        inner = "function" if isinstance(node, ast.FunctionDef) and child in node.body else place
        if inner == kind:
            yield child
        yield from _nodes(child, kind, inner)


def _mutant(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(value=bool(value)):
            return repr(not value)
        case ast.Constant(value=int(value)):
            return repr(value + 1)
        case ast.Constant(value=str(value)):
            return repr("x" + value)
        case ast.Compare(left=left, ops=[op], comparators=right):
            return f"({ast.unparse(ast.Compare(left, [_OPPOSITES[type(op)]()], right))})"
    return None
