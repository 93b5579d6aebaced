"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.daily import (
        briefing,
        compacting,
        deciding,
        folders,
        handing_off,
        projects,
        proposing,
        rating,
        reviewing,
    )


class DailyOperations:
    """The working day"""

    brief = listed(lambda: briefing.brief)
    handoff = listed(lambda: handing_off.handoff)
    closeout = listed(lambda: proposing.closeout)
    reviews = listed(lambda: reviewing.reviews, "review list")
    review = listed(lambda: reviewing.review, "review show")
    approve_candidate = listed(lambda: deciding.approve_candidate, "review approve")
    defer_candidate = listed(lambda: deciding.defer_candidate, "review defer")
    reject_candidate = listed(lambda: deciding.reject_candidate, "review reject")
    refresh_review = listed(lambda: reviewing.refresh_review, "review refresh")
    review_audit = listed(lambda: reviewing.review_audit, "review audit")
    feedback = listed(lambda: rating.feedback)
    feedback_on = listed(lambda: rating.feedback_on, "-")
    compact = listed(lambda: compacting.compact)
    projects = listed(lambda: projects.list_projects)
    grep = listed(lambda: folders.grep)
    glob = listed(lambda: folders.glob)
    forget_folder = listed(lambda: folders.forget_folder)
