"""Reading a text as the claims that it makes about a repository."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypeAlias

from attrs import evolve

from threadnote.pure.doubt.claims.commands import PROGRAMS, command_claims
from threadnote.pure.doubt.claims.kinds import (
    Absent,
    Claim,
    Defines,
    DependsOn,
    Exists,
    HasCommand,
    Runs,
)
from threadnote.pure.doubt.claims.names import (
    code_claims,
    is_file_name,
    is_identifier,
    is_package_path,
    path_claim,
)
from threadnote.pure.doubt.claims.sentences import Token, sentences_in
from threadnote.pure.doubt.claims.values import value_claims
from threadnote.pure.search.english import STOP_WORDS

Form: TypeAlias = Literal["prose", "command", "example"]

_PACKAGE = re.compile(r"[A-Za-z][\w.-]{2,60}+")
_SLASH_COMMAND = re.compile(r"/[a-z]++(?>(?:-[a-z]++)+)")
_ONLY_IN_CODE = re.compile(r"[A-Z]_|^[a-z]{3,}+[A-Z]|^[a-z]\w*+\.[A-Z]")
_BEFORE_A_PACKAGE = frozenset({"use", "uses", "using", "with", "via", "by", "on", "through"})
_KINDS_OF_PACKAGE = frozenset({"crate", "gem", "package", "library", "dependency"})
_SPOKEN_RUNNERS = frozenset({"make", "just", "task", "npm", "pnpm", "yarn", "bun", "mise"})
_KINDS_OF_TYPE = frozenset({"class", "interface", "struct", "trait", "enum", "type", "protocol"})
_MOST_PLACES = 4


@lru_cache(maxsize=4096)
def claims_in(text: str, form: Form = "prose") -> tuple[Claim, ...]:
    """Read the claims of some prose, a line of shell, or a line of example code.

    >>> [type(it).__name__ for it in claims_in("Run `make check` on src/app.py, not `make all`.")]
    ['Runs', 'Exists']
    """
    if form == "command":
        found = [*command_claims(text)]
    elif form == "example" and not text.startswith("`"):
        found = [evolve(it, firm=False) for it in code_claims(text, 0, every_name=False)]
    else:
        pairs = pairwise([*sentences_in(text), []])
        found = [
            it for sentence, following in pairs for it in _sentence_claims(sentence, following)
        ]
    if form == "example":
        found = [evolve(it, firm=False) for it in found]
    return tuple(found)


def _sentence_claims(tokens: Sequence[Token], following: Sequence[Token]) -> Iterator[Claim]:
    found: list[Claim] = []
    for at, token in enumerate(tokens):
        if token.stance in ("asserted", "example") and token.kind != "mark":
            claims = _code_claims(token) if token.kind == "code" else _word_claims(tokens, at)
            found += (it if token.stance == "asserted" else evolve(it, firm=False) for it in claims)
    files = [it.written for it in found if isinstance(it, Exists) and is_file_name(it.written)]
    places = tuple(files[:_MOST_PLACES])
    yield from (evolve(it, places=places) if isinstance(it, Defines) else it for it in found)
    yield from value_claims(tokens, following)
    yield from _absences(tokens)


def _code_claims(token: Token) -> Iterator[Claim]:
    """Yield the claims in a backtick span, read as a command, a path, a package or code."""
    code = token.text.strip("│├└─ ")
    start = token.start + token.text.find(code)
    first, space, _ = code.partition(" ")
    span = start, start + len(code)
    is_call = "(" in first or code[len(first) :].startswith((" =", " (", " {", " :"))
    if "://" in first and not is_call:
        return
    if _SLASH_COMMAND.fullmatch(first):
        yield Defines(written=first[1:], span=(start + 1, start + len(first)), firm=False)
    elif (
        space and not is_call and (first in PROGRAMS or "/" in code or " -" in code or "=" in first)
    ):
        yield from command_claims(code, start)
    elif is_package_path(code):
        yield DependsOn(written=code, span=span, package=code)
        if code.startswith("@") and (path := path_claim(code[1:], start + 1, firm=False)):
            yield path
    elif not space and (path := path_claim(code, start)):
        yield path
        if code.startswith(":", len(path.written)):
            rest = code[len(path.written) :]
            yield from code_claims(rest, start + len(path.written), every_name=True)
    else:
        yield from code_claims(code, start, every_name=not space)
        if space and not is_call:
            yield from (it for it in command_claims(code, start) if isinstance(it, HasCommand))
        elif _may_be_package(code):
            yield DependsOn(written=code, span=span, package=code)


def _word_claims(tokens: Sequence[Token], at: int) -> Iterator[Claim]:
    """Yield the claims of a word outside backticks, if its spelling or context suggests any."""
    token = tokens[at]
    word, span = token.text.removesuffix("'s"), (token.start, token.end)
    before = tokens[at - 1].word if at else ""
    after = tokens[at + 1].word if at + 1 < len(tokens) else ""
    if "://" in word or token.word in STOP_WORDS - _SPOKEN_RUNNERS:
        return
    if token.word in _SPOKEN_RUNNERS:
        yield from _spoken_command(tokens[at : at + 3])
    elif is_package_path(word):
        yield DependsOn(written=word, span=span, package=word)
    elif path := path_claim(word.removeprefix("@"), token.start + word.startswith("@")):
        # "client/server" is no path, though the repository may have one like it.
        if (
            is_file_name(path.written)
            or word.count("/") > 1
            or word.endswith("/")
            or word[0] == "/"
        ):
            yield evolve(path, firm=path.firm and "/" in word and is_file_name(word))
    elif is_identifier(word) or word.startswith("--") or (token.bold and "-" in word):
        claims = code_claims(word, token.start, every_name=token.bold or word.startswith("--"))
        yield from (evolve(it, firm=False) for it in claims)
    elif word.istitle() and after in _KINDS_OF_TYPE:
        yield Defines(written=word, span=span, firm=False)
    is_listed = before in (",", "and", ":", "(", "+") and after in (",", "and", ")", "+", "")
    is_marked = not word.isalpha() or (at > 0 and word[0].isupper()) or token.bold
    is_introduced = before in _BEFORE_A_PACKAGE or after in _KINDS_OF_PACKAGE
    if _may_be_package(word) and (is_marked or is_listed or is_introduced):
        yield DependsOn(written=word, span=span, package=word, firm=False)


def _may_be_package(word: str) -> bool:
    """Whether a word could be a package name, unlike `MAX_SIZE`, `loadCart` or `Cart.total`."""
    return _PACKAGE.fullmatch(word) is not None and not _ONLY_IN_CODE.search(word)


def _spoken_command(tokens: Sequence[Token]) -> Iterator[Runs]:
    """Read a command that is not in backticks.

    "make sure" is read as one too, which is harmless because no Makefile has a target `sure`.
    """
    line = ""
    for token in tokens:
        if token.kind != "word" or token.start > tokens[0].start + len(line) + 1:
            break
        line = line.ljust(token.start - tokens[0].start) + token.text
    for claim in command_claims(line, tokens[0].start):
        if isinstance(claim, Runs):
            yield evolve(claim, firm=False)


def _absences(tokens: Sequence[Token]) -> Iterator[Absent]:
    """Read "there is no `x`" and "Parser has no Close"."""
    for owner, verb, no, name in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        has_none = verb.word in ("has", "have") and (
            owner.kind == "code" or owner.text[0].isupper()
        )
        is_none = owner.word == "there" and verb.word in ("is", "are")
        is_name = name.kind == "code" or is_identifier(name.text) or name.text.istitle()
        is_name = is_name or (has_none and "method" in (it.word for it in tokens))
        written = name.text.removesuffix("()")
        if no.word == "no" and (has_none or is_none) and is_name and written.isidentifier():
            yield Absent(
                written=written,
                span=(name.start, name.start + len(written)),
                owner=owner.text if has_none else "",
            )
