"""Splitting a Python file into parts whose changes can be tracked separately.

A function's body matters only to whoever calls it. Everything else (values, imports, decorators,
defaults, docstrings, class bodies) takes effect at import, and together is "the module". Comments
and blank lines are in neither.
"""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from importlib.util import decode_source
from zlib import crc32

from attrs import frozen

_STRING_OR_COMMENT = re.compile(
    r'''("""(?>(?:[^"\\]|\\.|"(?!""))*)"""|"(?>(?:[^"\\\n]|\\.)*)"|'''
    r"""'''(?>(?:[^'\\]|\\.|'(?!''))*)'''|'(?>(?:[^'\\\n]|\\.)*)')"""
    r"|\n[ \t]*+(?:#[^\n]*+)?(?=\n)|[ \t]*+#[^\n'\"]*+(?=\n)|[ \t]++(?=\n)|(#[^\n]*+)",
    re.DOTALL,
)
_WORD = re.compile(r"[^\W\d]\w*")
_IMPORTING = re.compile(r"^.*(?:import|pytest_plugins)(?: *\([^)]*\)|.*)", re.MULTILINE)
_FILTER_BITS = 1024
# Calls that only describe a test, and so leave other files' tests alone.
_HARMLESS = frozenset({"pytest", "unittest", "mock", "patch", "given", "st", "range", "dict"})


@frozen
class Function:
    """A function or method, with all that is nested in it. `words` is a Bloom filter."""

    name: str
    first: int
    last: int
    digest: str
    words: int


@frozen
class Statement:
    """A statement that runs at import. If `inert`, its only effect is to bind `names`."""

    names: tuple[str, ...]
    digest: str
    words: int
    inert: bool


@frozen
class Outline:
    statements: tuple[Statement, ...] = ()
    functions: tuple[Function, ...] = ()
    imports: tuple[str, ...] = ()

    @property
    def module(self) -> list[str]:
        return [each.digest for each in self.statements]

    def function_at(self, line: int) -> str | None:
        return next((each.name for each in self.functions if each.first <= line <= each.last), None)


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=10).hexdigest()


def filter_of(words: Iterable[str]) -> int:
    """A Bloom filter: `whole & part == part` if the whole may have all the words of the part."""
    bits = 0
    for word in words:
        code = crc32(word.encode(errors="replace"))
        bits |= 1 << code % _FILTER_BITS | 1 << (code >> 16) % _FILTER_BITS
    return bits


def parse(source: bytes) -> tuple[str, ast.Module] | None:
    """Decode and parse source. Returns None if our Python cannot, though the project's may."""
    try:
        with warnings.catch_warnings(action="ignore"):
            text = decode_source(source)
            return text, ast.parse(text)
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
        return None


def outline_of(source: bytes, earlier: Outline | None = None) -> Outline | None:
    r"""Outline a Python file, or return None if it does not compile.

    `earlier` is a previous outline of the same file, used only as a cache.

    >>> one, other = outline_of(b"def f():\n  return 1\n"), outline_of(b"def f():\n  return 2\n")
    >>> one.module == other.module, one.functions == other.functions
    (True, False)
    """
    if (parsed := parse(source)) is None:
        return None
    text, module = parsed
    reader = _Reader(text.split("\n"), earlier or Outline())
    statements = tuple(reader.read(module.body, ()))
    if not _compiles(reader.unseen):
        return None
    imports = {word for line in _IMPORTING.findall(text) for word in _WORD.findall(line)}
    return Outline(
        statements, tuple(reader.functions), tuple(sorted(filter(_names_tests, imports)))
    )


