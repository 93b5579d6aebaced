"""Tools that treat notes as files: grep, glob, archive and forget."""

from typing import Annotated

from attrs import frozen

from threadnote.operations.flows.forget import forget, forget_folder
from threadnote.operations.notes.lifecycle import archive
from threadnote.operations.search.folders import Globbed, Grepped, glob, grep
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Ref
from threadnote.pure.memory.summary import Summary
from threadnote.pure.outcome import Problem
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Argument, Connection, Reply, Tool, forwarding, respelled

_WHERE: dict[str, str | Argument] = {
    "uri": Argument("uri", "Only under this folder URI; default: this project"),
    "allProjects": "all_projects",
    "nodeLimit": Argument("limit", default=50, maximum=100),
}


def _listing(lines: list[str], more: bool, project: str | None) -> str:
    if not lines:
        return f"No match in {project}. Try allProjects." if project else "No match."
    return "\n".join([*lines, *["The rest was cut. Narrow the pattern or the uri."] * more])


def _grepped(result: Grepped) -> Reply:
    lines = [f"{each.uri}:{each.line}: {each.text}" for each in result.matches]
    return Reply(_listing(lines, result.more, result.project), encode(result))


def _globbed(result: Globbed) -> Reply:
    uris = [note.uri for note in result.memories]
    data = {"matches": uris, "more": result.more}
    return Reply(_listing(uris, result.more, result.project), data)


GREP = forwarding(
    "grep",
    grep,
    "Find the lines of notes that match a regular expression.",
    {"pattern": "pattern", "caseInsensitive": "ignore_case", **_WHERE},
    reply=_grepped,
)

GLOB = forwarding(
    "glob",
    glob,
    "List the notes whose URIs match a pattern, such as handoffs/**/*.md.",
    {"pattern": "pattern", **_WHERE},
    reply=_globbed,
    outputs={"matches": "array", "more": "boolean"},
)


def _archived(note: Summary) -> Reply:
    return Reply(f"archived: {note.uri}", {"id": note.id, "uri": note.uri, "status": note.status})


ARCHIVE_CONTEXT = forwarding(
    "archive_context",
    archive,
    "Take a note out of recall, keeping it and its history.",
    {"uri": "ref"},
    reply=_archived,
    outputs={"id": "string", "uri": "string", "status": "string"},
    # An archived note keeps its own.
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
        return _forgotten(sent.uri, len(many.ids), many.warnings)
    done = await forget(connection.env, sent.uri, with_copies=sent.withCopies)
    one = ok(respelled(done, {"ref": "uri"}))
    return _forgotten(one.uri, 1 + len(one.erased), one.warnings)


def _forgotten(uri: str, count: int, warnings: tuple[str, ...]) -> Reply:
    text = "\n".join([f"Forgot {count} note{'s' * (count != 1)}: {uri}", *warnings])
    return Reply(text, {"uri": uri, "forgotten": count, "warnings": list(warnings)})


FORGET = Tool(
    name="forget",
    description="Erase a note for good, with its history. To keep it out of recall, archive it.",
    arguments=_Forget,
    handle=_forget,
    outputs={"uri": "string", "forgotten": "integer"},
    destructive=True,
    spellings={"ref": "uri", "id": "uri"},
)
