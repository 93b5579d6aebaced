"""What clients really send, and what their models really read."""

import json
import subprocess

import mcp_types as types
import pytest

from tests.support.git import make_repository, write
from tests.support.mcp import embedded_agent, spawned_agent


@pytest.mark.parametrize(
    ("name", "options", "in_text"),
    [
        ("claude-code", (), True),
        ("codex-mcp-client", (), True),
        ("claude-code", ("--replies", "full"), False),
        ("a-program", (), False),
        ("a-program", ("--replies", "text"), True),
    ],
)
async def test_who_gets_text(home, tmp_path, name, options, in_text):
    info = types.Implementation(name=name, version="1")
    async with spawned_agent(home, *options, cwd=tmp_path, client_info=info) as agent:
        tool = agent.tools["recall_context"]
        assert (tool.output_schema is None) == in_text
        assert tool.meta == {"anthropic/alwaysLoad": True}
        assert tool.annotations.open_world_hint is False
        assert agent.tools["share_publish"].annotations.open_world_hint is True
        for arguments in ({"text": "Use helm"}, {}):
            reply = await agent.reply("remember_context", **arguments)
            assert (reply.structured_content is None) == in_text


async def test_a_recall_in_text_is_short_and_a_handoff_comes_alone(tn, tmp_path):
    shop = make_repository(tmp_path / "shop")
    for number in range(12):
        await tn.remember(f"Queue {number} is where we leave mail.\n\n" + "Detail. " * 90, cwd=shop)
    best = (await tn.remember("The mail queue drains slowly on Mondays", cwd=shop)).unwrap()
    await tn.handoff("Fix the VAT rounding", cwd=shop)
    async with embedded_agent(tn, cwd=shop, replies="text") as agent:
        said = await agent.text("recall_context", query="why does the mail queue drain slowly?")
        assert best.id in said and "on Mondays" in said and "Detail. " * 20 not in said
        assert said.count("tn_") <= 5 and len(said) < 1500
        said = await agent.text("recall_context", query="where did we leave off?")
        assert "VAT" in said and said.count("tn_") == 1


async def test_the_project_comes_from_roots_or_the_environment(home, tmp_path, monkeypatch):
    shop, bank = make_repository(tmp_path / "my shop"), make_repository(tmp_path / "bank")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=shop.as_uri())])

    async def project(**settings):
        async with spawned_agent(home, cwd=tmp_path, **settings) as agent:
            reply = await agent.reply("remember_context", text="Use helm")
            return reply.structured_content["project"], "no project" in reply.content[0].text

    monkeypatch.setenv("CURSOR_PROJECT_DIR", "${workspaceFolder}")
    assert await project() == (None, True)
    for mode in ("legacy", "auto"):
        assert await project(list_roots_callback=roots, mode=mode) == ("my shop", False)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(bank))
    assert await project() == ("bank", False)


async def test_the_files_being_changed_lift_their_notes(tn, tmp_path):
    shop = make_repository(tmp_path / "shop", {"a.py": "", "b.py": ""})
    ids = [
        (await tn.remember(f"Retry in {n}", files=[f"{n}.py"], cwd=shop)).unwrap().id for n in "ab"
    ]
    async with embedded_agent(tn, cwd=shop) as agent:
        for changed, note_id in zip(({"a.py": "1"}, {"a.py": "", "b.py": "1"}), ids, strict=True):
            write(shop, changed)
            assert (await agent.call("recall_context", query="retry"))["results"][0][
                "id"
            ] == note_id


async def test_others_words_are_marked_wherever_they_are_read(tn, tmp_path):
    write(tmp_path, {"a.md": "Okapis run the build."})
    await tn.import_(tmp_path / "a.md")
    [note] = (await tn.list()).unwrap().memories
    async with embedded_agent(tn, "core", "lemma", replies="text") as agent:
        assert "imported" in await agent.text("recall_context", query="okapis")
        assert "imported" in await agent.text("read_context", uri=note.id)
        assert "imported" in await agent.text("list_context")
        assert "imported" in await agent.text("memory_read", query="okapis")


@pytest.mark.parametrize("nothing", ["", " ", "null", "None", "undefined"])
async def test_a_placeholder_means_absent(tn, nothing):
    names = ("kind", "status", "replaceUri", "topic", "project", "tags", "callerCwd", "title")
    async with embedded_agent(tn) as agent:
        made = await agent.call(
            "remember_context", text="x is undefined", **dict.fromkeys(names, nothing)
        )
        found = await agent.call(
            "recall_context", query="undefined", nodeLimit=nothing, uri=nothing
        )
    note = (await tn.read(made["id"])).unwrap()
    assert (note.topic, note.project, note.tags, note.title) == (None, None, (), "x is undefined")
    assert found["results"][0]["id"] == note.id


async def test_every_array_that_is_given_back_has_items(tn):
    async with embedded_agent(tn, "full", "lemma", "atoms", "live") as agent:
        kinds = [
            it for tool in agent.tools.values() for it in tool.output_schema["properties"].values()
        ]
    arrays = [each for each in kinds if "array" in each["type"]]
    assert arrays and all("items" in each for each in arrays)


def test_half_an_emoji_and_an_endless_line(cli):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "t", "version": "1"}
    call = {"name": "remember_context", "arguments": {"text": "Built \ud83d, 🎉 and \\ud83d"}}
    requests = (
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/call", "params": call},
    )
    sent = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in requests)
    with cli.spawn("mcp-server", stdin=subprocess.PIPE) as process:
        said = process.communicate(sent.encode() + b"x" * (9 << 20))[0]
    assert b"over the limit of 8 MiB" in said
    assert cli.json("list")["memories"][0]["excerpt"] == "Built \ufffd, 🎉 and \\ud83d"


@pytest.mark.parametrize("topic", ["My Plan", "my_plan", "MY-PLAN", "myPlan"])
def test_a_topic_in_another_spelling_is_reported(sync, topic):
    first = sync.remember("Ship the importer first", topic="my-plan")
    [warning] = sync.remember("Hire two testers", topic=topic).warnings
    assert first.id in warning
    assert sync.remember("Learn it", topic="my-plan#").warnings == ()
