"""A query, taken apart. It has no syntax: every character is text to be found."""

from functools import lru_cache
from typing import NamedTuple

from attrs import frozen

from threadnote.pure.search.terms import ROLE_BITS, Role, analyse, needles

MAX_WORDS = 64


class Word(NamedTuple):
    """One term of a query. `needles` are what its forms start with, for finding them in a text."""

    term: int
    text: str
    weight: float
    needles: tuple[str, ...]


@frozen
class Query:
    """`words` are distinct and in the order written."""

    text: str
    words: tuple[Word, ...]


def parse(text: str) -> Query:
    """Stop words and symbols are searched for only when there is nothing else.

    >>> [word.text for word in parse("How do we deploy this service?").words]
    ['deploy', 'service']
    >>> [word.text for word in parse("NOT *").words]
    ['not', '*']
    """
    found: dict[int, Word] = {}
    for chunk in text.split():
        for word in _words_of(chunk):
            if word.term not in found or found[word.term].weight < word.weight:
                found[word.term] = word
    words = [word for word in found.values() if word.term & ROLE_BITS != Role.FILLER]
    return Query(text, tuple((words or list(found.values()))[:MAX_WORDS]))


@lru_cache(maxsize=4096)
def _words_of(chunk: str) -> tuple[Word, ...]:
    return tuple(Word(term, text, weight, needles(text)) for term, text, weight in analyse(chunk))
