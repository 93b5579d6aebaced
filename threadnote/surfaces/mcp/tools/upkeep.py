"""Tools for briefs, handoffs, feedback, compaction, adding documents and the health check."""

from typing import Any

from threadnote.operations.doubt.feedback import feedback
from threadnote.operations.features.review.compact import Compacted, compact
from threadnote.operations.features.seeding.resources import add_resource
from threadnote.operations.features.seeding.seed import Seeded
from threadnote.operations.flows.brief import brief
from threadnote.operations.flows.handoff import HandedOff, handoff
from threadnote.operations.flows.setup.doctor import doctor
from threadnote.pure.encoding import encode
from threadnote.surfaces.mcp.tool import Argument, forwarding, presented, same
from threadnote.surfaces.presenters.review import MOST_ARCHIVED, MOST_PAIRS

CONTEXT_BRIEF = forwarding(
    "context_brief",
    brief,
    "What to know on starting: the last handoff, pinned notes, and notes gone stale.",
    {"project": "project", "callerCwd": "cwd"},
    reply=presented("briefing"),
)


def _handoff_fields(result: HandedOff) -> dict[str, Any]:
    return {name: value for name, value in encode(result).items() if name != "text"}


HANDOFF_CONTEXT = forwarding(
    "handoff_context",
    handoff,
    "Record where the work stands, for the next conversation. The git state is added.",
    {
        "task": "task",
        "nextStep": "next_step",
        **same("blockers", "tests", "references", "project"),
        "topic": Argument("topic", "Default: the branch"),
        "callerCwd": "cwd",
        "sourceAgentClient": "source",
    },
    reply=presented("handoff", _handoff_fields),
    outputs={"id": "string", "uri": "string", "status": "string"},
)


RECALL_FEEDBACK = forwarding(
    "recall_feedback",
    feedback,
    "Say whether a recalled note helped, so that similar questions rank it better.",
    {
        "query": Argument("query", "The question that recalled it"),
        "uri": "ref",
        **same("action", "project"),
    },
    reply=presented("trust"),
)


def _compact_fields(result: Compacted) -> dict[str, Any]:
    archived = [
        {"uri": each.note.uri, "cause": each.cause, "kept": each.kept}
        for each in result.archived[:MOST_ARCHIVED]
    ]
    pairs = [
        {"relation": each.relation, "uris": [each.one.uri, each.other.uri]}
        for each in result.to_review[:MOST_PAIRS]
    ]
    return {
        "project": result.project,
        "applied": result.applied,
        "total": len(result.archived),
        "archived": archived,
        "toReview": pairs,
        "cut": len(result.archived) + len(result.to_review) - len(archived) - len(pairs),
    }


COMPACT_CONTEXT = forwarding(
    "compact_context",
    compact,
    "Archive a project's duplicates and old handoffs. A dry run unless apply is true.",
    {"project": "project", "topic": "topic", "kind": "kind", "apply": "apply", "dryRun": "dry_run"},
    reply=presented("review", _compact_fields),
    outputs={"applied": "boolean", "archived": "array", "toReview": "array"},
)


def _resource_fields(result: Seeded) -> dict[str, Any]:
    return {"ok": result.ok, "folders": encode(result.folders)}


ADD_RESOURCE = forwarding(
    "add_resource",
    add_resource,
    "Make notes of a local file or folder, one a section. Adding it again updates them.",
    {
        "path": "path",
        "to": Argument("to", "A URI under threadnote://resources/"),
        **same("description", "project"),
    },
    reply=presented("seeding", _resource_fields),
    outputs={"ok": "boolean", "folders": "array"},
    # The work is finished before the reply, and files are not watched afterwards.
    ignored={"wait": bool, "watchInterval": int},
)


HEALTH = forwarding(
    "health", doctor, "Check the store and the set-up.", {}, reply=presented("setup")
)
