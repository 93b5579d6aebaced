"""Recognising paths, packages and identifiers by their spelling."""

import re
from collections.abc import Iterator

from threadnote.pure.doubt.claims.kinds import Claim, Defines, Exists, Takes

_SUFFIXES = """
    astro bash bat c cc cfg cjs cmake conf cpp cs csproj css csv cts dart el env erb ex example exs
    go gradle graphql h hcl hpp hs html ini ipynb java jl js json json5 jsonc jsonl jsx kt kts lock
    lua m md mdc mdx mjs mk mm mod mts nix php pkl plist prisma properties proto ps1 py pyi r rake
    rb rs rst sample scala scss sh sln sql svelte svg swift template tf tmpl toml ts tsx txt vue
    xml yaml yml zig zsh
"""
_FILE_SUFFIXES = frozenset(_SUFFIXES.split())
_KEYWORDS = """
    true false none null nil undefined self this new const let var def func function async await
    return import from export class except try for while and not else elif type string int bool
"""
KEYWORDS = frozenset(_KEYWORDS.split())

_PATH = re.compile(r"[\w@.+/\[\]-]*+")
_SPECIAL_FILE = re.compile(
    r"(?:[A-Z][a-z]{2,12}file|justfile)(?>(?:\.[\w.-]++)?)|\.[a-z][\w.-]{2,}+"
)
_PLACEHOLDER = re.compile(
    r"(?i)path/to|(?:^|[/_.-])(?:foo|bar|baz|xxx?|yyyy|nnn|my|your|some)(?:$|[/_.-])|\.\.\.(?!$)"
)
_PACKAGE_PATH = re.compile(r"@[\w.-]++/[\w.-]++|[a-z]++(?>(?:\.[a-z]++)+)/[\w./-]++")
_IDENTIFIER = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_|_[A-Za-z]")
_NAME = re.compile(r"(?<![\w/<{*-])(?>(?:--)?)[A-Za-z_]\w*+(?>(?:-\w++)*)")
_STRING = re.compile(r"\"[^\"\n]*+\"|(?<!\w)'[^'\n]*+'|(?<!\S)(?:#|//) .*+")
_CODE_IN_QUOTES = re.compile(r"[\"']([A-Z]{2,}+[_\d][A-Z_\d]++)[\"']")
_DECLARING = re.compile(
    r"\b(?:def|class|func|function|fn|fun|const|let|mut|var|val|type|interface|struct|enum|record"
    r"|void|Task) $"
)


def is_identifier(word: str) -> bool:
    """Whether a word is spelled like an identifier and not like prose: `maxAge` or `max_age`."""
    return _IDENTIFIER.search(word) is not None


def is_package_path(word: str) -> bool:
    """Whether a word is spelled like `@scope/name` or `github.com/owner/name`."""
    return _PACKAGE_PATH.fullmatch(word) is not None and not is_file_name(word)


def is_file_name(word: str) -> bool:
    """Whether the last part of a path looks like a file name."""
    name = word.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    return bool(stem and suffix in _FILE_SUFFIXES) or _SPECIAL_FILE.fullmatch(name) is not None


def path_claim(
    word: str, start: int, firm: bool = True, within: str = "", *, folder: bool = False
) -> Exists | None:
    """Read a word as a path. A glob or a template claims only the folder that it starts with.

    >>> [path_claim(it, 0).written for it in ("src/a.py:10", "src/views/*.html", "go.mod")]
    ['src/a.py', 'src/views/', 'go.mod']
    """
    path = found[0] if (found := _PATH.match(word)) else ""
    rest = word[len(path) :]
    if rest and (rest[0] not in ":#" or rest.startswith("://")):
        path, firm = path[: path.rfind("/") + 1] if rest[0] in "*<{$" else "", False
    path = path.removesuffix("...")
    if not ("/" in path or is_file_name(path) or folder) or not path.strip("./"):
        return None
    if path[0] in "-@[" or len(path) > 300:
        return None
    firm = firm and path[0] != "/" and not _PLACEHOLDER.search(path)
    return Exists(written=path, span=(start, start + len(path)), firm=firm, within=within)


def code_claims(code: str, start: int, *, every_name: bool) -> Iterator[Claim]:
    """Read the names in a piece of code, and the named arguments of its calls.

    Unless `every_name` is set, a plain word counts only where it is called.

    >>> [it.written for it in code_claims("Client(app=site).send_all()", 0, every_name=False)]
    ['Client', 'app', 'send_all']
    """
    for found in _CODE_IN_QUOTES.finditer(code) if every_name else ():
        yield Defines(
            written=found[1], span=(start + found.start(1), start + found.end(1)), firm=False
        )
    code = _STRING.sub(lambda it: " " * len(it[0]), code)
    callees: list[str] = []
    previous, position = "", 0
    for found in _NAME.finditer(code):
        name, gap = found[0], code[position : found.start()]
        for at, mark in enumerate(gap):
            if mark == "(":
                callees.append("" if at else previous)
            elif mark == ")" and callees:
                callees.pop()
        after, span = (
            code[found.end() : found.end() + 3],
            (start + found.start(), start + found.end()),
        )
        is_member = gap in (".", "::", "#", "->")
        is_assigned = after.startswith(("=", " = ", " :=")) and not after.startswith("==")
        is_declared = _DECLARING.search(code[max(found.start() - 10, 0) : found.start()])
        # In `FST_ERR_*` and `test_<name>`, the match is only a prefix of a name.
        is_whole = not after.startswith(("*", "<", "{", "-", "/")) and not name.endswith("_")
        if is_assigned and callees and callees[-1] and not is_member:
            yield Takes(written=name, span=span, callee=callees[-1])
        elif not every_name and (
            is_declared or (is_assigned and not (is_member or name.isupper()))
        ):
            pass
        elif (is_whole or after.startswith("<T")) and len(name) > 2:
            is_marked = every_name or is_identifier(name) or after.startswith("(")
            if is_marked and name.lower() not in KEYWORDS:
                owner, is_called = previous if is_member else "", after.startswith("(")
                yield Defines(written=name, span=span, owner=owner, is_called=is_called)
        previous, position = name, found.end()
