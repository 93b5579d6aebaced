"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.trust import feedback
else:
    feedback = LazyModule(__package__, "feedback")


class TrustOperations:
    """Trust"""

    feedback = listed(lambda: feedback.feedback)
    feedback_on = listed(lambda: feedback.feedback_on, "-")
