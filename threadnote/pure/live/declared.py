"""The tests that a source file declares, so that a report which lacks some of them is noticed.

Groups are recognised by indentation. Tests whose names are generated at run time are not found.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from math import prod
from typing import TypeAlias

from threadnote.pure.live.outline import parse

# The names of a test's groups, and then its own.
Parts: TypeAlias = tuple[str, ...]

GOOGLE_TEST = re.compile(r"\b(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)")

_QUOTED = (
    r"""(?P<quote>['"`])(?P<name>(?:\\.|(?!(?P=quote)|[$#]\{|\\).){1,300})(?P=quote)(?!\s*\+)"""
)
_MODIFIER = r"(?:\.(?:skip|only|todo|concurrent|sequential|fails|failing))*"
_SCRIPT = (
    rf"(?<![\w.])(?:(?P<group>describe|suite|context)|[xf]?it|test){_MODIFIER}\s*[( ]\s*{_QUOTED}"
)
_ANNOTATED = (
    r"(?:@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestCase|TestMethod)\b)"
    r"[^;]{0,600}?\b(?:void|fun|Task)\s+(?P<name>\w+|`[^`\n]+`)"
    r"|\b(?P<group>class)\s+(?P<other>\w+)"
)
_BY_SUFFIXES = {
    "py": r"\bdef\s+(?P<name>test\w*)|\b(?P<group>class|def)\s+(?P<other>\w+)",
    "go": rf"\bfunc\s+(?P<other>[\w(]+?)(?:\(|\s)|\bt\.Run\(\s*{_QUOTED}",
    "rs": r"#\[(?:\w+::)?test\b[^;{]{0,300}?\bfn\s+(?P<name>\w+)|\b(?P<group>mod)\s+(?P<other>\w+)",
    "php": r"(?:(?:@test\b|#\[Test\])[^;{]{0,600}?\bfunction\s+|\bpublic\s+function\s+(?=test))"
    r"(?P<name>\w+)",
    "java kt cs groovy": _ANNOTATED,
    "js jsx mjs cjs ts tsx mts cts rb": _SCRIPT,
}
_PATTERNS = {
    suffix: re.compile(pattern) for each, pattern in _BY_SUFFIXES.items() for suffix in each.split()
}
# Documentation comments stay, since PHPUnit's annotations are in them.
_NOT_CODE = re.compile(
    r'(?ms)^[ \t]*+(?://|#(?!\[))[^\n]*|^[ \t]*+/\*(?!\*).*?(?:\*/|\Z)|""".*?"""|\'\'\'.*?\'\'\''
)
_DISPLAYED = re.compile(
    r'@DisplayName\(\s*"((?:\\.|[^"\\\n])+)"\s*\)[^;]{0,600}?\b(?:void|fun|class)\s+(\w+)'
)


def declared_tests(path: str, text: str) -> set[Parts]:
    r"""The tests of a file, each with its groups.

    >>> sorted(declared_tests("a.test.js", "describe('cart', () => {\n  it('adds', f)\n})"))
    [('cart', 'adds')]
    """
    code = _NOT_CODE.sub("", text)
    if (pattern := _PATTERNS.get(path.rpartition(".")[2])) is None:
        return set(GOOGLE_TEST.findall(code))
    found = set(_nested(pattern, code))
    if path.endswith(".py"):
        # pytest collects from no helper function or class.
        cases = set(re.findall(r"class (\w+)\([^)\n]*TestCase\b", code))
        return {it for it in found if all(n.startswith("Test") or n in cases for n in it[:-1])}
    if path.endswith(".go"):
        return {it for it in found if re.match(r"(?!TestMain$)Test(?![a-z])", it[0])}
    return found


def _nested(pattern: re.Pattern[str], code: str) -> Iterator[Parts]:
    above: list[tuple[int, str]] = []
    for match in pattern.finditer(code):
        said = match.groupdict()
        name = re.sub(r"\\(.)", r"\1", said.get("name") or said["other"]).strip("` ")
        start = code.rfind("\n", max(match.start() - 1000, 0), match.start()) + 1
        line = code[start : start + 200]
        indent = len(line) - len(line.lstrip())
        above = [each for each in above if each[0] < indent]
        if not said.get("group"):
            yield (*(each for _, each in above), name)
        above.append((indent, name))


def declared_cases(path: str, text: str) -> dict[Parts, int]:
    r"""Count the minimum number of cases of each pytest test, from its literal parameter lists.

    >>> declared_cases("t.py", "@mark.parametrize('n', [1, 2])\ndef test_n(n): pass")
    {('test_n',): 2}
    """
    parsed = parse(text.encode()) if path.endswith(".py") and "parametrize" in text else None
    return dict(_cases_in(parsed[1].body, (), 1)) if parsed else {}


def _cases_in(body: Sequence[ast.stmt], above: Parts, times: int) -> Iterator[tuple[Parts, int]]:
    for each in body:
        if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            parts, cases = (*above, each.name), times * prod(map(_rows_of, each.decorator_list))
            if isinstance(each, ast.ClassDef):
                yield from _cases_in(each.body, parts, cases)
            else:
                yield parts, cases


def _rows_of(decorator: ast.expr) -> int:
    match decorator:
        case ast.Call(ast.Attribute(attr="parametrize"), [_, ast.List(rows) | ast.Tuple(rows), *_]):
            return sum(not isinstance(each, ast.Starred) for each in rows)
    return 1


def display_names(text: str) -> dict[str, str]:
    """Map JUnit display names, which some runners report, to their method and class names."""
    return {re.sub(r"\\(.)", r"\1", shown): name for shown, name in _DISPLAYED.findall(text)}
