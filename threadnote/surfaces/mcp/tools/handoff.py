"""Tools for the brief, handoffs, feedback and compaction."""

from threadnote.operations.doubt.feedback import Rated, feedback
from threadnote.operations.features.review.compact import Compacted, compact
from threadnote.operations.flows.brief import brief
from threadnote.operations.flows.handoff import HandedOff, handoff
from threadnote.pure.briefing.brief import Briefing, brief_lines
from threadnote.pure.encoding import encode
from threadnote.pure.review.compaction import CAUSES
from threadnote.surfaces.mcp.tool import Argument, Reply, forwarding, same

_MOST_ARCHIVED = 50
_MOST_PAIRS = 10


def _briefed(result: Briefing) -> Reply:
    return Reply("\n".join(brief_lines(result)), encode(result))


CONTEXT_BRIEF = forwarding(
    "context_brief",
    brief,
    "What to know on starting: the last handoff, pinned notes, and notes gone stale.",
    {"project": "project", "callerCwd": "cwd"},
    reply=_briefed,
)


def _handed_off(result: HandedOff) -> Reply:
    lines = [f"{result.status}: {result.uri}", *result.warnings]
    if result.redacted:
        lines.append(f"Secrets were redacted before storing: {', '.join(result.redacted)}.")
    return Reply("\n".join(lines), {k: v for k, v in encode(result).items() if k != "text"})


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
    reply=_handed_off,
    outputs={"id": "string", "uri": "string", "status": "string"},
)


def _rated(result: Rated) -> Reply:
    text = f"{result.action}: {result.uri}" + ("" if result.recorded else " (nothing changed)")
    if result.action == "wrong":
        text += "\nIf you know what is right, send it to remember_context with replaceUri."
    return Reply(text, encode(result))


RECALL_FEEDBACK = forwarding(
    "recall_feedback",
    feedback,
    "Say whether a recalled note helped, so that similar questions rank it better.",
    {
        "query": Argument("query", "The question that recalled it"),
        "uri": "ref",
        **same("action", "project"),
    },
    reply=_rated,
)


def _compacted(result: Compacted) -> Reply:
    archived = [
        {"uri": each.note.uri, "cause": each.cause, "kept": each.kept}
        for each in result.archived[:_MOST_ARCHIVED]
    ]
    pairs = [
        {"relation": each.relation, "uris": [each.one.uri, each.other.uri]}
        for each in result.to_review[:_MOST_PAIRS]
    ]
    done = "Archived" if result.applied else "Dry run. apply=true would archive"
    lines = [f"{done} {len(result.archived)} of {result.examined} notes in {result.project}."]
    for each in result.archived[:_MOST_ARCHIVED]:
        lines.append(f"{each.note.uri}: {CAUSES[each.cause]} {each.kept or ''}".rstrip())
    lines += [f"To judge, {each['relation']}: {' and '.join(each['uris'])}" for each in pairs]
    if cut := len(result.archived) + len(result.to_review) - len(archived) - len(pairs):
        lines.append(f"{cut} more lines were cut. Narrow by topic or kind.")
    data = {"project": result.project, "applied": result.applied, "total": len(result.archived)}
    return Reply("\n".join(lines), {**data, "archived": archived, "toReview": pairs, "cut": cut})


COMPACT_CONTEXT = forwarding(
    "compact_context",
    compact,
    "Archive a project's duplicates and old handoffs. A dry run unless apply is true.",
    {"project": "project", "topic": "topic", "kind": "kind", "apply": "apply", "dryRun": "dry_run"},
    reply=_compacted,
    outputs={"applied": "boolean", "archived": "array", "toReview": "array"},
)
