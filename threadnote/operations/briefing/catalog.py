"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.briefing import brief
else:
    brief = LazyModule(__package__, "brief")


class BriefingOperations:
    """Briefings"""

    knowledge_briefing = listed(lambda: brief.knowledge_briefing, "knowledge briefing")
    brief = listed(lambda: brief.brief)
