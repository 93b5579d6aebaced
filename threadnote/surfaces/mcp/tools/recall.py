"""The recall tool."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from threadnote.operations.flows.recall import recall
from threadnote.operations.repository.work_tree import files_at_hand
from threadnote.operations.search.request import Recalled
from threadnote.pure.encoding import encode, to_json
from threadnote.pure.handoff.resume import resumed_subject
from threadnote.pure.memory.summary import DOUBTED, JudgedNote, marked, opening
from threadnote.pure.search.hits import Hit
from threadnote.surfaces.mcp.tool import Argument, Connection, Reply, daily, forwarding
from threadnote.surfaces.mcp.tools.notes import PAGE

RANKER_VERSION = "threadnote-1"

_MOST_TAGS = 10
# In text: how many hits are named, and how many of those get their excerpt.
_NAMED, _MOST_LEADING = 5, 3
_NEAR_FIRST = 0.9
_SETTLE = "Check a note with a warning against the code, then call settle_context."


def _entry(hit: Hit) -> dict[str, Any]:
    return {
        **encode(hit),
        "tags": list(hit.tags[:_MOST_TAGS]),
        "cites": list(hit.cites[:_MOST_TAGS]),
        "category": "resources" if "://resources/" in hit.uri else "memories",
        "finalScore": hit.score,
        "signals": {reason.code: reason.contribution for reason in hit.reasons},
    }


def _hit_text(rank: int, hit: Hit) -> str:
    state = [] if hit.evidence_state == "none" else [f"evidence {hit.evidence_state}"]
    about = ", ".join([f"score {hit.score:.2f}", hit.kind, *state])
    cites = [f"Cites: {', '.join(hit.cites[:_MOST_TAGS])}"] if hit.cites else []
    return "\n".join(
        [f"{rank}. {marked(hit)}{hit.uri} ({about})", *_said(hit), *cites, *_warned(hit)]
    )


def _said(hit: Hit) -> list[str]:
    # A title that nobody chose is only the start of the text.
    return [hit.excerpt] if hit.title.rstrip("…")[:40] in hit.excerpt else [hit.title, hit.excerpt]


def _warned(hit: JudgedNote | Recalled) -> list[str]:
    return [f"Warning: {warning}" for warning in hit.warnings]


def in_few_words(result: Recalled) -> str:
    """The hits that lead, with their excerpts, and the titles of the rest."""
    hits = result.results
    if not hits:
        return "\n".join([_for_agents(result.message or ""), *_warned(result)])
    if hits[0].kind == "handoff" and resumed_subject(result.query) is not None:
        hits = hits[:1]
    leading = [hit for hit in hits[:_MOST_LEADING] if hit.score >= _NEAR_FIRST * hits[0].score]
    lines = [f"Confidence {result.confidence.level} ({result.confidence.score:.2f})."]
    for hit in leading:
        lines += [f"\n{marked(hit)}{hit.id} ({hit.date.date()})", *_said(hit), *_warned(hit)]
    if weaker := hits[len(leading) :]:
        lines.append("\nWeaker; read_context has their text:")
    for hit in weaker:
        lines += [f"- {marked(hit)}{hit.id} {opening(hit.title, 100)}", *_warned(hit)[:1]]
    if any(hit.doubt >= DOUBTED for hit in hits):
        lines.append(_SETTLE)
    return "\n".join([*lines, *_warned(result)])


def _recalled(result: Recalled) -> Reply:
    entries: list[dict[str, Any]] = []
    room = PAGE
    for entry in map(_entry, result.results):
        if (room := room - len(to_json(entry))) < 0 and entries:
            break
        entries.append(entry)
    confidence = result.confidence
    heading = f"Confidence {confidence.level} ({confidence.score:.2f}): {confidence.reason}"
    parts = [_for_agents(result.message) if result.message else heading]
    parts += [_hit_text(rank, hit) for rank, hit in enumerate(result.results[: len(entries)], 1)]
    if cut := len(result.results) - len(entries):
        parts.append(f"{cut} weaker hits were cut. Narrow the query, or page with list_context.")
    parts += _warned(result)
    if any(hit.doubt >= DOUBTED for hit in result.results):
        parts.append(_SETTLE)
    data = {**encode(result), "results": entries, "cut": cut, "rankerVersion": RANKER_VERSION}
    return Reply("\n\n".join(parts), data, in_few_words(result))


async def _supplied(connection: Connection, sent: Mapping[str, Any]) -> Mapping[str, Any]:
    """The files being changed, and in text a shorter list, unless a filter asks for a list."""
    cwd = Path(str(sent.get("callerCwd") or connection.cwd or ""))
    files = await files_at_hand(connection.env.at(cwd)) if cwd.is_absolute() else []
    is_short = connection.in_text and sent.get("query")
    return {"files": files} | ({"nodeLimit": _NAMED} if is_short else {})


def _for_agents(message: str) -> str:
    return message.replace("--all-projects", "allProjects").replace("--threshold ", "threshold=")


_RECALL = forwarding(
    "recall_context",
    recall,
    "Search memory with a plain question. Gives a confidence level and the best notes' excerpts.",
    {
        "query": "query",
        "project": Argument("project", "Default: this repository"),
        "allProjects": "all_projects",
        "uri": Argument("uri", "Only under this folder URI"),
        "tags": "tags",
        "about": Argument("about", "Only notes citing this path"),
        "callerCwd": "cwd",
        "nodeLimit": Argument("limit", default=12, maximum=100),
        "includeArchived": "include_archived",
        "threshold": Argument("threshold", "0 gives even weak hits"),
        "budget": Argument("budget", "Most tokens to return"),
    },
    reply=_recalled,
    outputs={"confidence": "object", "results": "array", "rankerVersion": "string"},
)
RECALL_CONTEXT = evolve(daily(_RECALL), supply=_supplied)
