"""Noticing new code that could make a note false while every quote of it is still there.

"There is no nesting limit" can quote only the code that lacks a limit. So for a note that denies or
limits something, we record which of its terms were absent from the quoted files and which appeared
together on one line. Later we watch for a line with a new term or a new combination.
"""

import re
from collections.abc import Sequence

from attrs import evolve

from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.relevance import lines_by_term, names_in, terms_in
from threadnote.pure.memory.quote import PinnedQuote

_DENIES_OR_LIMITS = re.compile(
    r"(?i)\b(?:no|not|never|without|none|nothing|cannot|neither|nor|only|single|all|every|always"
    r"|just|exactly|except)\b|n['’]t\b"
)
_MOST_TERMS = 60


def watching_for_additions(
    text: str, quotes: Sequence[PinnedQuote], files: Sequence[File | None]
) -> tuple[PinnedQuote, ...]:
    """Return the quotes, with the terms to watch for recorded on the first quote of each file.

    `files` has the file of each quote. If the text denies or limits nothing, only the code names in
    it are watched.
    """
    denies = _DENIES_OR_LIMITS.search(text)
    terms = terms_in(text) if denies else sorted(names_in(text))
    words = [term for term in dict.fromkeys(terms) if not term[0].isdigit()][:_MOST_TERMS]
    found, watched = [], set()
    for quote, file in zip(quotes, files, strict=True):
        if file and quote.line and quote.path not in watched:
            watched.add(quote.path)
            groups = set(_terms_by_line(file, words).values())
            absent = tuple(term for term in words if not any(term in it for it in groups))
            largest = (" ".join(sorted(it)) for it in groups if not any(map(it.__lt__, groups)))
            together = tuple(sorted(largest)) if denies else ()
            found.append(evolve(quote, absent=absent, together=together))
        else:
            found.append(quote)
    return tuple(found)


def added_line(quote: PinnedQuote, file: File) -> int:
    """Find a line that has a term of the note, or a combination of terms, that the file lacked.

    Returns the number of the line with the most terms, or 0 if there is no such line.
    """
    known = [frozenset(group.split()) for group in quote.together]
    by_line = _terms_by_line(file, sorted(frozenset(quote.absent).union(*known)))
    new = [line for line, terms in by_line.items() if not any(terms <= it for it in known)]
    return max(sorted(new), key=lambda line: len(by_line[line]), default=0)


def _terms_by_line(file: File, terms: Sequence[str]) -> dict[int, frozenset[str]]:
    """Map each line number to the given terms that appear on that line, outside comments."""
    in_code = {
        line: frozenset(found).intersection(terms_in(file.lines[line - 1]))
        for line, found in lines_by_term(file, terms).items()
    }
    return {line: found for line, found in in_code.items() if found}
