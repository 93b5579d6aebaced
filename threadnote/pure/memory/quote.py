"""A quote: a fragment of code that a note's writer gives as its proof."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from attrs import frozen

from threadnote.pure.code.citation import Citation, fault_of, overlaps
from threadnote.pure.memory.limits import MAX_QUOTE, MAX_QUOTES, MAX_REF
from threadnote.pure.shape import Spec


@frozen
class Quote:
    """Some `text` from the file at `path`, which runs from the repository's root."""

    path: Annotated[str, Spec(maximum=MAX_REF)]
    text: Annotated[str, Spec(maximum=MAX_QUOTE)]

    def __str__(self) -> str:
        """Format the quote as PATH::TEXT, the form that the command line takes."""
        return f"{self.path}::{self.text}"


def quote_fields(written: str) -> dict[str, str]:
    """The fields of a quote that is written as PATH::TEXT. The text may have `::` of its own.

    >>> quote_fields("src/main.rs::use std::fs;")
    {'path': 'src/main.rs', 'text': 'use std::fs;'}
    """
    path, _, text = written.partition("::")
    return {"path": path.strip(), "text": text}


def as_quotes(given: Sequence[Quote | Mapping[str, str]] | None) -> Sequence[Quote] | None:
    """Convert a request's quotes, so that a typed caller may give them as dictionaries."""
    if given is None:
        return None
    return tuple(each if isinstance(each, Quote) else Quote(**each) for each in given)


def quote_fault(quote: Quote) -> str | None:
    """Say why a quote is invalid in any repository, or return None.

    Quotes that come from files are untrusted input.
    """
    if not quote.text.strip():
        return "must give the code after the path, as in src/a.py::RETRIES = 3"
    return fault_of(Citation(path=quote.path))


def joined_quotes(*groups: Iterable[Quote]) -> tuple[Quote, ...]:
    """Merge groups of quotes without duplicates, keeping the latest if there are too many."""
    return tuple(dict.fromkeys(quote for group in groups for quote in group))[-MAX_QUOTES:]


@frozen(kw_only=True)
class PinnedQuote:
    """A quote as it stood in its file when the note was last known to be true.

    `line` is 0 if the text was not found. `text` leaves out comments, unless `in_comment` is set.
    `digest` is the file's digest, and `copies` is how often the text occurred in it. `joins` says
    how the text ran on into its neighbours. `passage` is the redacted code around it, starting at
    `passage_line`. `picked` means that we chose the quote because the writer gave none.

    `absent` lists terms of the note that were not in the file's code, and whose appearance could
    make the note false. Each entry of `together` is a maximal group of the note's other terms that
    shared a line, joined by spaces.

    For a quote that the writer gave, `owner` is the enclosing definition, `conditions` is the
    number of enclosing conditions (None if unknown), and `operators` are the operators next to it.
    """

    path: str
    text: str
    line: int = 0
    digest: str = ""
    copies: int = 1
    joins: tuple[str, ...] = ()
    in_comment: bool = False
    passage: str = ""
    passage_line: int = 0
    picked: bool = False
    absent: tuple[str, ...] = ()
    together: tuple[str, ...] = ()
    owner: str = ""
    conditions: int | None = None
    operators: tuple[str, ...] = ()

    def is_at(self, wanted: Citation) -> bool:
        """Whether the quote is in the cited file or folder, and just below any cited symbol."""
        is_there = overlaps(Citation(path=self.path), Citation(path=wanted.path))
        above = self.passage.split("\n")[: self.line - self.passage_line + 1]
        return is_there and (wanted.symbol or "").rpartition(".")[2] in "\n".join(above)
