"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.handoff import handoff
else:
    handoff = LazyModule(__package__, "handoff")


class HandoffOperations:
    """Handoffs"""

    handoff = listed(lambda: handoff.handoff)
