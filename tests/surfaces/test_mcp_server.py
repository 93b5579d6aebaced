import json
import os
import signal
import subprocess

import pytest
import trio
from mcp.shared.exceptions import MCPError

from tests.support.git import make_repository
from tests.support.mcp import embedded_agent, spawned_agent
from threadnote.pure.memory.limits import MAX_TEXT_BYTES
from threadnote.surfaces.mcp.stdio import MAX_MESSAGE_BYTES
from threadnote.surfaces.mcp.toolsets import NAMES

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def message(method, params=None, **fields):
    document = {"jsonrpc": "2.0", "method": method, "params": params or {}, **fields}
    return json.dumps(document).encode() + b"\n"


def call(number, tool, **arguments):
    return message("tools/call", {"name": tool, "arguments": arguments}, id=number)


OPENING = message("initialize", HELLO, id=0) + message("notifications/initialized")


async def test_an_agent_remembers_recalls_and_reads_over_stdio(home, tmp_path):
    async with spawned_agent(home, cwd=make_repository(tmp_path / "shop")) as agent:
        stored = await agent.call("remember_context", text="deploy uses helm", topic="deploy")
        assert stored["uri"].endswith("/durable/projects/shop/deploy.md")
        found = await agent.call("recall_context", query="how do we deploy this service")
        assert found["results"][0]["uri"] == stored["uri"]
        assert {"category", "finalScore", "reasons", "signals"} <= set(found["results"][0])
        assert {"level", "score", "margin", "reason"} <= set(found["confidence"])
        assert "deploy uses helm" in await agent.text("read_context", uri=stored["uri"])
        assert stored["uri"] in await agent.text("list_context", recursive=True)
        assert "recall_context" in await agent.text("threadnote_guide")


async def test_the_core_toolset_fits_its_context_budget(tn):
    async with embedded_agent(tn) as agent:
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in agent.tools.values()]
        assert 0 < len(agent.client.instructions.encode()) <= 512
        assert len(json.dumps(tools)) <= 8000


def schemas_within(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_within(inner)


@pytest.mark.parametrize("toolset", NAMES)
async def test_input_schemas_suit_strict_clients(tn, toolset):
    async with embedded_agent(tn, toolset) as agent:
        for tool in agent.tools.values():
            assert tool.input_schema["type"] == "object"
            for schema in schemas_within(tool.input_schema):
                assert not {"anyOf", "oneOf", "allOf", "$ref"} & set(schema)
                assert schema.get("type") != "array" or "items" in schema


async def test_loose_spellings_are_understood(tn):
    async with embedded_agent(tn) as agent:
        two = await agent.call("remember_context", text="helm a", tags='["a","b"]', topic=None)
        one = await agent.call("remember_context", text="helm b", tags="db")
        assert (await agent.call("read_context", uri=two["id"]))["tags"] == ["a", "b"]
        assert (await agent.call("read_context", uris=one["id"]))["memories"][0]["tags"] == ["db"]
        for limit in ({"nodeLimit": "1"}, {"limit": "1"}):
            assert len((await agent.call("recall_context", query="helm", **limit))["results"]) == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("remember_context", {}, "text"),
        ("remember_context", {"text": " "}, "text"),
        ("remember_context", {"text": "a", "kind": "nope"}, "kind"),
        ("remember_context", {"text": "a", "confidence": 85}, "confidence"),
        ("remember_context", {"text": "a", "replaceUri": ["a", "b"]}, "replaceUri"),
        ("recall_context", {}, "query"),
        ("recall_context", {"query": "a", "nodeLimit": 101}, "nodeLimit"),
        ("read_context", {}, "uri"),
    ],
)
async def test_a_bad_call_names_the_argument_and_stores_nothing(tn, tool, arguments, named):
    async with embedded_agent(tn) as agent:
        assert (await agent.error(tool, **arguments)).startswith(f"{named}: ")
        assert (await agent.call("list_context"))["total"] == 0


async def test_an_unknown_tool_is_a_protocol_error(tn):
    async with embedded_agent(tn) as agent:
        with pytest.raises(MCPError, match="there are recall_context"):
            await agent.reply("recall_everything")


async def test_calls_sent_without_waiting_are_all_stored(tn):
    async with embedded_agent(tn) as agent:
        async with trio.open_nursery() as nursery:
            for number in range(20):
                nursery.start_soon(lambda n=number: agent.call("remember_context", text=f"n{n}"))
        assert (await agent.call("list_context"))["total"] == 20


async def test_replies_are_bounded_and_say_how_to_get_the_rest(tn, tmp_path):
    rows = [json.dumps({"text": f"helm chart {n} " + "filler words " * 40}) for n in range(799)]
    (tmp_path / "notes.jsonl").write_text("\n".join(rows))
    await tn.import_(tmp_path / "notes.jsonl")
    text = ("helm " * MAX_TEXT_BYTES)[:MAX_TEXT_BYTES]
    large = (await tn.remember(text)).unwrap()
    async with embedded_agent(tn) as agent:
        calls = [
            ("list_context", {"nodeLimit": 100}, "offset=100"),
            ("read_context", {"uri": large.uri}, "offset=20000"),
            ("recall_context", {"query": "helm", "nodeLimit": 100, "threshold": 0}, "were cut"),
        ]
        for tool, arguments, advice in calls:
            reply = await agent.reply(tool, **arguments)
            assert advice in reply.content[0].text
            assert len(reply.model_dump_json()) < 60_000
        last = await agent.call("read_context", uri=large.uri, offset=MAX_TEXT_BYTES - 7)
        assert (last["text"], last["nextOffset"]) == (text[-7:], None)


async def test_reading_several_notes_names_the_missing_ones(tn):
    note = (await tn.remember("present")).unwrap()
    async with embedded_agent(tn) as agent:
        reply = await agent.call("read_context", uris=[note.id, "absent"])
        assert ([n["text"] for n in reply["memories"]], reply["missing"]) == (
            ["present"],
            ["absent"],
        )


def test_stdout_is_only_json_rpc_and_every_request_is_answered(cli):
    requests = [
        OPENING,
        b"this is not JSON\n\xff\xfe\n",
        call(1, "remember_context", text="x" * MAX_MESSAGE_BYTES),
        call(2, "remember_context", text="the last words"),
    ]
    environment = {**os.environ, "PYTHONVERBOSE": "1"}
    server = cli.spawn("mcp-server", stdin=subprocess.PIPE, env=environment)
    output, _ = server.communicate(b"".join(requests), timeout=120)
    replies = {reply["id"]: reply for reply in map(json.loads, output.splitlines())}
    assert all(reply["jsonrpc"] == "2.0" for reply in replies.values())
    assert "over the limit" in replies[1]["error"]["message"]
    assert replies[2]["result"]["structuredContent"]["status"] == "created"
    assert server.returncode == 0


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_an_idle_server_quietly(cli, ending, status):
    with cli.spawn("mcp-server", stdin=subprocess.PIPE) as server:
        server.stdin.write(OPENING)
        server.stdin.flush()
        server.stdout.readline()
        server.send_signal(ending)
        assert (server.wait(timeout=60), server.stderr.read()) == (status, b"")


def test_an_unknown_toolset_is_wrong_usage(cli):
    result = cli("mcp-server", "--toolset", "core,nope")
    assert (result.exit_code, "'nope' is not one of core" in result.stderr) == (2, True)
