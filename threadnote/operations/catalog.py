"""Every operation, by subject. The clients, the command line and the servers are made from this."""

from typing import Any

from threadnote.operations.code import CodeOperations
from threadnote.operations.daily import DailyOperations
from threadnote.operations.exchange import ExchangeOperations
from threadnote.operations.knowledge import KnowledgeOperations
from threadnote.operations.listing import listed
from threadnote.operations.live import LiveOperations
from threadnote.operations.memory import MemoryOperations
from threadnote.operations.search import SearchOperations
from threadnote.operations.seeding import SeedingOperations
from threadnote.operations.setup import SetupOperations
from threadnote.operations.sharing import SharingOperations
from threadnote.operations.viking import VikingOperations
from threadnote.operations.workflow import WorkflowOperations


class Catalog(
    MemoryOperations,
    SearchOperations,
    ExchangeOperations,
    CodeOperations,
    DailyOperations,
    SharingOperations,
    SeedingOperations,
    SetupOperations,
    KnowledgeOperations,
    WorkflowOperations,
    LiveOperations,
    VikingOperations,
):
    """The subjects, in the order that help shows them."""


LISTED: dict[str, listed[..., Any, Any]] = {
    entry.name: entry
    for subject in Catalog.__bases__
    for entry in vars(subject).values()
    if isinstance(entry, listed)
}
