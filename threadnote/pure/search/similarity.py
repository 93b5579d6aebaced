"""What a text is about, as a set that other texts can be held against."""

from threadnote.pure.search.terms import word_terms

# Enough of a long text to judge it by.
_READ = 20_000


def subject_terms(text: str) -> frozenset[int]:
    """The hashes of a text's stemmed words, but for stop words.

    >>> subject_terms("How do we deploy?") == subject_terms("deploying")
    True
    """
    return frozenset(word_terms(text[:_READ]))
