"""The work session tools."""

from typing import Annotated, Any

from attrs import frozen

from threadnote.operations.features.knowledge import session_log
from threadnote.operations.features.knowledge.suggestions import answer_suggestion
from threadnote.operations.flows import work_sessions
from threadnote.operations.flows.work_sessions import Attempted, Ended, Started
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.sessions import SessionNote, WorkSession
from threadnote.pure.knowledge.upkeep import Suggestion
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Problem
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Argument, Connection, Reply, forwarding, same
from threadnote.surfaces.mcp.tools.lemma import guides, reading
from threadnote.surfaces.mcp.tools.lemma.common import (
    Format,
    LemmaTool,
    agent_of,
    as_lemma,
    written,
)

_MOST_SESSIONS = 50
_MOST_NOTES = 20


def _offered(suggestion: Suggestion) -> str:
    return f"#{suggestion.id} {opening(suggestion.message, 500)}"


def _started(result: Started) -> Reply:
    sections = {
        "Dead ends of earlier sessions": [opening(x.lesson, 600) for x in result.dead_ends],
        "Guides": [*map(guides.summary, result.guides)],
        "Fragments": [" Warning: ".join([reading.line(x.note), *x.warnings]) for x in result.notes],
        "Suggestions (answer with suggestion_respond)": [*map(_offered, result.suggestions)],
    }
    earlier = f" Your earlier session {result.abandoned} was abandoned." if result.abandoned else ""
    parts = [f"Started session {result.session.id}.{earlier}"]
    parts += ("\n- ".join([f"{name}:", *lines]) for name, lines in sections.items() if lines)
    data = {
        "session_id": result.session.id,
        "guides": [guide.name for guide in result.guides],
        "preloaded_memories": [each.note.id for each in result.notes],
        "dead_ends": [
            {"attempt_id": x.id, "approach": x.approach, "critique": x.critique}
            for x in result.dead_ends
        ],
        "suggestions": [{"id": x.id, "message": x.message} for x in result.suggestions],
    }
    return Reply(written("\n\n".join(parts), result.redacted), data)


def _attempted(result: Attempted) -> Reply:
    text = f"Recorded attempt {result.id}."
    if result.guide or result.warning:
        kept = f"a pitfall of {result.guide}" if result.guide else f"the warning [{result.warning}]"
        text += f" An earlier session met this dead end too, so it is now {kept}."
    return Reply(written(text, result.redacted), {"recorded": True, "attempt_id": result.id})


def _ended(result: Ended) -> Reply:
    advice = [*map(_offered, result.suggestions)]
    text = f"Ended session {result.session.id}: {result.session.outcome}."
    data = {"outcome_recorded": True, "suggestions": advice, "session_id": result.session.id}
    return Reply(written(text, result.redacted, advice), data)


@frozen(kw_only=True)
class _Stats:
    count: Annotated[int, Spec(minimum=1, maximum=_MOST_SESSIONS)] = 10
    response_format: Format | None = None


def _entry(session: WorkSession, notes: tuple[SessionNote, ...]) -> dict[str, Any]:
    return {
        "id": session.id,
        "project": session.project,
        "started_at": encode(session.started_at),
        "ended_at": encode(session.ended_at),
        "tool_calls": sum(session.tool_calls.values()),
        "duration_tool_calls": sum(session.tool_calls.values()),
        "tools": dict(session.tool_calls),
        "technologies": list(session.technologies),
        "guides_used": list(session.guides),
        "memories_accessed": [x.note for x in notes if x.role == "read"][:_MOST_NOTES],
        "memories_created": [x.note for x in notes if x.role == "created"][:_MOST_NOTES],
    }


@fallible
async def _stats(ok: Ok[Problem], connection: Connection, sent: _Stats) -> Reply:
    env, limit = connection.env, sent.count + _MOST_SESSIONS
    listed = await session_log.list_sessions(env, virtual=True, all_projects=True, limit=limit)
    sessions = ok(listed).sessions
    own = [x for x in sessions if x.agent == agent_of(connection) and not x.ended_at][:1]
    entries = []
    for session in [*own, *[x for x in sessions if x.ended_at][: sent.count]]:
        report = (await session_log.read_session(env, session.id)).value_or(None)
        entries.append(_entry(session, report.notes if report else ()))
    lines = [
        f"{x['id']} ({'ended' if x['ended_at'] else 'active'}, from {x['started_at'][:16]}): "
        + ", ".join(f"{tool} {calls}x" for tool, calls in x["tools"].items())
        for x in entries
    ]
    data = {"active_session": entries[0] if own else None, "recent_sessions": entries[len(own) :]}
    return Reply("\n".join(lines) or "No sessions yet.", data)


TOOLS = (
    as_lemma(
        forwarding(
            "session_start",
            work_sessions.start_session,
            "Start some work. Gives earlier dead ends, and the guides and fragments that fit.",
            {
                "task_type": Argument("task_type", "Such as debugging, implementation or testing"),
                "technologies": "technologies",
                "initial_approach": "approach",
            },
            reply=_started,
            outputs={"session_id": "string", "guides": "array", "preloaded_memories": "array"},
        ),
        unscoped="here",
    ),
    as_lemma(
        forwarding(
            "session_attempt",
            work_sessions.record_attempt,
            "Record an approach that you tried, above all one you gave up, so it is not repeated.",
            {
                **same("approach", "outcome"),
                "critique": Argument("critique", "Why it failed"),
                "rationale": Argument("rationale", "Why you tried it"),
                "related_memory_id": "note",
            },
            reply=_attempted,
            outputs={"recorded": "boolean", "attempt_id": "string"},
        )
    ),
    as_lemma(
        forwarding(
            "session_end",
            work_sessions.end_session,
            "End your session. Its outcome is credited to the guides that you practised.",
            {"outcome": "outcome", "final_approach": "approach", "lessons": "lessons"},
            reply=_ended,
            outputs={"outcome_recorded": "boolean", "suggestions": "array"},
        )
    ),
    LemmaTool(
        name="session_stats",
        description="Show the tools, guides and fragments used in this and recent sessions.",
        arguments=_Stats,
        handle=_stats,
        outputs={"active_session": ["object", "null"], "recent_sessions": "array"},
        read_only=True,
        ceiling=_MOST_SESSIONS,
    ),
    as_lemma(
        forwarding(
            "suggestion_respond",
            answer_suggestion,
            "Accept or dismiss a suggestion, so that it is not offered again.",
            {"id": "id", "action": "action"},
            reply=lambda x: Reply(f"#{x.id} is {x.status}.", {"resolved": True, "id": x.id}),
            outputs={"resolved": "boolean", "id": "number"},
        )
    ),
)
