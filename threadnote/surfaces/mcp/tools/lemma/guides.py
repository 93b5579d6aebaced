"""The guide tools."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, frozen

from threadnote.operations.features.knowledge import guides
from threadnote.operations.features.knowledge.guides import SavedGuide
from threadnote.operations.operation import Operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.guides import GuideReport, guide_name
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Problem
from threadnote.surfaces.mcp.tool import Argument, Connection, Reply, forwarding, same
from threadnote.surfaces.mcp.tools.lemma.common import (
    PAGING,
    Format,
    LemmaTool,
    as_lemma,
    paged,
    paging,
    written,
)
from threadnote.surfaces.mcp.tools.notes import PAGE

_DONE = {"success": "boolean", "guide": "string"}
_LISTED, _SUGGESTED = 30, 10


def _latest(entries: tuple[str, ...], room: int) -> list[str]:
    """Return the latest entries that fit in `room` characters."""
    kept: list[str] = []
    for each in reversed(entries):
        if (room := room - min(len(each), 1000)) < 0:
            break
        kept.insert(0, each if len(each) <= 1000 else opening(each, 1000))
    return kept


def entry(guide: GuideReport, room: int = 300) -> dict[str, Any]:
    """Convert a guide to Lemma's fields.

    Each list is cut to `room` characters, and the description to twice that.
    """
    lists = {
        "contexts": guide.contexts,
        "learnings": guide.learnings,
        "anti_patterns": guide.anti_patterns,
        "known_pitfalls": guide.pitfalls,
        "depends_on": guide.depends_on,
        "enables": guide.enables,
        "source_memories": guide.source_notes,
        "validated_by": guide.validated_by,
    }
    shown = {name: _latest(entries, room) for name, entries in lists.items()}
    cut = any(len(shown[name]) < len(entries) for name, entries in lists.items())
    return {
        "guide": guide.name,
        "category": guide.category,
        "description": guide.description[: room * 2],
        "usage_count": guide.uses,
        "success_count": guide.successes,
        "failure_count": guide.failures,
        "success_rate": guide.success_rate,
        "last_used": guide.last_used and guide.last_used.date().isoformat(),
        "deprecated": guide.deprecated,
        "superseded_by": guide.superseded_by,
        "cut": cut or len(guide.description) > room * 2,
        **shown,
    }


def line(guide: GuideReport) -> str:
    rate = "" if guide.success_rate is None else f", {guide.success_rate:.0%} success"
    state = ", deprecated" if guide.deprecated else ""
    state += f", superseded by {guide.superseded_by}" if guide.superseded_by else ""
    return f"{guide.name} ({guide.category}, used {guide.uses}x{rate}{state})"


def summary(guide: GuideReport) -> str:
    details = filter(None, (guide.description, *guide.learnings[-2:], *guide.pitfalls[-1:]))
    return "\n  - ".join([line(guide), *(opening(each, 160) for each in details)])


def whole(guide: GuideReport) -> Reply:
    data = entry(guide, PAGE // 4)
    parts = [line(guide), data["description"]]
    for name, entries in data.items():
        if isinstance(entries, list) and entries:
            parts.append("\n- ".join([f"{name.replace('_', ' ').capitalize()}:", *entries]))
    if data["cut"]:
        parts.append(f"Some of it was cut. For all: threadnote guide show {guide.name!r}")
    return Reply("\n\n".join(filter(None, parts)), {"count": 1, "guides": [], "guide": data})


@frozen(kw_only=True)
class _Get:
    guide: str | None = None
    category: str | None = None
    task: str | None = None
    offset: int = 0
    response_format: Format | None = None


@fallible
async def _get(ok: Ok[Problem], connection: Connection, sent: _Get) -> Reply:
    if sent.guide and not sent.task:
        return whole(ok(await guides.read_guide(connection.env, sent.guide)))
    limit = _SUGGESTED if sent.task else _LISTED
    found = ok(
        await guides.list_guides(
            connection.env, sent.task, category=sent.category, limit=limit, offset=sent.offset
        )
    )
    lines = [*map(summary if sent.task else line, found.guides)]
    data = {"count": len(lines), "guides": [*map(entry, found.guides)], "guide": None}
    text = paged(lines, found.next_offset, "No guides found.")
    return Reply(text, data | paging(found.next_offset))


def _saved(result: SavedGuide) -> Reply:
    guide = result.guide
    advice = [
        f"{name!r} has a similar name and was left alone. If it is the same, call guide_merge."
        for name in result.similar[:2]
    ]
    text = f"{'Created' if result.created else 'Saved'} {line(guide)}."
    data = {
        "success": True,
        "guide": guide.name,
        "usage_count": guide.uses,
        "success_rate": guide.success_rate,
        "similar": list(result.similar),
    }
    return Reply(written(text, result.redacted, advice), data)


def _saving(
    name: str,
    operation: Operation[..., Any, Any],
    description: str,
    arguments: Mapping[str, str | Argument],
    echo: Callable[[Any], dict[str, Any]] = lambda _: {},
) -> LemmaTool:
    """A tool that stores a guide. `echo` gives the reply's fields that repeat its arguments."""
    tool = forwarding(
        name,
        operation,
        description,
        arguments,
        reply=_saved,
        outputs={**_DONE, "usage_count": "number"},
        destructive=operation is guides.merge_guides,
    )

    @fallible
    async def handle(ok: Ok[Problem], connection: Connection, sent: Any) -> Reply:
        reply = ok(await tool.handle(connection, sent))
        return evolve(reply, data={**reply.data, **echo(sent)})

    return as_lemma(evolve(tool, handle=handle))


_TAUGHT = same("category", "description", "contexts", "learnings")

TOOLS = (
    LemmaTool(
        name="guide_get",
        description="Suggest guides for a task, show one guide, or list them by use.",
        arguments=_Get,
        handle=_get,
        outputs={"count": "number", "guides": "array", "guide": ["object", "null"], **PAGING},
        read_only=True,
    ),
    _saving(
        "guide_practice",
        guides.practise_guide,
        "Record that you used a guide, where, and what you learned. Creates it if need be.",
        {"guide": "name", **_TAUGHT, "outcome": "outcome"},
    ),
    _saving(
        "guide_create",
        guides.create_guide,
        "Create a guide; description is its manual. An existing guide is never overwritten.",
        {"guide": "name", **_TAUGHT},
    ),
    _saving(
        "guide_distill",
        guides.distil_guide,
        "Make a fragment a learning of a guide, creating the guide if need be.",
        {"memory_id": "ref", "guide": "name", "category": "category"},
        lambda sent: {"memory_id": sent.memory_id},
    ),
    _saving(
        "guide_update",
        guides.update_guide,
        "Edit, rename or deprecate a guide.",
        {
            "guide": "name",
            **same("new_name", "category", "description", "add_anti_patterns", "add_pitfalls"),
            **same("add_depends_on", "add_enables", "superseded_by", "deprecated"),
        },
    ),
    as_lemma(
        forwarding(
            "guide_forget",
            guides.forget_guide,
            "Delete a guide. Its source fragments stay.",
            {"guide": "name"},
            reply=lambda gone: Reply(
                f"Deleted {gone.name}.", {"success": True, "guide": gone.name}
            ),
            outputs=_DONE,
            destructive=True,
        )
    ),
    _saving(
        "guide_merge",
        guides.merge_guides,
        "Replace several guides with one that has all their entries and counts.",
        {"guides": "names", "guide": "into", **_TAUGHT},
        lambda sent: {"merged": [*map(guide_name, sent.guides)]},
    ),
)
