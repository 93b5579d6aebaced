"""The tools that report on the whole store."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from threadnote.operations.features.knowledge.library import Audited, Library, audit, library
from threadnote.operations.features.knowledge.stats import (
    Analytics,
    ProjectHealth,
    Stats,
    analytics,
    stats,
)
from threadnote.operations.features.knowledge.suggestions import Suggestions, suggestions
from threadnote.operations.features.links.conflicts import Conflicts, scan_conflicts
from threadnote.operations.operation import Operation
from threadnote.pure.encoding import encode
from threadnote.pure.knowledge.upkeep import Suggestion, SuggestionKind
from threadnote.pure.memory.summary import opening
from threadnote.surfaces.mcp.tool import Argument, Reply, forwarding
from threadnote.surfaces.mcp.tools.lemma import guides, reading
from threadnote.surfaces.mcp.tools.lemma.common import (
    FORMAT,
    PAGING,
    LemmaTool,
    as_lemma,
    paged,
    paging,
)

_MOST_GROUPS = 50
_MOST_GUIDES = 20
# Lemma's word for each kind, and the tool that would carry it out.
_KINDS: dict[SuggestionKind, tuple[str, str]] = {
    "weak_guide": ("refine", "guide_update"),
    "recurring": ("distill", "guide_distill"),
    "duplicate": ("merge", "memory_merge"),
    "distil": ("distill", "guide_distill"),
    "stale": ("archive", "memory_forget with invalidate"),
    "orphan": ("relate", "memory_relate"),
    "session": ("refine", "memory_add"),
}


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in islice(counts.items(), _MOST_GROUPS))


def _stats(result: Stats) -> Reply:
    lines = [
        f"{result.total} fragments, mean confidence {result.avg_confidence:.2f} "
        f"({result.high_confidence} high, {result.low_confidence} low).",
        *map(_counts, (result.by_project, result.by_type, result.by_source)),
    ]
    return Reply("\n".join(filter(None, lines)), encode(result))


def _audited(result: Audited) -> Reply:
    data = {
        "total_fragments": result.notes,
        "issues_found": result.found,
        "issues": list(result.issues),
        "healthy": result.ok,
    }
    heading = f"{result.notes} fragments checked; {result.found or 'no'} issues."
    return Reply("\n- ".join([heading, *result.issues]), data)


def _action(suggestion: Suggestion) -> str:
    subjects = ", ".join(suggestion.notes) or suggestion.guide
    return _KINDS[suggestion.kind][1] + (f" on {subjects}" if subjects else "")


def _advice(suggestion: Suggestion) -> str:
    return f"#{suggestion.id} {opening(suggestion.message, 500)} ({_action(suggestion)})"


def _suggested(result: Suggestions) -> Reply:
    entries = [
        {
            "id": each.id,
            "type": _KINDS[each.kind][0],
            "kind": each.kind,
            "priority": each.priority,
            "message": opening(each.message, 500),
            "suggested_action": _action(each),
        }
        for each in result.suggestions
    ]
    text = paged([*map(_advice, result.suggestions)], result.next_offset, "Nothing to suggest.")
    data = {"count": len(entries), "suggestions": entries, "total": result.total}
    return Reply(text, data | paging(result.next_offset))


def _library(result: Library) -> Reply:
    signals, advice = result.signals, [*map(_advice, result.suggestions)]
    care = {sort: count for sort, count in signals.counts.items() if count}
    sections = {
        f"Fragments ({result.total})": paged(
            [*map(reading.line, result.notes)], result.next_offset, "None."
        ),
        "Guides": "\n".join(map(guides.line, result.guides)),
        "Links": _counts(result.links),
        f"Signals, of {result.examined} fragments examined": _counts(care),
        "SUGGESTED ACTIONS": "\n".join(f"- {each}" for each in advice),
    }
    data = {
        "fragments": [*map(reading.entry, result.notes)],
        "guides": [guides.entry(each, 100) for each in result.guides[:_MOST_GUIDES]],
        "signals": encode(signals),
        "relations": {
            "total": sum(result.links.values()),
            "by_type": dict(result.links),
            "isolated_fragment_ids": list(signals.isolated),
            "hub_fragments": list(signals.hubs),
        },
        "suggestions": advice,
        "total": result.total,
    }
    text = "\n\n".join(f"{name}:\n{body}" for name, body in sections.items() if body)
    return Reply(text, data | paging(result.next_offset))


def _scanned(result: Conflicts) -> Reply:
    entries = [
        {
            "memory_a_id": each.older.id,
            "memory_a_title": opening(each.older.title),
            "memory_b_id": each.newer.id,
            "memory_b_title": opening(each.newer.title),
            "reason": each.reason,
            "overlap_score": each.overlap,
        }
        for each in result.conflicts
    ]
    lines = [
        f"[{x.older.id}] {opening(x.older.excerpt, 100)}\n"
        f"  is contradicted by [{x.newer.id}] {opening(x.newer.excerpt, 100)} ({x.reason})"
        for x in result.conflicts
    ]
    text = paged(lines, result.next_offset, f"No conflicts among {result.scanned} fragments.")
    data = {"count": len(entries), "conflicts": entries, "total": result.total}
    return Reply(text, data | paging(result.next_offset))


def _project(each: ProjectHealth) -> dict[str, Any]:
    return {
        "project": each.project,
        "health_score": each.health.score or 0,
        "health": encode(each.health),
        "total_memories": each.notes,
        "total_sessions": each.sessions,
        "conflicts": each.conflicts,
        "stale": each.stale,
        "added_this_week": each.added_this_week,
        "added_last_week": each.added_last_week,
        "skill_coverage": each.skill_coverage,
        "outcomes": dict(each.outcomes),
    }


def _analysed(result: Analytics) -> Reply:
    lines = [
        f"{each.project}: health {each.health.score or 0:.2f}; fragments {each.notes} "
        f"({each.added_this_week} this week, {each.stale} stale), conflicts {each.conflicts}, "
        f"sessions {each.sessions} {_counts(each.outcomes)}".rstrip()
        for each in result.projects
    ]
    text = paged(lines, result.next_offset, "No project has fragments yet.")
    if result.overall is None:
        (one,) = result.projects
        insights = [*map(reading.entry, one.recent)]
        return Reply(text, _project(one) | {"recent_insights": insights, "count": None})
    data = {"project": None, "health_score": None, "count": result.total}
    return Reply(text, data | {"projects": [*map(_project, result.projects)]})


def _report(
    name: str,
    operation: Operation[..., Any, Any],
    description: str,
    reply: Callable[[Any], Reply],
    outputs: Mapping[str, Any],
    **arguments: str | Argument,
) -> LemmaTool:
    scoped = {} if operation is audit else {"project": Argument("project", "Default: all")}
    tool = forwarding(
        name,
        operation,
        description,
        {**scoped, **arguments},
        reply=reply,
        outputs=outputs,
        ignored=FORMAT,
    )
    return as_lemma(tool, unscoped="all", ceiling=200)


TOOLS = (
    _report(
        "memory_stats",
        stats,
        "Count fragments by project, source and confidence.",
        _stats,
        {
            **dict.fromkeys(("total", "avg_confidence", "low_confidence"), "number"),
            "high_confidence": "number",
            "by_source": "object",
            "by_project": "object",
        },
    ),
    _report(
        "memory_audit",
        audit,
        "Check the store for broken references, shared ids and bad confidence.",
        _audited,
        {
            "total_fragments": "number",
            "issues_found": "number",
            "issues": "array",
            "healthy": "boolean",
        },
    ),
    _report(
        "memory_library",
        library,
        "Review the whole store: fragments, guides, links, and what to merge, distil or archive.",
        _library,
        {
            **dict.fromkeys(("fragments", "guides", "suggestions"), "array"),
            "signals": "object",
            "relations": "object",
            **PAGING,
        },
        focus="focus",
        limit=Argument("limit", maximum=200),
        offset="offset",
    ),
    _report(
        "conflict_scan",
        scan_conflicts,
        "Find the fragments that contradict each other.",
        _scanned,
        {"count": "number", "conflicts": "array", **PAGING},
        offset="offset",
    ),
    _report(
        "proactive_analysis",
        suggestions,
        "Suggest upkeep: weak guides, recurring themes, and fragments to merge, distil or archive.",
        _suggested,
        {"count": "number", "suggestions": "array", **PAGING},
        offset="offset",
    ),
    _report(
        "project_analytics",
        analytics,
        "Show a project's health from 0 to 1, growth and outcomes; without one, every project's.",
        _analysed,
        {
            "project": ["string", "null"],
            "health_score": ["number", "null"],
            "recent_insights": "array",
            "count": ["number", "null"],
            "projects": "array",
        },
        offset="offset",
    ),
)
