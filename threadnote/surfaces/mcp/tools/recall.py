"""The recall tool."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from threadnote.operations.flows.recall import recall
from threadnote.operations.repository.work_tree import files_at_hand
from threadnote.operations.search.request import Recalled
from threadnote.pure.encoding import encode, to_json
from threadnote.pure.search.hits import Hit
from threadnote.surfaces.mcp.tool import Argument, Connection, Reply, daily, forwarding
from threadnote.surfaces.mcp.tools.notes import PAGE
from threadnote.surfaces.presenters.recall import MOST_TAGS, in_few_words, in_full

RANKER_VERSION = "threadnote-1"

# How many hits a reply names when only its text is sent.
_NAMED = 5


def _entry(hit: Hit) -> dict[str, Any]:
    return {
        **encode(hit),
        "tags": list(hit.tags[:MOST_TAGS]),
        "cites": list(hit.cites[:MOST_TAGS]),
        "category": "resources" if "://resources/" in hit.uri else "memories",
        "finalScore": hit.score,
        "signals": {reason.code: reason.contribution for reason in hit.reasons},
    }


def _recalled(result: Recalled) -> Reply:
    entries: list[dict[str, Any]] = []
    room = PAGE
    for entry in map(_entry, result.results):
        if (room := room - len(to_json(entry))) < 0 and entries:
            break
        entries.append(entry)
    cut = len(result.results) - len(entries)
    data = {**encode(result), "results": entries, "cut": cut, "rankerVersion": RANKER_VERSION}
    return Reply(in_full(result, len(entries)), data, in_few_words(result))


async def _supplied(connection: Connection, sent: Mapping[str, Any]) -> Mapping[str, Any]:
    """Default arguments: the files being edited, and fewer hits for a query answered in text."""
    cwd = Path(str(sent["callerCwd"])) if sent.get("callerCwd") else connection.cwd
    files = await files_at_hand(connection.env.at(cwd))
    is_short = connection.in_text and sent.get("query")
    return {"files": files} | ({"nodeLimit": _NAMED} if is_short else {})


_RECALL = forwarding(
    "recall_context",
    recall,
    "Search memory with a plain question. Gives a confidence level and excerpts.",
    {
        "query": "query",
        "project": Argument("project", "Default: this repository"),
        "allProjects": "all_projects",
        "uri": Argument("uri", "Only under this URI"),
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
