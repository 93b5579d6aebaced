"""The first answers, which are given without the SDK, are those that the SDK would give."""

import io
import json
import subprocess
import sys

import anyio
import mcp_types as types
import pytest
import trio
from mcp.shared.message import SessionMessage
from mcp_types import version

from threadnote.surfaces.mcp import opening
from threadnote.surfaces.mcp.opening import PendingInput, answer_opening, generated_listing
from threadnote.surfaces.mcp.server import build_server
from threadnote.surfaces.mcp.tool import Connection, listing_of
from threadnote.surfaces.mcp.toolsets import NAMES, load_toolsets

META = "io.modelcontextprotocol/"


def line(method, params=None, **fields):
    given = {} if params is None else {"params": params}
    return json.dumps({"jsonrpc": "2.0", "method": method, **given, **fields}).encode() + b"\n"


def handshake(revision, name="test"):
    client = {"name": name, "version": "1"}
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}
    return [line("initialize", hello, id=0), line("notifications/initialized")]


def envelope(revision="2026-07-28", name="test"):
    meta = {f"{META}protocolVersion": revision, f"{META}clientCapabilities": {}}
    client = {f"{META}clientInfo": {"name": name, "version": "1"}} if name else {}
    return {"_meta": meta | client}


def stateless(name):
    params = envelope(name=name)
    return [line("server/discover", params, id="a"), line("tools/list", params, id="b")]


def early_answers(listing, lines):
    written = []
    opened = answer_opening(listing, None, io.BytesIO(b"".join(lines)).readline, written.append)
    return [json.loads(each) for each in written], opened


async def sdk_answers(server, lines):
    send, incoming = anyio.create_memory_object_stream(len(lines))
    outgoing, receive = anyio.create_memory_object_stream(len(lines))
    answers = []
    async with trio.open_nursery() as nursery, send, receive:
        nursery.start_soon(server.run, incoming, outgoing, server.create_initialization_options())
        for each in lines:
            await send.send(SessionMessage(types.jsonrpc_message_adapter.validate_json(each)))
            if "id" in json.loads(each):
                reply = (await receive.receive()).message
                answers.append(reply.model_dump(mode="json", by_alias=True, exclude_unset=True))
    return answers


@pytest.mark.parametrize("first", opening.LISTING_FILES)
@pytest.mark.parametrize("second", opening.LISTING_FILES)
async def test_the_generated_listings_are_current_alone_and_combined(tn, first, second):
    options = {"viz": "never", "max_depth": 9}
    toolsets = await load_toolsets([first, second], Connection(env=tn.env, id="t", options=options))
    assert generated_listing([first, second]) == listing_of(toolsets), "Run `make generated`."


def test_a_listing_that_quotes_the_store_is_never_taken_from_a_file():
    assert generated_listing(["core", "lemma"]) is None


def test_the_revisions_are_the_sdks():
    assert opening.HANDSHAKE_REVISIONS == version.HANDSHAKE_PROTOCOL_VERSIONS
    assert version.MODERN_PROTOCOL_VERSIONS == (opening.STATELESS_REVISION,)


@pytest.mark.parametrize("names", [["core"], NAMES])
async def test_each_opening_is_answered_as_the_sdk_answers_it(tn, names):
    connection = Connection(env=tn.env, id="test")
    toolsets = await load_toolsets(names, connection)
    revisions = (*version.KNOWN_PROTOCOL_VERSIONS, "2099-01-01")
    for lines in (
        *([*handshake(each), line("tools/list", id=1)] for each in revisions),
        [
            *handshake("2025-11-25", "codex"),
            line("tools/list", {"_meta": {"progressToken": 0}}, id=1),
        ],
        [
            *handshake("2025-06-18"),
            line("notifications/roots/list_changed"),
            line("ping", id=1),
            line("tools/list", {"cursor": None, "_meta": {"traceparent": "00"}}, id=2),
        ],
        *map(stateless, ("test", "claude-code", None)),
    ):
        answers, opened = early_answers(listing_of(toolsets), lines)
        assert answers == await sdk_answers(build_server(connection, toolsets), lines)
        assert opened.unanswered == b""


@pytest.mark.parametrize(
    ("before", "params", "code"), [(handshake("2025-11-25"), {}, -32002), ([], envelope(), -32602)]
)
async def test_a_missing_resource_has_the_code_of_its_revision(tn, before, params, code):
    connection = Connection(env=tn.env, id="test")
    server = build_server(connection, await load_toolsets(["lemma"], connection))
    read = line("resources/read", params | {"uri": "a://b"}, id=1)
    error = (await sdk_answers(server, [*before, read]))[-1]["error"]
    assert (error["code"], error["data"]) == (code, {"uri": "a://b"})


def test_a_client_that_tires_of_discovery_may_still_shake_hands():
    lines = [stateless("copilot")[0], *handshake("2025-11-25"), line("tools/list", id=1)]
    answers, opened = early_answers(generated_listing(["core"]), lines)
    assert [each["id"] for each in answers if "result" in each] == ["a", 0, 1]
    assert opened == PendingInput(b"".join(lines[1:3]))


@pytest.mark.parametrize(
    "other",
    [
        b"not JSON\n",
        b"\xff\n",
        b"[" * 9000 + b"\n",
        line("prompts/list", id=1),
        line("tools/list", id=True),
        line("tools/list", id=1).rstrip(),
        line("tools/list", {"cursor": "next"}, id=1),
        line("tools/list", envelope("2099-01-01"), id=1),
        line("tools/call", envelope(), id=1),
        line("initialize", {"protocolVersion": "2025-11-25"}, id=1),
    ],
    ids=lambda other: repr(other[:60]),
)
@pytest.mark.parametrize("before", [[], handshake("2025-11-25")], ids=["first", "later"])
def test_anything_else_is_left_whole_for_the_sdk(before, other):
    answers, opened = early_answers(generated_listing(["core"]), [*before, other])
    assert len(answers) == len(before[:1])
    assert opened == PendingInput(b"".join(before), other)


@pytest.mark.parametrize(
    ("toolset", "spared"), [("core", ("mcp", "trio", "numpy")), ("atoms", ("mcp",))]
)
@pytest.mark.parametrize(
    ("lines", "params"),
    [([*handshake("2025-11-25"), line("tools/list", id=1)], {}), (stateless("test"), envelope())],
    ids=["handshake", "stateless"],
)
def test_tools_are_listed_before_the_sdk_loads_and_each_request_is_answered_once(
    home, toolset, spared, lines, params
):
    lines = [*lines, line("tools/list", params, id=2)]
    command = [sys.executable, "-X", "importtime", "-m", "threadnote", "--home", home, "mcp-server"]
    output = subprocess.check_output(
        [*command, "--toolset", toolset], input=b"".join(lines), stderr=subprocess.STDOUT
    ).decode()
    _, first, second = [it for it in output.splitlines() if not it.startswith("import time:")]
    assert json.loads(first)["result"] == json.loads(second)["result"]
    imported = {it.rpartition("|")[2].strip() for it in output[: output.index(first)].splitlines()}
    assert "click" in imported and imported.isdisjoint(spared)
