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


@frozen(kw_only=True)
class PinnedQuote:
    """A quote as it stood in its file when the note was last known to be true.

    `line` is 0 for one that was not there. `text` leaves out comments, unless it is `in_comment`.
    The file had the `digest`, and so many `copies` of the text. `joins` says how the text ran on
    into its neighbours. `passage` is the code around it, redacted, from `passage_line`. A quote is
    `picked` if we chose it because the writer gave none. `absent` are terms of the note that the
    file's code did not have, and whose arrival could make the note false. Each of `together`
    is a largest group of its other terms that one line had, joined by spaces. A writer's quote
    was in the definition `owner`, under so many `conditions`, which is None if that is not known,
    and with these `operators` next to it.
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
        """Whether it is in a file or folder, or just under a symbol's name."""
        is_there = overlaps(Citation(path=self.path), Citation(path=wanted.path))
        above = self.passage.split("\n")[: self.line - self.passage_line + 1]
        return is_there and (wanted.symbol or "").rpartition(".")[2] in "\n".join(above)
