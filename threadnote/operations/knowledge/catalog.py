"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.knowledge import (
        browse,
        guides,
        library,
        merge,
        session_log,
        sessions,
        settings,
        stats,
        study,
        suggestions,
    )
else:
    browse = LazyModule(__package__, "browse")
    guides = LazyModule(__package__, "guides")
    library = LazyModule(__package__, "library")
    merge = LazyModule(__package__, "merge")
    session_log = LazyModule(__package__, "session_log")
    sessions = LazyModule(__package__, "sessions")
    settings = LazyModule(__package__, "settings")
    stats = LazyModule(__package__, "stats")
    study = LazyModule(__package__, "study")
    suggestions = LazyModule(__package__, "suggestions")


class KnowledgeOperations:
    """Knowledge"""

    merge = listed(lambda: merge.merge)
    rate = listed(lambda: study.rate)
    study = listed(lambda: study.study)
    browse = listed(lambda: browse.browse)
    semantic_search = listed(lambda: browse.semantic_search)
    list_guides = listed(lambda: guides.list_guides, "guide list")
    read_guide = listed(lambda: guides.read_guide, "guide show")
    create_guide = listed(lambda: guides.create_guide, "guide create")
    practise_guide = listed(lambda: guides.practise_guide, "guide practise")
    distil_guide = listed(lambda: guides.distil_guide, "guide distil")
    update_guide = listed(lambda: guides.update_guide, "guide update")
    merge_guides = listed(lambda: guides.merge_guides, "guide merge")
    forget_guide = listed(lambda: guides.forget_guide, "guide forget")
    start_session = listed(lambda: sessions.start_session, "session start")
    record_attempt = listed(lambda: sessions.record_attempt, "session attempt")
    end_session = listed(lambda: sessions.end_session, "session end")
    list_sessions = listed(lambda: session_log.list_sessions, "session list")
    read_session = listed(lambda: session_log.read_session, "session show")
    track_call = listed(lambda: session_log.track_call, "session track")
    suggestions = listed(lambda: suggestions.suggestions, "suggestions list")
    answer_suggestion = listed(lambda: suggestions.answer_suggestion, "suggestions answer")
    library = listed(lambda: library.library)
    audit = listed(lambda: library.audit)
    stats = listed(lambda: stats.stats)
    analytics = listed(lambda: stats.analytics)
    knowledge_settings = listed(lambda: settings.configure, "knowledge settings")
    knowledge_traffic = listed(lambda: settings.traffic, "knowledge traffic")
