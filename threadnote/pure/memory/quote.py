"""A quote: a fragment of code that a note's writer gives as its proof."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from attrs import frozen

from threadnote.pure.code.citation import Citation, fault_of
from threadnote.pure.memory.limits import MAX_QUOTE, MAX_QUOTES, MAX_REF
from threadnote.pure.shape import Spec


@frozen
class Quote:
    """Some `text` from the file at `path`, which runs from the repository's root."""

    path: Annotated[str, Spec(maximum=MAX_REF)]
    text: Annotated[str, Spec(maximum=MAX_QUOTE)]

    def __str__(self) -> str:
        """As the command line takes it."""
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
    """Why a quote is unusable in any repository. Those that come from files are not trusted."""
    if not quote.text.strip():
        return "must give the code after the path, as in src/a.py::RETRIES = 3"
    return fault_of(Citation(path=quote.path))


def joined_quotes(*groups: Iterable[Quote]) -> tuple[Quote, ...]:
    """Each quote once, and the latest if there are too many."""
    return tuple(dict.fromkeys(quote for group in groups for quote in group))[-MAX_QUOTES:]
