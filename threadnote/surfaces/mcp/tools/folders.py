"""Tools that treat notes as files: grep, glob, archive and forget."""

from typing import Annotated, Any

from attrs import frozen

from threadnote.operations.flows.forget import forget, forget_folder
from threadnote.operations.notes.lifecycle import archive
from threadnote.operations.search.folders import Globbed, glob, grep
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Ref
from threadnote.pure.memory.summary import Summary
from threadnote.pure.outcome import Problem
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import (
    Argument,
    Connection,
    Reply,
    Tool,
    forwarding,
    presented,
    respelled,
)
from threadnote.surfaces.presenters import text_for_agent

_WHERE: dict[str, str | Argument] = {
    "uri": Argument("uri", "Only under this folder URI; default: this project"),
    "allProjects": "all_projects",
    "nodeLimit": Argument("limit", default=50, maximum=100),
}


def _glob_fields(result: Globbed) -> dict[str, Any]:
    return {"matches": [note.uri for note in result.memories], "more": result.more}


GREP = forwarding(
    "grep",
    grep,
    "Find the lines of notes that match a regular expression.",
    {"pattern": "pattern", "caseInsensitive": "ignore_case", **_WHERE},
    reply=presented("search"),
)

GLOB = forwarding(
    "glob",
    glob,
    "List the notes whose URIs match a pattern, such as handoffs/**/*.md.",
    {"pattern": "pattern", **_WHERE},
    reply=presented("search", _glob_fields),
    outputs={"matches": "array", "more": "boolean"},
)


def _archive_fields(note: Summary) -> dict[str, Any]:
    return {"id": note.id, "uri": note.uri, "status": note.status}


ARCHIVE_CONTEXT = forwarding(
    "archive_context",
    archive,
    "Take a note out of recall, keeping it and its history.",
    {"uri": "ref"},
    reply=presented("memory", _archive_fields),
    outputs={"id": "string", "uri": "string", "status": "string"},
    # An archived note keeps the kind, project and topic that it had.
    ignored={"kind": str, "project": str, "topic": str},
)


@frozen(kw_only=True)
class _Forget:
    uri: Ref
    recursive: Annotated[bool, Spec("Every note under this folder URI")] = False
    withCopies: Annotated[bool, Spec("Also the notes that hold its words")] = False


@fallible
async def _forget(ok: Ok[Problem], connection: Connection, sent: _Forget) -> Reply:
    if sent.recursive:
        many = ok(await forget_folder(connection.env, sent.uri))
        return Reply(
            text_for_agent("search", many), _forget_fields(sent.uri, len(many.ids), many.warnings)
        )
    done = await forget(connection.env, sent.uri, with_copies=sent.withCopies)
    one = ok(respelled(done, {"ref": "uri"}))
    return Reply(
        text_for_agent("memory", one), _forget_fields(one.uri, 1 + len(one.erased), one.warnings)
    )


def _forget_fields(uri: str, count: int, warnings: tuple[str, ...]) -> dict[str, Any]:
    return {"uri": uri, "forgotten": count, "warnings": list(warnings)}


FORGET = Tool(
    name="forget",
    description="Erase a note for good, with its history. To keep it out of recall, archive it.",
    arguments=_Forget,
    handle=_forget,
    outputs={"uri": "string", "forgotten": "integer"},
    destructive=True,
    spellings={"ref": "uri", "id": "uri"},
)
