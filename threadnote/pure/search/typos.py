"""A slip of one letter: the words that a query's unknown word may have been meant for."""

from functools import lru_cache
from string import ascii_lowercase

from threadnote.pure.search.query import Word
from threadnote.pure.search.terms import ROLE_BITS, Role, needles, word_term
from threadnote.pure.search.view import Corpus

# Shorter words are a letter away from too many others, and long ones are keys or hashes.
_LENGTHS = range(5, 21)


def may_be_a_slip(word: Word) -> bool:
    text = word.text
    return len(text) in _LENGTHS and text.isascii() and text.isalpha() and word.weight == 1


def corrections(corpus: Corpus, word: Word) -> list[Word]:
    """The indexed words that one letter added, dropped, changed or swapped would give."""
    texts, terms = _neighbours(word.text)
    return [
        Word(terms[at], texts[at], word.weight, needles(texts[at]))
        for at, size in enumerate(corpus.sizes(terms))
        if size
    ]


@lru_cache(maxsize=64)
def _neighbours(text: str) -> tuple[list[str], list[int]]:
    # The first letter is seldom wrong, and changing it mostly finds other words.
    splits = [(text[:at], text[at:]) for at in range(1, len(text) + 1)]
    edits = [start + end[1::-1] + end[2:] for start, end in splits]
    edits += [start + end[1:] for start, end in splits]
    for letter in ascii_lowercase:
        edits += [start + letter + end[skip:] for start, end in splits for skip in (0, 1)]
    found = {word_term(edit): edit for edit in reversed(edits)}
    terms = [term for term in found if term & ROLE_BITS == Role.WORD]
    return [found[term] for term in terms], terms
