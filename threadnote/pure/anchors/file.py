"""A file as anchors see it, in any language: its role, its code without comments, and its blocks.

Blocks come from indentation and a few patterns, not from a parser, so that they work for every
language and for files that do not parse.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, TypeAlias

from threadnote.pure.anchors.literals import shape_of
from threadnote.pure.anchors.terms import spelled, terms_in
from threadnote.pure.code.baseline import Anchor, AnchorKind
from threadnote.pure.code.snippets import holds_secrets, redacted_lines
from threadnote.pure.doubt.languages import suffix_of
from threadnote.pure.doubt.source import Source

Role: TypeAlias = Literal["code", "config", "test", "prose", "ignored"]

_ROLES: tuple[tuple[Role, str], ...] = (
    (
        "ignored",
        r"(^|/)(node_modules|vendor|third_party|dist|__snapshots__)/"
        r"|(\.lock|-lock\.\w+|\.sum|\.min\.\w+|\.map|\.snap|\.svg|\.csv|\.tsv|\.jsonl|\.ipynb|\.po"
        r"|\.png|\.jpe?g|\.gif|\.ico|\.pdf|\.woff2?|\.zip|\.gz|\.patch|\.diff)$",
    ),
    ("config", r"(^|/)(requirements[^/]*|cmakelists|constraints|requirements/[^/]*)\.txt$"),
    (
        "prose",
        r"\.(md|mdx|mdc|markdown|rst|txt|adoc|html)$|(^|/)docs?/"
        r"|(^|/)(changelog|changes|history|news|licen[cs]e|authors|notice|\.cursorrules)$",
    ),
    (
        "test",
        r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e|examples?|bench\w*)/"
        r"|(^|/)test_[^/]*$|[._-](test|spec|test-d|d)\.\w+$",
    ),
    (
        "config",
        r"\.(toml|ya?ml|jsonc?|cfg|ini|xml|gradle|kts|properties|mod|gemspec|mk|csproj|nix)$"
        r"|(^|/)(setup\.py|[^./]*|\.[^/]*)$",
    ),
)
_ROLE_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES]

_STRING = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\''
_DOCSTRING = r"^[ \t]*[rR]?(?:\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)''')"
_HASH = re.compile(rf'(?m)({_DOCSTRING}|(?<!\S)#.*)|"""(?s:.*?)"""|{_STRING}')
_SLASH = re.compile(rf"((?<![:\\])//(?!go:).*|/\*(?s:.*?)\*/)|{_STRING}")
_SLASHED = frozenset(
    [
        "c",
        "cc",
        "cjs",
        "cpp",
        "cs",
        "css",
        "cts",
        "dart",
        "go",
        "gradle",
        "h",
        "hpp",
        "java",
        "js",
        "jsonc",
        "jsx",
        "kt",
        "kts",
        "m",
        "mjs",
        "mod",
        "mts",
        "php",
        "proto",
        "rs",
        "scala",
        "svelte",
        "swift",
        "ts",
        "tsx",
        "vue",
        "zig",
    ]
)

_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\([^)]*\))?|public|private|protected|internal|static|final|abstract"
    r"|async|unsafe|override|open|data|sealed|declare|readonly|const(?= fn))\s+)*"
)
_DEFINES = re.compile(
    rf"\s*{_MODIFIERS}(?:"
    r"(?:defp?|class|function\*?|func|fn|fun|type|interface|struct|enum|trait|module|record|object"
    r"|namespace|macro_rules!)\s+(?:\([^)]*\)\s*)?(?:self\.)?([\w$]+)"
    r"|module\.exports\s*=\s*(?:async\s+)?function\s+([\w$]+)"
    r"|impl\b(?:<.*?>)?\s+(?:.*\bfor\s+)?(\w+)"
    r"|(?:[\w$.]+\.|(?:const|let|var)\s+)?([\w$]+)\s*[=:]\s*(?:async\s+)?(?:function\b|\(.*=>)"
    r"|(?:[\w<>\[\],.?]+ ){0,4}([A-Z][A-Z0-9_]{2,})(?:\s*:[^=]+)?\s*=(?!=)"
    r"|(?!(?:if|else|for|while|switch|catch|return|new|try|do|match|await|throw|go|defer|with)\b)"
    r"(?:[\w<>\[\],.?*&]+\s+){0,4}\*?([\w$]+)\s*\([^;=\"']*\)"
    r"(?:\s*:[^;={]+|\s*throws [\w., ]+)?\s*\{\s*$"
    r")"
)
_AT_MARGIN = re.compile(
    rf"{_MODIFIERS}(?:(?:const|let|var|val)\s+)?([\w$]+)(?:\s*:[^=]+|\s[\w\[\]*.]+)?\s*=(?!=)"
)
_KEY = re.compile(r"\s*(?:\[+([^\]]+)\]+\s*$|\"?([\w:./-]+)\"?(?: [^:=]*)?:(?!=)(?=\s|$))")
_CLOSES = re.compile(r"\s*(?:[)\]}{]|end\b|where\b)")
_IMPORT = re.compile(
    r"(?m)^(?:(?:from \S+ )?import (?:type )?(?:\([^)]*\)|\{[^}]*\}.*|.*)|(?:pub )?use [^;]*;"
    r"|(?:const|let|var) (?:\{[^}]*\}|\S+) = require\(.*|__all__ = \[[^\]]*\])"
)
_LONGEST_LINE = 250


class Block(NamedTuple):
    """A definition. `name` is dotted, and lines count from 1 and include both ends."""

    name: str
    start: int
    end: int

    @property
    def leaf(self) -> str:
        return self.name.rpartition(".")[2]


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    """Dead names live on in prose and in generated files, so neither is evidence.

    >>> [role_of(each) for each in ("a.py", "Makefile", "a_test.go", "CHANGES.rst", "uv.lock")]
    ['code', 'config', 'test', 'prose', 'ignored']
    """
    if holds_secrets(path):
        return "ignored"
    return next((role for role, it in _ROLE_PATTERNS if it.search(path.lower())), "code")


def without_comments(text: str, path: str) -> str:
    """The same lines, with comments and docstrings blanked."""
    if role_of(path) == "prose":
        return text
    pattern = _SLASH if suffix_of(path) in _SLASHED else _HASH
    return pattern.sub(lambda found: "\n" * found[0].count("\n") if found[1] else found[0], text)


def without_imports(text: str) -> str:
    """The same lines, with imports blanked: they name everything, and do nothing."""
    return _IMPORT.sub(lambda found: "\n" * found[0].count("\n"), text)


class File:
    """One version of a file, with what has been worked out from it so far."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path, self.digest, self.text = source.path, source.digest, source.text or ""
        self.role = role_of(source.path)
        self.stem = source.path.rpartition("/")[2].partition(".")[0]

    @cached_property
    def code(self) -> str:
        return without_comments(self.text, self.path)

    @cached_property
    def lines(self) -> list[str]:
        """Those of `code`. A very long one is data, and is cut."""
        return [line[:_LONGEST_LINE].rstrip() for line in self.code.split("\n")]

    @cached_property
    def line_terms(self) -> list[frozenset[str]]:
        """With those of comments, which are often the closest to a note's words."""
        lines = without_imports(self.text).split("\n")
        return [terms_in(line if len(line) < _LONGEST_LINE else "") for line in lines]

    @cached_property
    def shapes(self) -> list[str]:
        return [shape_of(line[:_LONGEST_LINE]) for line in self.source.lines]

    @cached_property
    def code_terms(self) -> frozenset[str]:
        return terms_in(self.code)

    @cached_property
    def blocks(self) -> list[Block]:
        """In order of their first lines, so an outer one comes before those in it."""
        lines = [it[:_LONGEST_LINE].rstrip() for it in without_imports(self.code).split("\n")]
        return sorted(_blocks(lines, self.role == "config"), key=lambda it: it.start)

    @cached_property
    def defined(self) -> dict[str, list[Block]]:
        found: dict[str, list[Block]] = {}
        for block in self.blocks:
            found.setdefault(block.leaf, []).append(block)
        return found

    def line_of(self, name: str) -> int:
        """The first line of code that has the name, or 0."""
        return next(self.lines_with(spelled(name)), 0)

    def lines_with(self, pattern: re.Pattern[str]) -> Iterator[int]:
        """The numbers of the lines of code where a pattern is found, once for each find."""
        number, at = 1, 0
        for found in pattern.finditer(self.code) if pattern.search(self.text) else ():
            number, at = number + self.code.count("\n", at, found.start()), found.start()
            yield number

    def defines(self, name: str) -> bool:
        """As `name in defined`, for code, without reading more than the lines that have it."""
        if self.role not in ("code", "test") or name not in self.text:
            return False
        starts = (
            self.text.rfind("\n", 0, it.start()) + 1 for it in spelled(name).finditer(self.text)
        )
        lines = (self.text[at : at + _LONGEST_LINE].partition("\n")[0] for at in starts)
        heads = (_name_defined(it, it[0].isspace(), False) for it in lines)
        return name in heads and name in self.defined

    def anchor(self, kind: AnchorKind, name: str, line: int) -> Anchor:
        code = redacted_lines(self.text, self.lines[line - 1].strip())
        return Anchor(
            kind=kind, name=name, path=self.path, line=line, code=code, digest=self.digest
        )

    def line_with(self, terms: frozenset[str]) -> int | None:
        """The first line of code that has all of some terms."""
        likely = (number for number, has in enumerate(self.line_terms, 1) if terms <= has)
        return next((it for it in likely if terms <= terms_in(self.lines[it - 1])), None)

    def around(self, line: int) -> Block | None:
        """The innermost block that has the line."""
        before = self.blocks[: bisect_right(self.blocks, line, key=lambda it: it.start)]
        return next((block for block in reversed(before) if block.end >= line), None)

    def excerpt(self, start: int, end: int) -> str:
        return self.source.excerpt([(start, end)])


def _blocks(lines: list[str], is_config: bool) -> Iterator[Block]:
    opened: list[tuple[int, str, int]] = []
    last = 0
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        indent = len(line) - len(line.lstrip())
        name = _name_defined(line, indent, is_config)
        # A section of TOML or INI holds the keys under it, though they are not indented.
        if is_config and name and line.startswith("["):
            indent = -1
        closes = not name and _CLOSES.match(line)
        while opened and indent <= opened[-1][0] - bool(closes):
            _, dotted, start = opened.pop()
            yield Block(dotted, start, last)
        if name:
            opened.append((indent, f"{opened[-1][1]}.{name}" if opened else name, number))
        last = number
    yield from (Block(dotted, start, last) for _, dotted, start in opened)


def _name_defined(line: str, indent: int, is_config: bool) -> str | None:
    if is_config:
        found = _KEY.match(line)
    else:
        found = _DEFINES.match(line) or (None if indent else _AT_MARGIN.match(line))
    return found[found.lastindex or 0] if found else None
