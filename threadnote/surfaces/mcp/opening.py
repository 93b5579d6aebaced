"""Answering a client's first requests before the MCP SDK is loaded.

An agent cannot start until it has every server's tools, and the SDK takes several times longer to
import than other servers take to answer. So the handshake and the first tool list are answered
here, with the standard library. The first message that is anything else, or is not well formed,
ends the opening and goes to the SDK. Tests hold these answers equal to the SDK's, on each revision.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from threadnote.version import __version__

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# This revision has no handshake: each request names the revision and the client in its `_meta`.
STATELESS_REVISION = "2026-07-28"

# These toolsets' listings are written by `make generated`, so that no operation need be loaded.
# The lemma toolset has none, since its listing quotes the best notes in the store.
LISTING_FILES = {
    name: Path(__file__).with_name("listings") / f"{name}.json"
    for name in ("core", "full", "atoms", "live")
}

_SERVER = {"name": "threadnote", "version": __version__}
_META = "io.modelcontextprotocol/"
# Opening messages are short. A longer line is left to the reader that knows the real limit.
_MAX_LINE_BYTES = 16_384
# These clients show the model the structured content instead of the text, at ten times the length.
_TEXT_CLIENTS = ("claude-code", "codex")


class Listing(TypedDict):
    """A server's instructions and capabilities. `tools` are in their wire format."""

    instructions: str
    tools: list[dict[str, Any]]
    has_resources: bool


class PendingInput(NamedTuple):
    """The input that the SDK must still see.

    `handshake` holds the `initialize` request, already answered, and the notifications after it.
    `unanswered` is what came next.
    """

    handshake: bytes = b""
    unanswered: bytes = b""


def generated_listing(toolsets: Sequence[str]) -> Listing | None:
    """Read the pre-generated listing for these toolsets, or return None if one has none."""
    if not LISTING_FILES.keys() >= set(toolsets):
        return None
    files = (LISTING_FILES[name] for name in dict.fromkeys(toolsets))
    listings: list[Listing] = [json.loads(file.read_bytes()) for file in files]
    # As when the toolsets themselves are combined, the later of two namesakes wins.
    tools = {tool["name"]: tool for each in listings for tool in each["tools"]}
    instructions = dict.fromkeys(each["instructions"] for each in listings)
    return Listing(
        instructions="\n\n".join(instructions), tools=[*tools.values()], has_resources=False
    )


def wants_text(replies: str | None, client_name: str) -> bool:
    """Whether a client gets only text. `replies` is the option that overrides the guess."""
    return replies == "text" if replies else client_name.lower().startswith(_TEXT_CLIENTS)


def tools_for(listing: Listing, *, in_text: bool) -> list[dict[str, Any]]:
    """Return the tools to list. Text-only replies cannot match an output schema, so it is cut."""
    dropped = ("outputSchema",) if in_text else ()
    return [{k: v for k, v in tool.items() if k not in dropped} for tool in listing["tools"]]


def open_on_stdio(listing: Listing, replies: str | None) -> PendingInput:
    """Answer the opening on stdin and stdout. It blocks."""

    def write(line: bytes) -> None:
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(line)

    # Unbuffered, so that nothing past the opening is taken from the next reader.
    with open(0, "rb", buffering=0, closefd=False) as stdin:
        return answer_opening(listing, replies, lambda: stdin.readline(_MAX_LINE_BYTES), write)


def answer_opening(
    listing: Listing, replies: str | None, read: Callable[[], bytes], write: Callable[[bytes], None]
) -> PendingInput:
    """Answer lines until the tools are listed, or one comes that only the SDK can answer."""
    handshake, client_name = b"", ""

    def reply(request: object, result: dict[str, Any]) -> None:
        write(json.dumps({"jsonrpc": "2.0", "id": request, "result": result}).encode() + b"\n")

    def tools(name: str) -> dict[str, Any]:
        return {"tools": tools_for(listing, in_text=wants_text(replies, name))}

    while True:
        match _message_of(line := read()):
            case {"method": "initialize", "id": int() | str() as request, "params": params} if (
                not handshake and (revision := _agreed_revision(params))
            ):
                handshake, client_name = line, params["clientInfo"]["name"]
                agreed = {"protocolVersion": revision, "serverInfo": _SERVER}
                reply(request, agreed | _features(listing))
            case {"method": str(), **rest} if handshake and "id" not in rest:
                handshake += line
            case {"method": "ping", "id": int() | str() as request, **rest} if (
                handshake and _is_plain(rest.get("params"))
            ):
                reply(request, {})
            case {"method": "tools/list", "id": int() | str() as request, **rest} if (
                handshake and _is_plain(rest.get("params"))
            ):
                reply(request, tools(client_name))
                return PendingInput(handshake)
            case {"method": method, "id": int() | str() as request, "params": params} if (
                not handshake and (name := _stateless_client(params)) is not None
            ):
                if method == "server/discover":
                    supported = {"supportedVersions": [STATELESS_REVISION]}
                    reply(request, _stamped(supported | _features(listing)))
                elif method == "tools/list":
                    reply(request, _stamped(tools(name)))
                    return PendingInput()
                else:
                    return PendingInput(unanswered=line)
            case _:
                return PendingInput(handshake, line)


def _message_of(line: bytes) -> dict[str, Any] | None:
    """The JSON-RPC message on a line, or None if the line is cut short or is no such thing."""
    try:
        message = json.loads(line.decode()) if line.endswith(b"\n") else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or isinstance(message.get("id"), bool):
        return None
    return message if message.get("jsonrpc") == "2.0" else None


def _agreed_revision(params: object) -> str | None:
    """Choose the protocol revision: the client's if we support it, or else our latest."""
    match params:
        case {
            "protocolVersion": str(asked),
            "capabilities": dict(),
            "clientInfo": {"name": str(), "version": str()},
        }:
            return asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
    return None


def _is_plain(params: object) -> bool:
    """Whether parameters ask for nothing special. Clients' own tokens and traces are ignored."""
    match params:
        case {"_meta": dict(meta), **rest}:
            return f"{_META}protocolVersion" not in meta and _is_plain(rest)
    return params in (None, {}, {"cursor": None})


def _stateless_client(params: object) -> str | None:
    """Return the client's name, possibly empty, for a bare stateless request, and else None."""
    match params:
        case {"_meta": dict(meta), **rest} if (
            not rest
            and meta.get(f"{_META}protocolVersion") == STATELESS_REVISION
            and isinstance(meta.get(f"{_META}clientCapabilities"), dict)
        ):
            match meta.get(f"{_META}clientInfo"):
                case {"name": str(name), "version": str()}:
                    return name
                case None:
                    return ""
    return None


def _features(listing: Listing) -> dict[str, Any]:
    capabilities: dict[str, Any] = {"tools": {"listChanged": False}}
    if listing["has_resources"]:
        capabilities["resources"] = {"subscribe": False, "listChanged": False}
    instructions = {"instructions": listing["instructions"]} if listing["instructions"] else {}
    return {"capabilities": capabilities, **instructions}


def _stamped(result: dict[str, Any]) -> dict[str, Any]:
    """Add the fields that the stateless revision requires in a list result."""
    return result | {
        "resultType": "complete",
        "ttlMs": 0,
        "cacheScope": "private",
        "_meta": {f"{_META}serverInfo": _SERVER},
    }
