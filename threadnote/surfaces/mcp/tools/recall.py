"""The recall tool."""

from typing import Any

from threadnote.operations.search.recall import recall
from threadnote.operations.search.request import Recalled
from threadnote.pure.encoding import encode, to_json
from threadnote.pure.memory.summary import DOUBTED
from threadnote.pure.search.hits import Hit
from threadnote.surfaces.mcp.tool import Argument, Reply, forwarding
from threadnote.surfaces.mcp.tools.notes import PAGE

RANKER_VERSION = "threadnote-1"

_MOST_TAGS = 10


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
    # A title that nobody chose is only the start of the text.
    title = [] if hit.title.rstrip("…")[:40] in hit.excerpt else [hit.title]
    warnings = [f"Warning: {warning}" for warning in hit.warnings]
    cites = [f"Cites: {', '.join(hit.cites[:_MOST_TAGS])}"] if hit.cites else []
    return "\n".join([f"{rank}. {hit.uri} ({about})", *title, hit.excerpt, *cites, *warnings])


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
    parts += [f"Warning: {warning}" for warning in result.warnings]
    if any(hit.doubt >= DOUBTED for hit in result.results):
        parts.append("Check a note with a warning against the code, then call settle_context.")
    data = {**encode(result), "results": entries, "cut": cut, "rankerVersion": RANKER_VERSION}
    return Reply("\n\n".join(parts), data)


def _for_agents(message: str) -> str:
    return message.replace("--all-projects", "allProjects").replace("--threshold ", "threshold=")


RECALL_CONTEXT = forwarding(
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
