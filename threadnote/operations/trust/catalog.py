"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.trust import check, confirm, doubts, feedback
else:
    check = LazyModule(__package__, "check")
    confirm = LazyModule(__package__, "confirm")
    doubts = LazyModule(__package__, "doubts")
    feedback = LazyModule(__package__, "feedback")


class TrustOperations:
    """Keeping notes true"""

    check = listed(lambda: check.check)
    confirm = listed(lambda: confirm.confirm)
    doubts = listed(lambda: doubts.doubts, "-")
    feedback_on = listed(lambda: feedback.feedback_on, "-")
    feedback = listed(lambda: feedback.feedback)
