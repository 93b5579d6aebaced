"""Every operation, by subject. The clients, the command line and the servers are made from this."""

from typing import Any

from threadnote.operations.exchange import ExchangeOperations
from threadnote.operations.listing import listed
from threadnote.operations.memory import MemoryOperations
from threadnote.operations.search import SearchOperations


class Catalog(
    MemoryOperations,
    SearchOperations,
    ExchangeOperations,
):
    """The subjects, in the order that help shows them."""


LISTED: dict[str, listed[..., Any, Any]] = {
    entry.name: entry
    for subject in Catalog.__bases__
    for entry in vars(subject).values()
    if isinstance(entry, listed)
}
