import json

import pytest
from mcp.shared.exceptions import MCPError

from tests.support.git import make_repository
from tests.support.mcp import embedded_agent, spawned_agent

SECRET = "ghp_" + "a1B2c3" * 6
NAMES = {
    *(f"memory_{x}" for x in ("read", "add", "update", "forget", "feedback", "merge", "relate")),
    *(f"memory_{x}" for x in ("stats", "audit", "library")),
    *(f"guide_{x}" for x in ("get", "practice", "create", "distill", "update", "forget", "merge")),
    *(f"session_{x}" for x in ("start", "attempt", "end", "stats")),
    *("suggestion_respond", "conflict_scan", "proactive_analysis", "project_analytics"),
    "semantic_search",
}


@pytest.fixture
def connect(tn, tmp_path):
    (tmp_path / "Shop").mkdir()
    return lambda cwd=tmp_path / "Shop": embedded_agent(tn, "lemma", cwd=cwd)


async def add(agent, fragment, **arguments):
    return (await agent.call("memory_add", fragment=fragment, **arguments))["id"]


def ids(reply, key="fragments"):
    return [each["id"] for each in reply[key]]


async def test_a_real_server_offers_the_26_tools_under_both_names(home, tmp_path):
    async with spawned_agent(home, "--toolset", "lemma", cwd=tmp_path) as agent:
        assert set(agent.tools) == NAMES
        assert len(NAMES) == 26
        assert not any(
            f'"{x}Of"' in json.dumps(t.input_schema)
            for t in agent.tools.values()
            for x in ("any", "one", "all")
        )
        added = await agent.call("lemma_memory_add", fragment="Deploys use helm")
        assert ids(await agent.call("memory_read", query="deploys")) == [added["id"]]


async def test_fragments_are_added_read_changed_and_removed(connect, tn):
    async with connect() as agent:
        old = await add(agent, "Tokens expire after 15 minutes", title="Expiry", type="warning")
        new = await agent.call("memory_add", fragment="Tokens expire after 5 minutes")
        assert [(x["memory_a_id"], x["memory_b_id"]) for x in new["conflicts"]] == [
            (new["id"], old)
        ]
        assert (await agent.call("conflict_scan"))["conflicts"][0]["memory_a_title"] == "Expiry"
        assert (await tn.recall("tokens", project="shop")).unwrap().results[0].id == new["id"]
        assert "Warning: conflict" in await agent.text("memory_read", query="tokens")

        await agent.call("memory_update", id=old, fragment=f"Sign with {SECRET}", confidence=0.5)
        assert (await agent.call("memory_feedback", id=old, useful=False))["confidence"] == 0.48
        (whole,) = (await agent.call("memory_read", id=old, context="auth"))["fragments"]
        assert (whole["title"], whole["type"], whole["confidence"]) == ("Expiry", "warning", 0.495)
        assert SECRET not in whole["fragment"]
        assert "confidence" in await agent.error("memory_update", id=old, confidence=85)
        assert "fragment" in await agent.error("memory_add", fragment=" ")

        await agent.call("memory_forget", id=old, consolidate=True)
        assert ids(await agent.call("memory_read", minConfidence=0.5)) == [new["id"]]
        await agent.call("memory_forget", id=old, invalidate=True, consolidate=True)
        assert old in await agent.error("memory_read", id=old)
        await agent.call("memory_forget", id=old)
        assert (await tn.read(old)).failure().code == "note_not_found"


