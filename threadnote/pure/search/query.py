"""Parse a query. There is no query syntax: every character is text to be found.

A pasted stack trace is first cut down to what a note about that error would mention.
"""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from attrs import frozen

from threadnote.pure.search.periods import Period, find_period
from threadnote.pure.search.terms import ROLE_BITS, Role, aligned_fold, analyse, needles

MAX_WORDS = 128
LONGEST_CHUNK = 400
_MOST_KEYWORDS = 3
_QUESTION_WORDS = frozenset(["how", "what", "when", "where", "which", "who", "why"])
# As in "what happens to…" and "explain…". They are rare in notes, but name no subject.
_FRAMING = frozenset(
    ["happen", "happens", "happened", "mean", "means", "explain", "describe", "tell", "supposed"]
)
_ASKS_WHEN = re.compile(r"\s*(when|how long|(\w+ )?(what|which) (year|month|day|date))\b", re.I)


# A stack frame in Python; JavaScript and Java; Ruby; and the second line of a frame in Go or Rust.
_FRAMES = (
    r'[ |]*File "(?P<path>[^"\n]+)", line \d+(?:, in (?P<name>\S+))?(?:\n[ |]{4,}(?!File ").*)*',
    r"[ \t]+at (?:async |new )?(?:(?P<name>[^\s(]+) ?\()?(?P<path>[^\s():]+)(?::\S*)?\)?.*",
    r"[ \t]*from (?P<path>[^\s:]+):\d+:in [`'](?P<name>[^'\n]+)'",
    r"(?P<name>[\w./*()-]+)\([^()\n]*\)\n\t(?P<path>\S+\.go):\d+.*",
)
_NOISE = re.compile(
    r"(?m)^(?:Traceback \(most recent.*|During handling of.*|The above exception was.*"
    r"|goroutine \d+ .*|stack backtrace:|\s*\.\.\. \d+ (?:more|common).*)$|\b0x[\da-fA-F]{6,}\b"
)
_NOT_OURS = re.compile(r"site-packages|node_modules|/lib/python|^node\b|^<|/gems/|/go/|/rustc/")
_NEAREST = 3


class Word(NamedTuple):
    """One term of a query. `needles` are what its forms start with, for finding them in a text."""

    term: int
    text: str
    weight: float
    needles: tuple[str, ...]


@frozen
class Query:
    """A parsed query.

    `words` are distinct and in the order written. `literal` is the folded text, for matching it as
    a phrase. `keywords` is true for a few words that form no sentence, and `asks` for a question.
    `files` are the file names found in a stack trace.
    """

    text: str
    literal: str
    words: tuple[Word, ...]
    keywords: bool
    period: Period | None
    asks_when: bool
    asks: bool = False
    files: tuple[str, ...] = ()


def parse(text: str, today: date) -> Query:
    """Parse a query. Stop words and symbols are searched for only when there is nothing else.

    >>> [word.text for word in parse("How do we deploy this service?", date.min).words]
    ['deploy', 'service']
    >>> [word.text for word in parse("NOT *", date.min).words]
    ['not', '*']
    """
    text, files = summarise_trace(text)
    chunks = text.split()
    words: dict[int, Word] = {}
    fillers: dict[int, Word] = {}
    sentence = len(chunks) > _MOST_KEYWORDS
    for chunk in chunks:
        for word in words_of(chunk[:LONGEST_CHUNK]):
            frames = word.text in _FRAMING and len(chunks) > _MOST_KEYWORDS
            found = fillers if frames or word.term & ROLE_BITS == Role.FILLER else words
            if word.term not in found or found[word.term].weight < word.weight:
                found[word.term] = word
    if words and not sentence:
        sentence = any(chunk.lower() in _QUESTION_WORDS for chunk in chunks)
    return Query(
        text,
        aligned_fold(" ".join(chunks)),
        tuple((words or fillers).values())[:MAX_WORDS],
        not sentence,
        find_period(text, today),
        bool(_ASKS_WHEN.match(text)),
        "?" in text or (bool(chunks) and chunks[0].lower() in _QUESTION_WORDS),
        files,
    )


@lru_cache(maxsize=1024)
def words_of(chunk: str) -> tuple[Word, ...]:
    """The search terms in one chunk of a query, which has no white space in it."""
    return tuple(Word(term, text, weight, needles(text)) for term, text, weight in analyse(chunk))


class TraceSummary(NamedTuple):
    """The text to search for, and the file names that a stack trace in it mentioned."""

    text: str
    files: tuple[str, ...] = ()


def summarise_trace(text: str) -> TraceSummary:
    r"""Cut a stack trace down to its messages and the project's frames nearest to the error.

    Text that holds no stack trace is left as it is.

    >>> summarise_trace("TypeError: no total\n    at Cart.sum (/srv/shop/cart.js:3:9)")
    TraceSummary(text='TypeError: no total sum', files=('cart.js',))
    """
    if "\n" not in text:
        return TraceSummary(text)
    frames: list[re.Match[str]] = []
    for number, pattern in enumerate(_FRAMES):
        frame = re.compile(f"(?m)^{pattern}")
        found = [each for each in frame.finditer(text) if "." in each["path"] or each["name"]]
        if found:
            # Only Python lists the innermost frame last.
            frames += found if number else reversed(found)
            text = frame.sub("", text)
    if not frames:
        return TraceSummary(text)
    ours = [each for each in frames if not _NOT_OURS.search(each["path"])][:_NEAREST]
    names = (each["name"].rpartition(".")[2] for each in ours if each["name"])
    words = [*_NOISE.sub("", text).split(), *dict.fromkeys(it for it in names if "<" not in it)]
    files = dict.fromkeys(re.split(r"[/\\]", each["path"])[-1] for each in ours)
    return TraceSummary(" ".join(words or files), tuple(files))
