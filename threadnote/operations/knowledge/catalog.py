"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.knowledge import (
        briefing,
        browsing,
        configuring,
        conflicting,
        guiding,
        merging,
        rating,
        relating,
        reporting,
        reviewing,
        suggesting,
        tracking,
        working,
    )


class KnowledgeOperations:
    """Knowledge"""

    conflicts = listed(lambda: conflicting.conflicts, "conflicts list")
    scan_conflicts = listed(lambda: conflicting.scan_conflicts, "conflicts scan")
    settle_conflict = listed(lambda: conflicting.settle_conflict, "conflicts settle")
    dismiss_conflict = listed(lambda: conflicting.dismiss_conflict, "conflicts dismiss")
    relate = listed(lambda: relating.relate)
    unrelate = listed(lambda: relating.unrelate)
    relations = listed(lambda: relating.relations)
    merge = listed(lambda: merging.merge)
    rate = listed(lambda: rating.rate)
    study = listed(lambda: rating.study)
    browse = listed(lambda: browsing.browse)
    semantic_search = listed(lambda: browsing.semantic_search)
    list_guides = listed(lambda: guiding.list_guides, "guide list")
    read_guide = listed(lambda: guiding.read_guide, "guide show")
    create_guide = listed(lambda: guiding.create_guide, "guide create")
    practise_guide = listed(lambda: guiding.practise_guide, "guide practise")
    distil_guide = listed(lambda: guiding.distil_guide, "guide distil")
    update_guide = listed(lambda: guiding.update_guide, "guide update")
    merge_guides = listed(lambda: guiding.merge_guides, "guide merge")
    forget_guide = listed(lambda: guiding.forget_guide, "guide forget")
    start_session = listed(lambda: working.start_session, "session start")
    record_attempt = listed(lambda: working.record_attempt, "session attempt")
    end_session = listed(lambda: working.end_session, "session end")
    list_sessions = listed(lambda: tracking.list_sessions, "session list")
    read_session = listed(lambda: tracking.read_session, "session show")
    track_call = listed(lambda: tracking.track_call, "session track")
    suggestions = listed(lambda: suggesting.suggestions, "suggestions list")
    answer_suggestion = listed(lambda: suggesting.answer_suggestion, "suggestions answer")
    library = listed(lambda: reviewing.library)
    audit = listed(lambda: reviewing.audit)
    stats = listed(lambda: reporting.stats)
    analytics = listed(lambda: reporting.analytics)
    knowledge_briefing = listed(lambda: briefing.brief, "knowledge briefing")
    knowledge_settings = listed(lambda: configuring.configure, "knowledge settings")
    knowledge_traffic = listed(lambda: configuring.traffic, "knowledge traffic")
