"""What a text names, by its spelling alone: paths, commands, identifiers and numbers."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from threadnote.pure.anchors.terms import terms_in

# Only the start of a longer text is anchored.
MAX_READ = 4000

_URL = re.compile(r"\b[a-z][a-z0-9+]*://[^\s`\"')]*")
_SPAN = re.compile(r"`+([^`]+)`+")
_PATH = re.compile(r"(?<![\w@~$/.*<>{}\\:-])[\w@./-]*[\w/](?![\w*<{$/-]|\.[\w*<{])")
_FILE_NAME = re.compile(r"\.[A-Za-z][\w-]*$|^[A-Z]\w+file$|^justfile$")
_TOKEN = re.compile(r"(?<![\w/-])(?:--)?[A-Za-z_$][\w$]*(?:-\w+)*")
_IDENTIFIER = re.compile(r".*(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_|[a-z]\d).*|--.*")
_COMMAND = re.compile(
    r"\b(make|just|task|mise run|(?:npm|pnpm|yarn|bun)(?: run)?|tox -e|nox -s|rake|poe)"
    r" +(?:-{1,2}\w[\w=-]* +)*([A-Za-z][\w:.-]*\w)"
)
# The flags of these programs are not the repository's, even where its scripts pass them too.
_OTHERS_COMMAND = re.compile(
    r"(?:^|`)(?:git|gh|docker|kubectl|helm|cargo|go|npm|npx|pnpm|yarn|pip|curl|grep|rg) [^`]*"
)
_NUMBER = re.compile(
    r"(?<![\w.-])v?(\d[\d,_]*(?:\.\d+)*)(?![\d-]|[A-Za-z]{4}|[A-Za-z]+\d)\s?(%|[A-Za-z]+)?"
)
_SPELLED = {
    word: str(number)
    for number, word in enumerate(
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2
    )
} | {"twice": "2", "twelve": "12", "twenty": "20", "thirty": "30", "sixty": "60"}
_UNITS = {
    r"ms|millis\w*": (0.001,),
    r"s|secs?|seconds?": (1000,),
    r"mins?|minutes?": (60, 60_000),
    r"h|hours?": (60, 3600, 3_600_000),
    r"days?": (24, 86_400),
    r"ki?b": (1000, 1024),
    r"mi?b": (10**6, 2**20),
    r"%|percent": (0.01,),
}
_KEYWORDS = frozenset(
    """
    true false True False None null nil undefined self this new const let var def func function
    async await return import from export class except try for while and not
    """.split()  # noqa: SIM905
)
_DENIES = re.compile(r"(?i)\b(?:no|not|never|none|nothing|neither|without|cannot|\w+n['’]t)\b")
_ABSENT = re.compile(
    r"(?i)\b(?:no(?! longer)|lacks?|(?:not|n['’]t|never) (?:have|support|accept|use|handle|ship)s?)"
    r"(?: (?:an?|any|the|built-in|support for))* `?([\w./-]*\w)"
    r"|([\w./-]+)`? (?:is|are|does)(?: not|n['’]t) (?:supported|implemented|available|exist)"
)
_EXCLUDES = re.compile(r"(?i)\b(?:only|exactly|any other|must|always|sole|nothing else)\b")
_HISTORY = re.compile(
    r"(?i)\b(?:no longer|used to|formerly|previously|for example|e\.g\.|such as"
    r"|(?:was|were|been|we) (?:removed|renamed|deleted|replaced|dropped|moved))"
)


class Amount(NamedTuple):
    """A number as written, the ways that code might spell it, and the words just around it."""

    written: str
    spellings: frozenset[str]
    before: str
    near: frozenset[str]


class Mentions(NamedTuple):
    """`names` look like code, and its `symbols` surely are; `words` are the rest.

    `denied` are the terms after a negation. A text is `exclusive` if it says that what it lists is
    all there is. It is `loose` if it gives history or examples, which need not exist.
    """

    paths: tuple[str, ...]
    commands: tuple[tuple[str, str], ...]
    names: tuple[str, ...]
    symbols: frozenset[str]
    words: tuple[str, ...]
    amounts: tuple[Amount, ...]
    terms: frozenset[str]
    sentences: tuple[frozenset[str], ...]
    denied: frozenset[str]
    absent: tuple[str, ...]
    exclusive: bool
    loose: bool


@lru_cache(maxsize=1024)
def mentions_in(text: str) -> Mentions:
    """
    >>> found = mentions_in("`make check` runs load_config from src/app.py, with no cache")
    >>> found.paths, found.commands, found.names, set(found.denied)
    (('src/app.py',), (('make', 'check'),), ('load_config',), {'cach'})
    """
    # Agents' files take in others as @path.
    text = re.sub(r"(?<!\S)@(?=[\w./-]+\.md\b)", "", _URL.sub(" ", text[:MAX_READ]))
    paths = [it for it in _PATH.findall(text) if "/" in it or _FILE_NAME.search(it)]
    commands = _COMMAND.findall(text)
    rest = _COMMAND.sub(" ", _PATH.sub(lambda it: " " if "/" in it[0] else it[0], text))
    rest = _OTHERS_COMMAND.sub(lambda it: re.sub(r"--[\w-]+", " ", it[0]), rest)
    names = dict.fromkeys(_names(rest))
    clauses = re.split(r"[;:,]\s|\.(?:\s|$)|\b(?:so|but|unless)\b", text)
    denials = (clause[it.end() :] for clause in clauses if (it := _DENIES.search(clause)))
    return Mentions(
        paths=tuple(dict.fromkeys(paths)),
        commands=tuple(dict.fromkeys(commands)),
        names=tuple(names),
        symbols=frozenset(it for it in names if _is_symbol(it, rest)),
        words=tuple(it for it in dict.fromkeys(_TOKEN.findall(rest)) if it not in names),
        amounts=tuple(_amounts(text)),
        terms=terms_in(text),
        sentences=tuple(map(terms_in, re.split(r"[.;](?:\s|$)|, so ", text))),
        denied=terms_in(" ".join(denials)),
        absent=tuple(dict.fromkeys(_absent(text, [*names, *paths]))),
        exclusive=bool(_EXCLUDES.search(text)),
        loose=bool(_HISTORY.search(text)),
    )


def is_identifier(word: str) -> bool:
    """Whether no sentence would have the word but as the name of something in code."""
    return _IDENTIFIER.fullmatch(word) is not None


def _absent(text: str, names: list[str]) -> Iterator[str]:
    """The things that are said not to be there, or not to be supported."""
    yield from (found[1] or found[2] for found in _ABSENT.finditer(text))
    for sentence in re.split(r"\.(?:\s|$)", text):
        if _ABSENT.search(sentence):
            yield from (name for name in names if name in sentence)


def _is_symbol(name: str, text: str) -> bool:
    """PostgreSQL and macOS are spelled as code is, but are not quoted, called or joined by `_`."""
    marked = any(each in text for each in (f"`{name}`", f"`{name}.", f"{name}("))
    return is_identifier(name) and "-" not in name and (marked or "_" in name.strip("_"))


def _names(text: str) -> Iterator[str]:
    quoted = [found.span(1) for found in _SPAN.finditer(text)]
    for found in _TOKEN.finditer(text):
        start, end = found.span()
        called = text[end : end + 1] in ("(", "=") and not text.startswith("(s)", end)
        in_quotes = any(low <= start < high for low, high in quoted)
        is_whole = len(found[0]) > 2 and text[end : end + 1] != "*" and found[0] not in _KEYWORDS
        if is_whole and (is_identifier(found[0]) or called or in_quotes):
            yield found[0]


def _amounts(text: str) -> Iterator[Amount]:
    text = re.sub(r"[A-Za-z]+", lambda word: _SPELLED.get(word[0].lower(), word[0]), text)
    for found in _NUMBER.finditer(text):
        number = found[1].rstrip(",").replace(",", "").replace("_", "")
        spellings = {number}
        if number.count(".") < 2 and len(number) < 16:
            unit = (found[2] or "").lower()
            scales = next((it for units, it in _UNITS.items() if re.fullmatch(units, unit)), ())
            spellings |= {f"{float(number) * scale:.12g}" for scale in scales}
        before = re.split(r"[.;] ", text[: found.start()])[-1].split()[-6:]
        after = re.split(r"[.;,] ", text[found.end(1) :])[0].split()[:4]
        subject = [it for it in before if it not in ("is", "on", "to", "at", "version")][-1:]
        near = terms_in(" ".join(before + after))
        yield Amount(number, frozenset(spellings), "".join(subject).strip("`*\"'("), near)