async def test_projects_are_lemmas(connect):
    async with connect() as agent:
        here = await add(agent, "alpha")
        shared = [await add(agent, "beta", project=None), await add(agent, "pi", project="global")]
        blog = await add(agent, "gamma", project="/code/Blog")
        assert set(ids(await agent.call("memory_read"))) == {here, *shared}
        assert set(ids(await agent.call("memory_read", project="BLOG"))) == {blog, *shared}
        assert set(ids(await agent.call("memory_read", project="global"))) == {*shared}
        page = await agent.call("memory_read", all=True, limit=3)
        assert (page["count"], page["has_more"], page["next_offset"]) == (3, True, 3)
        assert (await agent.call("memory_read", beforeDate="2026-01-01", limit=999))["count"] == 3
        assert (await agent.call("memory_read", afterDate="2026-01-02"))["count"] == 0
        stats = json.loads(await agent.text("memory_stats", response_format="json"))
        assert stats["by_project"] == {"shop": 1, "blog": 1, "global": 2}
        assert (await agent.call("project_analytics"))["count"] == 2
        one = await agent.call("project_analytics", project="shop")
        assert (ids(one, "recent_insights"), 0 < one["health_score"] <= 1) == ([here], True)


async def test_evidence_becomes_a_citation_in_the_repositorys_project(connect, tn, tmp_path):
    root = make_repository(tmp_path / "MyApp", {"cart.py": "x = 1\n\ndef total():\n    return 2\n"})
    async with connect(root) as agent:
        evidence = {"file": "cart.py", "snippet": "def total():\n  return 2"}
        cited = await agent.call("memory_add", fragment="Totals are two", evidence=evidence)
        assert cited["cites"] == ["cart.py:3-4"]
        lost = {"file": "../gone.py", "snippet": "x"}
        assert "not be checked" in await agent.text("memory_add", fragment="Other", evidence=lost)
        assert (await agent.call("memory_read", project="myapp"))["count"] == 2
    (root / "cart.py").write_text("x = 1\n\ndef total():\n    return 3\n")
    assert (await tn.recall("totals", cwd=root)).unwrap().results[0].evidence_state == "stale"


async def test_links_merges_and_searches(connect):
    async with connect() as agent:
        a, b, c = [await add(agent, text) for text in ("retry uploads", "beta", "gamma")]
        link = {"sourceId": a, "targetId": b, "type": "supports"}
        assert (await agent.call("memory_relate", **link))["relation"] == "supports"
        assert "already" in await agent.error("memory_relate", **link)
        await agent.call("memory_relate", sourceId=b, targetId=c, type="related_to", note="why")
        read = await agent.call("memory_read", id=a, expand_graph=True)
        assert [(x["id"], x["depth"]) for x in read["related_graph"]] == [(b, 1), (c, 2)]
        found = await agent.call("semantic_search", query="uploads", topK=99, hybrid=True)
        assert ids(found, "results") == [a]
        merged = await agent.call("memory_merge", ids=[b, c], title="Greek", fragment="letters")
        assert merged["merged_ids"] == [b, c]
        library = await agent.call("memory_library")
        assert (ids(library), library["relations"]["by_type"]["supports"]) == ([merged["id"], a], 2)
        assert (await agent.call("memory_audit"))["healthy"]


async def test_guides(connect):
    async with connect() as agent:
        made = {"category": "web", "description": "Hooks first."}
        assert (await agent.call("guide_create", guide="React", **made))["guide"] == "react"
        assert "guide_merge" in await agent.text("guide_create", guide="reactjs", **made)
        use = {"category": "web", "contexts": "forms", "learnings": '["Keys matter"]'}
        used = await agent.call("guide_practice", guide="react", outcome="success", **use)
        assert used["usage_count"] == 1
        note = await add(agent, "Effects run twice in development")
        assert (await agent.call("guide_distill", memory_id=note, guide="react"))[
            "memory_id"
        ] == note
        await agent.call("guide_update", guide="reactjs", add_pitfalls=["Stale closures"])
        merged = await agent.call("guide_merge", guides=["react", "reactjs"], guide="ui", **made)
        assert merged["merged"] == ["react", "reactjs"]
        guide = (await agent.call("guide_get", guide="ui"))["guide"]
        assert (guide["known_pitfalls"], guide["source_memories"]) == (["Stale closures"], [note])
        assert (await agent.call("guide_get", task="a login form"))["guides"][0]["guide"] == "ui"
        assert (
            "Keys matter"
            in (await agent.client.read_resource("lemma://guides/ui")).contents[0].text
        )
        await agent.call("guide_forget", guide="ui")
        assert (await agent.call("guide_get"))["count"] == 0


