"""What a text is about, as a set that other texts can be held against."""

from threadnote.pure.search.terms import ROLE_BITS, Role, packed_terms

# Enough of a long text to judge it by.
_READ = 20_000


def subject_terms(text: str) -> frozenset[int]:
    """The hashes of a text's stemmed words, but for stop words.

    >>> subject_terms("How do we deploy?") == subject_terms("deploying")
    True
    """
    terms = memoryview(packed_terms(text[:_READ])).cast("q")
    return frozenset(term for term in terms if term & ROLE_BITS == Role.WORD)
