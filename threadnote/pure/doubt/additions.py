"""Noticing new code that could make a note false while every quote of it is still there.

"There is no nesting limit" can quote only the code that lacks one. So for a note that denies or
limits something, we record which of its terms the quoted files did not have, and watch for them.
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
    """A text's quotes, the first in each of their `files` with the terms to watch for there.

    Where the text denies nothing, those are only the names in it.
    """
    terms = terms_in(text) if _DENIES_OR_LIMITS.search(text) else sorted(names_in(text))
    words = [term for term in dict.fromkeys(terms) if not term[0].isdigit()][:_MOST_TERMS]
    found, watched = [], set()
    for quote, file in zip(quotes, files, strict=True):
        if file and quote.line and quote.path not in watched:
            watched.add(quote.path)
            absent = tuple(term for term in words if not _first_line_with(term, file))
            found.append(evolve(quote, absent=absent))
        else:
            found.append(quote)
    return tuple(found)


def added_line(quote: PinnedQuote, file: File) -> int:
    """The line of code with most of the terms that the quote's file lacked, or 0 if it has none."""
    on_line = lines_by_term(file, quote.absent)
    counts = {
        line: len(terms & {*terms_in(file.lines[line - 1])}) for line, terms in on_line.items()
    }
    return max(sorted(filter(counts.__getitem__, counts)), key=counts.__getitem__, default=0)


def _first_line_with(term: str, file: File) -> int:
    lines = lines_by_term(file, [term])
    return next((line for line in lines if term in terms_in(file.lines[line - 1])), 0)