def _compiles(functions: list[ast.stmt]) -> bool:
    """Whether the functions compile. A stray `break` or `await` parses, but fails the import."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(ast.Module(functions, []), "<outline>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _names_tests(word: str) -> bool:
    return word.startswith("test_") or word.endswith("_test")


class _Reader:
    def __init__(self, lines: list[str], earlier: Outline) -> None:
        self.functions: list[Function] = []
        self.unseen: list[ast.stmt] = []
        self._lines = lines
        self._words = {each.digest: each.words for each in earlier.functions}
        self._statements = {each.digest: each for each in earlier.statements}
        self._names: Counter[str] = Counter()

    def read(self, body: Sequence[ast.stmt], owners: tuple[str, ...]) -> Iterator[Statement]:
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                yield self._function(node, owners)
            elif isinstance(node, ast.ClassDef):
                parts = [*node.decorator_list, *node.bases, *node.keywords]
                yield self._statement(self._head(node), (*owners, node.name), parts)
                yield from self.read(node.body, (*owners, node.name))
            else:
                text = self._text(node.lineno, node.end_lineno or node.lineno)
                yield self._statement(text, (*owners, *_bound_by(node)), [node])

    def _function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, owners: tuple[str, ...]
    ) -> Statement:
        first, last = _first_line(node), node.end_lineno or node.lineno
        text = self._text(first, last)
        digest = digest_of(text.encode(errors="replace"))
        name = ".".join((*owners, node.name))
        self._names[name] += 1
        name += f"#{self._names[name]}" if self._names[name] > 1 else ""
        if digest not in self._words:
            self.unseen.append(node)
        words = self._words.get(digest) or filter_of(set(_WORD.findall(text)))
        self.functions.append(Function(name, first, last, digest, words))
        # A generator can be called, and its result looked at, without its body ever running.
        head = self._head(node) + ("yield" if "yield" in text else "")
        return self._statement(head, (*owners, node.name), [*node.decorator_list, node.args])

    def _head(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> str:
        opening = node.body[0]
        if isinstance(opening, ast.Expr) and isinstance(opening.value, ast.Constant):
            return self._text(_first_line(node), opening.end_lineno or opening.lineno)
        shares_line = self._lines[opening.lineno - 1].encode()[: opening.col_offset].strip()
        return self._text(_first_line(node), _first_line(opening) - (not shares_line))

    def _statement(self, text: str, names: tuple[str, ...], parts: Sequence[ast.AST]) -> Statement:
        digest = digest_of(f"{names} {text}".encode(errors="replace"))
        return self._statements.get(digest) or Statement(
            names, digest, filter_of(set(_WORD.findall(text))), all(map(_is_inert, parts))
        )

    def _text(self, first: int, last: int) -> str:
        text = "\n".join(["", *self._lines[first - 1 : last], ""])
        # A comment with a quote in it may be part of an f-string that the pattern has misread.
        return _STRING_OR_COMMENT.sub(r"\1\2", text)


def _first_line(node: ast.stmt) -> int:
    return min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])


def _bound_by(node: ast.stmt) -> list[str]:
    """List the names that a statement binds, roughly.

    `TABLE[key] = 1` and `TABLE.update()` both count as binding TABLE.
    """
    match node:
        case ast.Assign(targets=targets):
            roots: Sequence[ast.AST] = targets
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            roots = [target]
        case ast.Expr(value=ast.Call(func=called)):
            roots = [called]
        case _:
            roots = [node]
    found = (
        getattr(each, "id", None) or getattr(each, "asname", None) or getattr(each, "name", None)
        for root in roots
        for each in ast.walk(root)
    )
    return sorted({name for name in found if isinstance(name, str)})


def _is_inert(node: ast.AST) -> bool:
    if isinstance(node, ast.Name | ast.Attribute):
        # A bare decorator is a call. A base class may register its subclasses.
        return _root_of(node) in _HARMLESS | {"staticmethod", "classmethod", "object", "TestCase"}
    for each in ast.walk(node):
        if isinstance(each, ast.Call) and _root_of(each.func) not in _HARMLESS:
            return False
        changes_another = isinstance(each, ast.Attribute | ast.Subscript) and not isinstance(
            each.ctx, ast.Load
        )
        if changes_another or isinstance(each, ast.AugAssign):
            return False
    return True


def _root_of(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
