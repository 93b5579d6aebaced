"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.review import closeout, compact, decisions, reviews
else:
    closeout = LazyModule(__package__, "closeout")
    compact = LazyModule(__package__, "compact")
    decisions = LazyModule(__package__, "decisions")
    reviews = LazyModule(__package__, "reviews")


class ReviewOperations:
    """Review"""

    closeout = listed(lambda: closeout.closeout)
    reviews = listed(lambda: reviews.reviews, "review list")
    review = listed(lambda: reviews.review, "review show")
    approve_candidate = listed(lambda: decisions.approve_candidate, "review approve")
    defer_candidate = listed(lambda: decisions.defer_candidate, "review defer")
    reject_candidate = listed(lambda: decisions.reject_candidate, "review reject")
    reopen_candidate = listed(lambda: decisions.reopen_candidate, "review reopen")
    refresh_review = listed(lambda: reviews.refresh_review, "review refresh")
    review_audit = listed(lambda: reviews.review_audit, "review audit")
    compact = listed(lambda: compact.compact)
