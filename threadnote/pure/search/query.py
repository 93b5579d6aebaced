"""A query, taken apart. It has no syntax: every character is text to be found."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from attrs import frozen

from threadnote.pure.search.periods import Period, find_period
from threadnote.pure.search.terms import ROLE_BITS, Role, aligned_fold, analyse, needles
from threadnote.pure.search.traces import distilled

MAX_WORDS = 128
LONGEST_CHUNK = 400
_MOST_KEYWORDS = 3
_QUESTION_WORDS = frozenset(["how", "what", "when", "where", "which", "who", "why"])
# As in "what happens to…" and "explain…". They are rare in notes, but name no subject.
_FRAMING = frozenset(
    ["happen", "happens", "happened", "mean", "means", "explain", "describe", "tell", "supposed"]
)
_ASKS_WHEN = re.compile(r"\s*(when|how long|(\w+ )?(what|which) (year|month|day|date))\b", re.I)


class Word(NamedTuple):
    """One term of a query. `needles` are what its forms start with, for finding them in a text."""

    term: int
    text: str
    weight: float
    needles: tuple[str, ...]


@frozen
class Query:
    """`words` are distinct and in the order written. `keywords` is true if it is no sentence.

    `literal` is the text as it is compared whole. It `asks` if it is a question, not a report.
    `files` are the names in a stack trace.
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
    """Stop words and symbols are searched for only when there is nothing else.

    >>> [word.text for word in parse("How do we deploy this service?", date.min).words]
    ['deploy', 'service']
    >>> [word.text for word in parse("NOT *", date.min).words]
    ['not', '*']
    """
    text, files = distilled(text)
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
    """The terms of text without white space."""
    return tuple(Word(term, text, weight, needles(text)) for term, text, weight in analyse(chunk))
