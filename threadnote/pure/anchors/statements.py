"""Two versions of some code, without the differences that change nothing."""

import ast
import re
import textwrap
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from threadnote.pure.anchors.file import without_comments, without_imports
from threadnote.pure.doubt.languages import suffix_of
from threadnote.pure.doubt.languages.python import parsed

_TOKEN = re.compile(r"\w+|[<>=!]=|&&|\|\||[-+*/%<>!^]")


class Statement(NamedTuple):
    """A line that does something, and the share of its tokens that the other version lacks."""

    text: str
    changed: float


def compared(before: str, after: str, path: str) -> tuple[list[Statement], list[Statement]]:
    """Comments, imports, layout, annotations in Python and the names of locals are left out."""
    old = _statements(before, path)
    new = _with_old_names(old, _statements(after, path))
    return [*map(Statement, old, _changed(old, new))], [*map(Statement, new, _changed(new, old))]


def _tokens(line: str) -> list[str]:
    return _TOKEN.findall(line)


def _changed(old: list[str], new: list[str]) -> list[float]:
    tokens, others = [*map(_tokens, old)], [*map(_tokens, new)]
    flat = [token for line in tokens for token in line]
    matcher = SequenceMatcher(None, flat, [it for line in others for it in line], autojunk=False)
    same = {at for a, _, size in matcher.get_matching_blocks() for at in range(a, a + size)}
    shares, at = [], 0
    for line in tokens:
        found = sum(place in same for place in range(at, at + len(line)))
        shares.append(0.0 if line in others else 1 - found / len(line))
        at += len(line)
    return shares


def _statements(code: str, path: str) -> list[str]:
    """The lines that do something: no comments and, in Python, no annotations or layout."""
    code = without_imports(without_comments(code, path))
    if suffix_of(path) in ("py", "pyi"):
        code = _plain_python(code) or code
    return [line.strip() for line in code.split("\n") if _tokens(line)]


def _plain_python(code: str) -> str | None:
    try:
        tree = parsed(textwrap.dedent(code))
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                node.returns = None
            elif isinstance(node, ast.AnnAssign):
                node.annotation = ast.Name("\0")
        return ast.unparse(tree).replace(": \0", "")
    except (SyntaxError, ValueError, RecursionError):
        return None


def _with_old_names(old: list[str], new: list[str]) -> list[str]:
    """Undo the renaming of local variables, which changes nothing."""
    before, after = "\n".join(old), "\n".join(new)
    a, b = _tokens(before), _tokens(after)
    pairs = Counter(
        pair
        for tag, i, j, k, m in SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
        if tag == "replace" and j - i == m - k
        for pair in zip(a[i:j], b[k:m], strict=True)
    )
    for (was, now), count in pairs.items():
        is_local = re.search(rf"(?<![\w.]){re.escape(was)}\b(?:\s*:?=(?!=)| in |, \w+ :?=)", before)
        if is_local and was.isidentifier() and now.isidentifier() and a.count(was) == count > 1:
            after = after if was in b or now in a else re.sub(rf"\b{now}\b", was, after)
    return after.split("\n") if new else []
