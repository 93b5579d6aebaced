"""memory_read and semantic_search."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Annotated, Any

from attrs import frozen

from threadnote.operations.features.links.relations import Relation, relations
from threadnote.operations.fields import Offset, Project, Ref
from threadnote.operations.flows.browse import Browsed, Found, browse, semantic_search
from threadnote.operations.flows.study import StudiedNote, study
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import origin_prefix
from threadnote.pure.outcome import Problem, Success
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Argument, Connection, Reply, forwarding, respelled
from threadnote.surfaces.mcp.tools.lemma.common import (
    FORMAT,
    PAGING,
    Format,
    LemmaTool,
    as_lemma,
    paged,
    paging,
)
from threadnote.surfaces.mcp.tools.lemma.starters import STARTERS
from threadnote.surfaces.mcp.tools.notes import PAGE

_MOST_RELATIONS = 20


def entry(note: Fragment) -> dict[str, Any]:
    return {
        "id": note.id,
        "title": note.title,
        "description": note.description,
        "type": note.type,
        "project": note.project,
        "confidence": note.confidence,
        "source": note.source or "ai",
        "created": note.created_at.date().isoformat(),
        "accessed": note.reads,
        "tags": list(note.contexts),
    }


def line(note: Fragment) -> str:
    repeats = note.title.rstrip("…") in note.description
    said = note.description if repeats else f"{note.title} — {note.description}"
    about = f"{note.type}, {note.project or 'global'}, {note.confidence:.2f}"
    return f"[{note.id}] {origin_prefix(note)}{said} ({about})"


def _found_entry(found: Found) -> dict[str, Any]:
    score = {} if found.score is None else {"score": found.score}
    return (
        entry(found.note) | score | ({"warnings": list(found.warnings)} if found.warnings else {})
    )


def _listing(result: Browsed, key: str) -> Reply:
    lines = ["\n  Warning: ".join([line(each.note), *each.warnings]) for each in result.results]
    data = {"count": len(lines), key: [*map(_found_entry, result.results)], "order": result.order}
    text = paged(lines, result.next_offset, "No fragments found.")
    return Reply(text, data | paging(result.next_offset))


@frozen(kw_only=True)
class _Read:
    query: str = ""
    id: Annotated[Ref | None, Spec("Read this fragment whole", maximum=2000)] = None
    ids: Annotated[Sequence[Ref], Spec(maximum=100)] = ()
    project: Annotated[Project, Spec("Default: this one, with global", maximum=500)] = None
    all: Annotated[bool, Spec("Every project")] = False
    context: Annotated[str | None, Spec("What you are doing, such as debugging")] = None
    minConfidence: Annotated[float, Spec(minimum=0, maximum=1)] = 0
    afterDate: datetime | None = None
    beforeDate: datetime | None = None
    limit: Annotated[int, Spec(minimum=1, maximum=100)] = 30
    offset: Annotated[Offset, Spec("Fragments to skip; with id, characters", minimum=0)] = 0
    expand_graph: Annotated[bool, Spec("With id: also fragments up to two links away")] = False
    response_format: Format | None = None


@fallible
async def _read(ok: Ok[Problem], connection: Connection, sent: _Read) -> Reply:
    if refs := [*sent.ids, *([sent.id] if sent.id else [])]:
        return ok(await read_whole(connection, refs, sent.context, sent.offset, sent.expand_graph))
    until = sent.beforeDate
    if until and until.time() == time():
        # A day without a time includes that day.
        until += timedelta(days=1, microseconds=-1)
    found = await browse(
        connection.env,
        sent.query,
        project=sent.project,
        all_projects=sent.all,
        cwd=connection.cwd,
        min_confidence=sent.minConfidence,
        since=sent.afterDate,
        until=until,
        context=sent.context,
        limit=sent.limit,
        offset=sent.offset,
    )
    return _listing(ok(found), "fragments")


@fallible
async def read_whole(
    ok: Ok[Problem],
    connection: Connection,
    refs: Sequence[str],
    context: str | None = None,
    offset: int = 0,
    expand: bool = False,
) -> Reply:
    """Read whole fragments by id. An archived fragment is reported as missing."""
    starters = {ref: STARTERS[ref] for ref in refs if ref in STARTERS}
    entries = [{"id": k, "title": x.title, "fragment": x.text} for k, x in starters.items()]
    texts = [f"[{k}] {x.title}\n{x.text}" for k, x in starters.items()]
    graph: list[Relation] = []
    missing: list[str] = []
    if stored := [ref for ref in refs if ref not in starters]:
        found = await study(connection.env, stored, context=context)
        studied = ok(respelled(found, {"refs": "ids"}))
        notes = [each for each in studied.notes if each.note.status != "archived"]
        missing += studied.missing
        missing += (each.note.id for each in studied.notes if each not in notes)
        for each in notes:
            linked = await relations(
                connection.env, each.note.id, depth=2 if expand else 1, limit=_MOST_RELATIONS
            )
            around = linked.unwrap().relations if isinstance(linked, Success) else ()
            graph += around
            near = [link for link in around if link.depth == 1][: 1 + _MOST_RELATIONS // len(notes)]
            entries.append(_whole(each, near, offset, PAGE // len(notes)))
            texts.append(_whole_text(each, entries[-1]))
    if not entries:
        ok.fail(NoteNotFound(refs[0]))
    texts += (f"[{ref}] was not found." for ref in missing)
    data = {"count": len(entries), "fragments": entries, "missing": missing, **paging(None)}
    if expand:
        reached = {x.note.id: x for x in reversed(graph[:_MOST_RELATIONS]) if x.note.id not in refs}
        data["related_graph"] = [
            {"id": x.note.id, "title": x.note.title, "depth": x.depth, "score": 1 / x.depth}
            for x in reversed(reached.values())
        ]
        texts += (f"Nearby: [{x.note.id}] {x.note.title}" for x in reversed(reached.values()))
    return Reply("\n\n".join(texts), data)


def _whole(
    studied: StudiedNote, links: Sequence[Relation], offset: int, room: int
) -> dict[str, Any]:
    end = offset + room
    return {
        **entry(studied.note),
        "uri": studied.note.uri,
        "status": studied.note.status,
        "fragment": studied.text[offset:end],
        "cut_at": end if end < len(studied.text) else None,
        "positive_feedback": studied.note.useful,
        "negative_feedback": studied.note.unhelpful,
        "related_guides": list(studied.guides),
        "warnings": list(studied.warnings),
        "relations": [
            {"id": x.note.id, "type": x.type, "note": x.comment, "created": encode(x.at)}
            for x in links
        ],
    }


def _whole_text(studied: StudiedNote, whole: dict[str, Any]) -> str:
    note, cut = studied.note, whole["cut_at"]
    about = f"{note.type}, {note.project or 'global'}, confidence {note.confidence:.2f}"
    lines = [
        f"[{note.id}] {origin_prefix(note)}{note.title} ({about})",
        whole["fragment"],
        cut and f"Cut at {cut} of {len(studied.text)} characters: read on with offset={cut}.",
        *(f"Warning: {warning}" for warning in studied.warnings),
        ", ".join(f"{each['type']} [{each['id']}]" for each in whole["relations"]),
        f"Guides: {', '.join(studied.guides)}" if studied.guides else "",
    ]
    return "\n".join(filter(None, lines))


MEMORY_READ = LemmaTool(
    name="memory_read",
    description=(
        "Call this before a task, to see what is already known. A query searches, and no query "
        "lists by confidence; both give summaries. Give id or ids for whole fragments."
    ),
    arguments=_Read,
    handle=_read,
    outputs={"count": "number", "fragments": "array", "related_graph": "array", **PAGING},
    read_only=True,
    unscoped="here",
    ceiling=100,
    role="read",
)

SEMANTIC_SEARCH = as_lemma(
    forwarding(
        "semantic_search",
        semantic_search,
        "Find the fragments most like a text: by meaning if embeddings are on, else by TF-IDF.",
        {
            "query": "query",
            "project": Argument("project", "Default: all"),
            "topK": Argument("limit", maximum=30),
            "offset": "offset",
            "hybrid": Argument("fuse", "Also weigh keyword rank"),
        },
        reply=lambda result: _listing(result, "results"),
        outputs={"count": "number", "results": "array", **PAGING},
        ignored=FORMAT,
    ),
    unscoped="all",
    ceiling=30,
)
