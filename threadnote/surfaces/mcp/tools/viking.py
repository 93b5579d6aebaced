"""The `ov_` tools, which forward calls to a connected OpenViking server's own tools."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import attrs
from attrs import frozen

from threadnote.operations.features.viking.link import connected
from threadnote.operations.features.viking.transfer import remove
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Ref
from threadnote.pure.outcome import Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool, forwarding
from threadnote.surfaces.mcp.tools.notes import PAGE

_Text = Annotated[str, Spec(maximum=limits.MAX_TEXT_BYTES)]
_Count = Annotated[int, Spec(minimum=1, maximum=1000)]
_Arguments = dict[str, Any]


@frozen
class _Message:
    role: Literal["user", "assistant"]
    content: _Text


def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _reply(text: str) -> Reply:
    if len(text) > PAGE:
        text = f"{text[:PAGE]}\n[Cut at {PAGE} of {len(text)} characters. Ask for less.]"
    return Reply(text, {"text": text})


def _tool(
    name: str,
    description: str,
    required: Mapping[str, Any],
    optional: Mapping[str, Any],
    *,
    to: str = "",
    translate: Callable[[_Arguments], Outcome[_Arguments, Invalid]] = Success,
    spellings: Mapping[str, str] | None = None,
    read_only: bool = True,
) -> Tool:
    """A tool whose arguments are sent on in snake_case, redacted, to the server's tool `to`."""

    @fallible
    async def handle(ok: Ok[Problem], connection: Connection, sent: object) -> Reply:
        given = {_snake(k): v for k, v in encode(sent).items() if v is not None}
        arguments = ok(translate(given))
        linked = ok(await connected(connection.env))
        return _reply(ok(await linked.call(to or name, scrub(arguments)[0])))

    fields = {key: attrs.field(type=kind) for key, kind in required.items()}
    fields |= {key: attrs.field(default=None, type=kind | None) for key, kind in optional.items()}
    return Tool(
        name=f"ov_{name}",
        description=f"OpenViking: {description}",
        arguments=attrs.make_class(f"ov_{name}", fields, frozen=True, kw_only=True),
        handle=handle,
        outputs={"text": "string"},
        read_only=read_only,
        spellings={_snake(key): key for key in fields} | dict(spellings or {}),
    )


def _uris(given: _Arguments) -> Outcome[_Arguments, Invalid]:
    uris = list(filter(None, [given.get("uri"), *given.get("uris", ())]))
    return Success({"uris": uris}) if uris else invalid("uri", "is required, unless uris is given")


def _listing(given: _Arguments) -> Outcome[_Arguments, Invalid]:
    names = {"uri": "uri", "recursive": "recursive", "node_limit": "limit"}
    return Success({theirs: given[ours] for ours, theirs in names.items() if ours in given})


def _messages(given: _Arguments) -> Outcome[_Arguments, Invalid]:
    texts = filter(None, [given.get("content"), given.get("text")])
    messages = [*given.get("messages", ()), *({"role": "user", "content": it} for it in texts)]
    return Success({"messages": messages}) if messages else invalid("content", "is required")


def _everywhere(given: _Arguments) -> Outcome[_Arguments, Invalid]:
    return Success({"uri": "viking://", **given})


def _remembering(name: str) -> Tool:
    given = {"content": _Text, "text": _Text, "messages": Sequence[_Message]}
    description = "have it extract memories from a text."
    return _tool(name, description, {}, given, to="remember", translate=_messages, read_only=False)


VIKING_TOOLS = (
    _tool(
        "search",
        "search by meaning.",
        {"query": Ref},
        {
            "targetUri": Ref,
            "limit": _Count,
            "minScore": float,
            "contextType": Ref,
            "sessionId": Ref,
        },
    ),
    _tool("read", "read files.", {}, {"uri": Ref, "uris": Sequence[Ref]}, translate=_uris),
    _tool(
        "list",
        "list a folder.",
        {},
        {"uri": Ref, "recursive": bool, "nodeLimit": _Count, "all": bool, "simple": bool},
        translate=_listing,
    ),
    _tool(
        "grep",
        "find a regular expression.",
        {"pattern": Ref},
        {"uri": Ref, "caseInsensitive": bool, "nodeLimit": _Count},
        translate=_everywhere,
    ),
    _tool("glob", "find files by name.", {"pattern": Ref}, {"uri": Ref, "nodeLimit": _Count}),
    _remembering("store"),
    _remembering("remember"),
    _tool(
        "add_resource",
        "add a document, folder or URL.",
        {},
        {"path": Ref, "tempFileId": Ref, "to": Ref, "description": Ref}
        | {"wait": bool, "watchInterval": int},
        spellings={"sourcePath": "path", "source_path": "path"},
        read_only=False,
    ),
    # This one uses the REST API, whose errors say when to try again.
    forwarding(
        "ov_forget",
        remove,
        "OpenViking: delete a file or folder for good.",
        {"uri": "uri", "recursive": "recursive"},
        destructive=True,
    ),
    _tool("list_watches", "list what it refreshes.", {}, {"activeOnly": bool}),
    _tool("cancel_watch", "stop refreshing a resource.", {"toUri": Ref}, {}, read_only=False),
    _tool("code_outline", "outline a source file.", {"uri": Ref}, {}),
    _tool("code_search", "find symbols.", {"query": Ref, "uri": Ref}, {}),
    _tool("code_expand", "show a symbol's source.", {"symbol": Ref, "uri": Ref}, {}),
    _tool("health", "whether it is well.", {}, {}),
)
