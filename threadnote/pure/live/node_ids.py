"""Whether a node id names a test, as far as its file's text can tell."""

import ast
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from threadnote.pure.live.outline import parse

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BASES_WITHOUT_TESTS = ("object", "TestCase", "unittest.TestCase")


def absence_of(node_id: str, source: bytes) -> str | None:
    r"""Return a message if the file has no such test, or None if it may have one.

    A test that is not written in the file can still be inherited or generated.

    >>> absence_of("t.py::test_ad[1]", b"def test_add(): pass")
    't.py has no test_ad. Did you mean test_add?'
    """
    path, _, rest = node_id.partition("::")
    if not rest or not path.endswith(".py") or (parsed := parse(source)) is None:
        return None
    names = rest.partition("[")[0].split("::")
    body: Sequence[ast.stmt] = parsed[1].body
    owner, open_ended = path, "globals()" in parsed[0] or "setattr(" in parsed[0]
    if ">>>" in parsed[0] and len(names) == 1 and ("." in rest or f"{rest}.py" in path):
        return None  # A doctest goes by its dotted name.
    for name in names:
        bound = dict(_bindings(body))
        if name not in bound:
            if open_ended or "*" in bound:
                return None
            close = get_close_matches(name, bound, n=1)
            return f"{owner} has no {name}." + (f" Did you mean {close[0]}?" if close else "")
        node = bound[name]
        if not isinstance(node, _DEFINITIONS):
            return None
        owner, body = f"{owner}::{name}", node.body if isinstance(node, ast.ClassDef) else ()
        open_ended = isinstance(node, ast.ClassDef) and (open_ended or _may_gain_tests(node))
    return None


def _may_gain_tests(node: ast.ClassDef) -> bool:
    inherits = any(ast.unparse(base) not in _BASES_WITHOUT_TESTS for base in node.bases)
    decorated = any("mark." not in ast.unparse(each) for each in node.decorator_list)
    return inherits or decorated or bool(node.keywords)


def _bindings(nodes: Sequence[ast.AST]) -> Iterator[tuple[str, ast.AST]]:
    for node in nodes:
        if isinstance(node, _DEFINITIONS):
            yield node.name, node
        elif isinstance(node, ast.alias):
            yield node.asname or node.name, node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, node
        else:
            yield from _bindings(list(ast.iter_child_nodes(node)))
