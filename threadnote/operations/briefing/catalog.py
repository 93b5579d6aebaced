"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.briefing import brief, knowledge
else:
    brief = LazyModule(__package__, "brief")
    knowledge = LazyModule(__package__, "knowledge")


class BriefingOperations:
    """Briefings"""

    knowledge_briefing = listed(lambda: knowledge.brief, "knowledge briefing")
    brief = listed(lambda: brief.brief)
