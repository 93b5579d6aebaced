from tests.support.mcp import embedded_agent

CLOSEOUT = {"task": "Fix VAT", "outcome": "Merged", "project": "shop", "sourceCommit": "9f2c"}


async def test_it_has_the_core_and_the_rest(tn):
    async with embedded_agent(tn, "core") as core, embedded_agent(tn, "full") as full:
        assert set(full.tools) >= {
            *core.tools,
            *("search", "read", "list", "store", "archive_context", "archive", "compact_context"),
            *("recall_feedback", "forget", "add_resource", "grep", "glob", "health"),
        }
        for tool in full.tools.values():
            properties = tool.input_schema["properties"].values()
            assert all("items" in each for each in properties if each["type"] == "array")


async def test_a_note_from_store_to_forget(tn):
    async with embedded_agent(tn, "full") as agent:
        uri = (await agent.call("store", text="Use helm", project="shop", topic="a"))["uri"]
        copy = (await agent.call("store", text="Use helm", project="shop"))["uri"]
        assert (await agent.call("read", uri=uri))["text"] == "Use helm"
        assert len((await agent.call("list", node_limit="1"))["memories"]) == 1
        assert await agent.text("glob", pattern="a.md") == uri
        found = await agent.call("grep", pattern="HELM", case_insensitive=True, node_limit=1)
        assert (len(found["matches"]), found["more"]) == (1, True)
        planned = await agent.call("compact_context", project="shop")
        assert (planned["applied"], planned["archived"][0]["uri"]) == (False, copy)
        await agent.call("archive", uri=copy, kind="durable", project="shop")
        await agent.call("recall_feedback", query="helm", uri=uri, action="wrong")
        assert "marked wrong" in await agent.text("search", query="helm", threshold=0)
        folder = uri.partition("/projects/")[0]
        assert "No note" in await agent.error("forget", uri=folder)
        assert (await agent.call("forget", uri=folder, recursive=True))["forgotten"] == 2


async def test_resources_and_health(tn, tmp_path):
    (tmp_path / "raft.md").write_text("# Raft\nLeaders are elected by majority.\n")
    async with embedded_agent(tn, "full", cwd=tmp_path) as agent:
        assert (await agent.call("add_resource", sourcePath="raft.md", wait=True))["ok"]
        assert "majority" in await agent.text("search", query="how are leaders elected")
        assert (await agent.call("health"))["healthy"]


async def test_approval_needs_the_users_yes(tn):
    async with embedded_agent(tn) as agent:
        made = await agent.call("review_session_context", **CLOSEOUT, decisions="Round per line")
        sent = {
            "reviewId": made["reviewId"],
            "candidateId": made["candidates"][0]["candidateId"],
            "revision": made["revision"],
            "action": "approve",
        }
        tool = "apply_memory_candidates"
        assert "approved" in await agent.error(tool, **sent)
        assert "approved" in await agent.error(tool, **sent, approved="false")
        assert "reviewId" in await agent.error(tool, **{**sent, "reviewId": "x"}, approved=True)
        assert (await tn.list()).unwrap().total == 0
        done = await agent.call(tool, **sent, approved=True, editedText="Round each line")
        assert (await agent.call("read_context", uri=done["memoryUri"]))[
            "text"
        ] == "Round each line"


async def test_review_replies_are_bounded_and_may_be_empty(tn):
    async with embedded_agent(tn) as agent:
        assert "Nothing to propose" in await agent.text("review_session_context", **CLOSEOUT)
        decisions = [f"{n} " + "word " * 390 for n in range(30)]
        text = await agent.text("review_session_context", **CLOSEOUT, decisions=decisions)
        assert len(text) < 6000
        assert "Cut at" in text
