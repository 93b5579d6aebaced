"""Probes: a statement inserted at the top of each project function to record that it ran.

Before Python 3.12 any tracing halves the speed of all code, pytest's included. A probe costs one
store in a dict. The dict is a constant of the function, so no module gains a name.
"""

from __future__ import annotations

import ast
import sys
from functools import cache
from importlib.util import find_spec
from types import CodeType
from typing import Any

_PLACEHOLDER = "\0probe"
# These packages read or translate functions' bytecode, and a probe would break them.
_BYTECODE_READERS = ("bytecode", "codon", "dill", "executing", "numba", "pony", "pyflink", "torch")


class _Marks(dict[str, bool]):
    """The dict that probes write to. It is hashable and pickles small, as a constant should."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __reduce__(self) -> Any:
        return dict, ()


_MARKS = _Marks()


@cache
def are_used() -> bool:
    return sys.version_info < (3, 12) and not any(map(find_spec, _BYTECODE_READERS))


def add_to(module: ast.AST, path: str) -> None:
    for node in ast.walk(module):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            line = min(each.lineno for each in (node, *node.decorator_list))
            place = ast.Constant(f"{line} {path}")
            target = ast.Subscript(ast.Constant(_PLACEHOLDER), place, ast.Store())
            probe = ast.Assign([target], ast.Constant(True))
            at = 0 if ast.get_docstring(node, clean=False) is None else 1
            for part in ast.walk(probe):
                ast.copy_location(part, node.body[min(at, len(node.body) - 1)])
            node.body.insert(at, probe)


def connected(code: CodeType) -> CodeType:
    """Replace the placeholder in compiled code with the probes' dict, which cannot be cached."""

    def connect(each: object) -> object:
        if isinstance(each, CodeType):
            return connected(each)
        return _MARKS if type(each) is str and each == _PLACEHOLDER else each

    return code.replace(co_consts=tuple(map(connect, code.co_consts)))


def is_part(constant: object, code: CodeType) -> bool:
    return constant is _MARKS or (type(constant) is str and constant.endswith(code.co_filename))


def take() -> list[tuple[str, int]]:
    """The file and first line of each function that has run since the last time."""
    found = []
    while _MARKS:
        line, _, path = _MARKS.popitem()[0].partition(" ")
        found.append((path, int(line)))
    return found
