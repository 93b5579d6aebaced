"""Every operation, by subject. The clients, the command line and the servers are made from this."""

from typing import Any

from threadnote.operations.ai.catalog import AiOperations
from threadnote.operations.briefing.catalog import BriefingOperations
from threadnote.operations.exchange.catalog import ExchangeOperations
from threadnote.operations.fleet.catalog import FleetOperations
from threadnote.operations.handoff.catalog import HandoffOperations
from threadnote.operations.knowledge.catalog import KnowledgeOperations
from threadnote.operations.links.catalog import LinksOperations
from threadnote.operations.lint.catalog import LintOperations
from threadnote.operations.listing import listed
from threadnote.operations.live.catalog import LiveOperations
from threadnote.operations.memory.catalog import MemoryOperations
from threadnote.operations.reasoning.catalog import ReasoningOperations
from threadnote.operations.review.catalog import ReviewOperations
from threadnote.operations.search.catalog import SearchOperations
from threadnote.operations.seeding.catalog import SeedingOperations
from threadnote.operations.setup.catalog import SetupOperations
from threadnote.operations.sharing.catalog import SharingOperations
from threadnote.operations.trust.catalog import TrustOperations
from threadnote.operations.viking.catalog import VikingOperations
from threadnote.operations.workflow.catalog import WorkflowOperations


class Catalog(
    MemoryOperations,
    SearchOperations,
    ExchangeOperations,
    TrustOperations,
    LintOperations,
    HandoffOperations,
    ReviewOperations,
    BriefingOperations,
    LinksOperations,
    SharingOperations,
    SeedingOperations,
    SetupOperations,
    KnowledgeOperations,
    ReasoningOperations,
    WorkflowOperations,
    LiveOperations,
    FleetOperations,
    AiOperations,
    VikingOperations,
):
    """The subjects, in the order that help shows them."""


LISTED: dict[str, listed[..., Any, Any]] = {
    entry.name: entry
    for subject in Catalog.__bases__
    for entry in vars(subject).values()
    if isinstance(entry, listed)
}