async def test_sessions_of_two_agents(connect, clock):
    async with connect() as agent, connect() as other:
        assert "Start one" in await agent.error("session_attempt", approach="x", outcome="rejected")
        session = (await agent.call("session_start", task_type="debugging"))["session_id"]
        await other.call("session_start", task_type="debugging", technologies=["kafka"])
        await other.call("session_end", outcome="failure")
        attempt = await agent.call("session_attempt", approach="Restart it", outcome="rejected")
        assert attempt == {"recorded": True, "attempt_id": f"{session}#1"}
        note = await add(agent, "Rebalances hide lag", type="lesson")
        assert (await agent.call("session_end", outcome="success"))["outcome_recorded"]
        assert "Restart it" in await other.text("session_start", task_type="debugging")

        active = (await agent.call("session_stats"))["active_session"]
        assert (active["tool_calls"], active["memories_created"]) == (5, [note])
        clock.advance(121)
        stats = await agent.call("session_stats", count=5)
        assert (stats["active_session"], len(stats["recent_sessions"])) == (None, 2)

        (advice,) = (await agent.call("proactive_analysis"))["suggestions"]
        assert advice["type"] == "distill"
        assert (await agent.call("suggestion_respond", id=advice["id"], action="dismiss"))[
            "resolved"
        ]
        assert (await agent.call("proactive_analysis"))["count"] == 0


async def test_memory_is_injected_once_and_starters_stay_out_of_the_store(connect, tn, tmp_path):
    await tn.remember("Deploys use helm", project="shop")
    async with connect() as agent:
        assert "Deploys use helm" in agent.tools["memory_read"].description
        assert "Deploys use helm" in agent.client.instructions
        note = await add(agent, "Cats purr")
        assert (await agent.client.list_tools(cache_mode="bypass")).tools == [*agent.tools.values()]
        for uri in ("lemma://system-prompt", f"lemma://memory/{note}"):
            assert "Cats purr" in (await agent.client.read_resource(uri)).contents[0].text
        with pytest.raises(MCPError):
            await agent.client.read_resource("lemma://memory/none")
        assert "session_attempt" in await agent.text("memory_read", id="seed_dead_ends")
    assert (await tn.list()).unwrap().total == 2
    assert list((tmp_path / "Shop").iterdir()) == []


async def test_a_long_fragment_is_read_in_pieces(connect):
    async with connect() as agent:
        note = await add(agent, "word " * 10_000)
        assert "offset=20000" in await agent.text("memory_read", id=note)
        (rest,) = (await agent.call("memory_read", id=note, offset=40_000))["fragments"]
        assert (len(rest["fragment"]), rest["cut_at"]) == (10_000, None)


async def test_traffic_is_logged_only_when_asked_and_is_redacted_and_forgotten(connect, tn, home):
    async with connect() as agent:
        await agent.call("memory_stats")
        assert (await tn.knowledge_traffic()).unwrap().total == 0
        await tn.knowledge_settings(traffic_log=True)
        note = await add(agent, f"zebra {SECRET}")
        await agent.call("memory_read", query="zebra")
        await agent.error("guide_get", guide=SECRET)
        calls = (await tn.knowledge_traffic()).unwrap().calls
        assert [(x.tool, x.failed) for x in calls] == [
            ("guide_get", True),
            ("memory_read", False),
            ("memory_add", False),
        ]
        assert SECRET not in str(calls)
        await agent.call("memory_forget", id=note)
    assert not any(b"zebra" in path.read_bytes() for path in home.glob("threadnote.db*"))
