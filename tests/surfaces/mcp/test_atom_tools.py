import json

import pytest
import trio

import threadnote
from tests.support.atoms import reasoner
from tests.support.mcp import spawned_agent


@pytest.fixture
async def aot(tn):
    async with reasoner(tn) as agent:
        yield agent


async def solve(aot, **given):
    await aot.fast("P1", **given)
    return await aot.fast("C1", "P1", isVerified=True, confidence=0.9, **given)


async def test_a_plain_reply_has_no_empty_fields(aot):
    assert list(aot.agent.tools) == ["AoT-fast", "AoT-full", "atomcommands"]
    assert await aot.full("P1") == {
        "atomId": "P1",
        "atomType": "premise",
        "isVerified": False,
        "confidence": 0.7,
        "depth": 0,
        "sessionId": "default",
        "atomsCount": 1,
    }


@pytest.mark.parametrize("tool", ["AoT-fast", "AoT-full"])
async def test_unknown_dependencies_are_refused_by_name(aot, tool):
    await aot.fast("P1")
    assert "no atom P7, P8" in await aot.refused("R1", "P1", "P7", "P8", tool=tool)
    assert list(await aot.nodes()) == ["P1"]


async def test_the_depth_limit_does_not_close_a_session_without_an_answer(aot):
    for step in (["P1"], ["R1", "P1"], ["H1", "R1"]):
        assert "terminationStatus" not in await aot.fast(*step)
    deep = await aot.fast("V1", "H1", isVerified=True)
    assert deep["terminationStatus"]["reason"] == "Maximum depth reached"
    assert (await aot.fast("P2"))["sessionId"] == "default"
    answer = await aot.fast("C1", "V1", isVerified=True)
    assert answer["bestConclusion"]["atomId"] == "C1"
    assert (await aot.fast("P1"))["sessionId"] == "default-2"


async def test_a_verified_conclusion_terminates_and_shows_its_weakest_ground(aot):
    await aot.fast("P1", confidence=0.4)
    await aot.fast("R1", "P1")
    reply = await aot.fast("C1", "R1", isVerified=True, confidence=0.9)
    assert reply["terminationStatus"]["reason"] == "Strong conclusion found"
    assert "viz" not in reply
    assert (await aot.command("best_conclusion"))["conclusion"] == {
        "atomId": "C1",
        "content": "Step C1",
        "confidence": 0.9,
        "supportedConfidence": 0.4,
        "state": "claimed",
    }


@pytest.mark.parametrize("verified_first", [True, False])
async def test_contraction_follows_whichever_comes_last(aot, verified_first):
    await aot.full("H1", confidence=0.5)
    name = (await aot.command("decompose", atomId="H1"))["decompositionId"]
    part = await aot.full("H2", confidence=0.8)
    assert (part["depth"], part["currentDecomposition"]) == (1, name)
    await aot.full("H3", confidence=1, isVerified=True)
    if verified_first:
        await aot.full("V1", "H2", isVerified=True, confidence=0.9)
    last = await aot.command("complete_decomposition", decompositionId=name)
    if not verified_first:
        assert last["unverifiedAtoms"] == ["H2"]
        last = await aot.full("V1", "H2", isVerified=True)
    assert last["suggestedConclusion"]["atomId"] == "C1"
    parent = (await aot.nodes())["H1"]
    assert (parent["isVerified"], parent["confidence"]) == (True, 0.9)


async def test_a_suggested_conclusion_takes_a_free_id_and_follows_its_hypothesis(aot):
    await aot.fast("C2", content="Mine")
    await aot.fast("C1", content="Mine too")
    reply = await aot.fast("H1", confidence=0.8)
    assert reply["suggestedConclusion"] == {"atomId": "C3", "confidence": 0.72}
    await aot.fast("H1", confidence=0.9, content="Reworded")
    nodes = await aot.nodes()
    contents = [nodes[each]["content"] for each in nodes if each[0] == "C"]
    assert contents == ["Mine", "Mine too", "Reworded"]
    assert "isVerified" not in nodes["C3"]


async def test_reusing_an_id_is_reported_and_cannot_make_a_cycle(aot):
    await aot.full("P1")
    await aot.full("C1", "P1")
    assert "replaced" not in await aot.full("P1")
    edited = await aot.full("P1", content="Other")
    assert (edited["replaced"], edited["dependentAtoms"]) == (True, ["C1"])
    assert "P1 -> C1 -> P1" in await aot.refused("P1", "C1")
    assert "R1 -> R1" in await aot.refused("R1", "R1")
    await aot.full("V1", "C1", isVerified=True)
    assert (await aot.full("V2", "C1", isVerified=True))["verifiedConclusions"] == ["C1"]


async def test_loose_arguments_are_repaired_and_bad_ones_named(aot):
    await aot.fast("P1")
    reply = await aot.fast("R1", confidence="0.9", dependencies='["P1"]')
    assert (reply["confidence"], reply["depth"]) == (0.9, 1)
    bad = {"confidence": 85, "content": " ", "atomId": "a\nb", "atomType": "x", "refutes": True}
    for name, value in {**bad, "sessionId": "s" * 101, "depth": -1, "cites": ["tn_00"]}.items():
        assert (await aot.refused("R2", **{name: value})).startswith(name)
    assert "atomId" in await aot.command_error("decompose")
    assert "no atom H9" in await aot.command_error("decompose", atomId="H9")
    assert "none is open" in await aot.command_error("complete_decomposition", decompositionId="d")
    assert "maxDepth" in await aot.command_error("set_max_depth", maxDepth=0)
    assert len(await aot.nodes()) == 2


async def test_every_command_heeds_its_session_id(aot):
    await aot.fast("P9")
    await solve(aot, sessionId="other")
    there = {"sessionId": "other"}
    assert list(await aot.nodes(**there)) == ["P1", "C1"]
    assert (await aot.command("termination_status", **there))["shouldTerminate"]
    assert (await aot.command("best_conclusion", **there))["conclusion"]["atomId"] == "C1"
    assert (await aot.command("decompose", atomId="C1", **there))["sessionId"] == "other"
    here = await aot.command("best_conclusion")
    assert (here["sessionId"], here["conclusion"]) == ("default", None)


async def test_the_depth_limit_is_for_both_tools(aot):
    await aot.command("set_max_depth", maxDepth=1)
    await aot.fast("P1")
    assert "terminationStatus" in await aot.fast("R1", "P1")
    assert "terminationStatus" in await aot.full("R2", "P1")


async def test_only_siblings_that_contradict_are_conflicts(aot):
    await aot.full("P1")
    await aot.full("H1", "P1", content="The cache is shared between workers")
    compatible = await aot.full("H2", "P1", content="Retries make the queue grow")
    denial = await aot.full("H3", "P1", content="The cache is not shared between workers")
    assert ("conflictingAtoms" in compatible, denial["conflictingAtoms"]) == (False, ["H1"])


async def test_refutation_takes_the_conclusion_with_it(aot):
    await aot.full("H1")
    await aot.full("C1", "H1", isVerified=True, confidence=0.95)
    assert (await aot.full("V1", "H1", refutes=True))["refutedAtoms"] == ["H1", "C1"]
    assert (await aot.command("best_conclusion"))["conclusion"] is None
    assert "C1 is refuted" in await aot.command_error("save_conclusion", atomId="C1")


async def test_sessions(aot):
    await solve(aot)
    assert (await aot.fast("R1", "P1"))["sessionId"] == "default"
    assert (await aot.fast("P1"))["sessionId"] == "default-2"
    assert (await aot.command("new_session"))["activeSessionId"] == "default-3"
    assert "already exists" in await aot.command_error("new_session", sessionId="default")
    for command in ("switch_session", "reset_session", "export"):
        assert "no reasoning session 'x'" in await aot.command_error(command, sessionId="x")
    listed = (await aot.command("list_sessions"))["sessions"]
    assert {each["id"]: (each["status"], each["atomCount"]) for each in listed} == {
        "default": ("completed", 3),
        "default-2": ("active", 1),
        "default-3": ("active", 0),
    }
    await aot.command("switch_session", sessionId="default")
    await aot.command("reset_session")
    fresh = await aot.fast("P5")
    assert (fresh["sessionId"], fresh["atomsCount"]) == ("default", 1)


async def test_two_agents_have_their_own_sessions_which_survive_a_restart(home):
    async with threadnote.open(home) as tn, reasoner(tn) as one, reasoner(tn) as other:
        await one.fast("P1")
        await other.fast("P2")
        assert (list(await one.nodes()), list(await other.nodes())) == (["P1"], ["P2"])
    async with threadnote.open(home) as tn, reasoner(tn) as later:
        await later.command("switch_session", sessionId="default-2")
        assert (await later.fast("R1", "P2"))["atomsCount"] == 2


async def test_calls_sent_together_share_one_session(aot):
    async with trio.open_nursery() as nursery:
        for number in range(20):
            nursery.start_soon(aot.fast, f"P{number}")
    assert len(await aot.nodes()) == 20


async def test_export_has_the_original_shape_and_is_paged(aot):
    await solve(aot)
    graph = (await aot.command("export"))["graph"]
    assert graph["title"] == "AoT Plan Visualization"
    assert graph["links"] == [{"source": "P1", "target": "C1"}]
    for number in range(6):
        await aot.fast(f"R{number}", "P1", content="word " * 2000)
    first = await aot.command("export")
    assert len(json.dumps(first)) < 45_000
    rest = await aot.nodes(offset=first["nextOffset"])
    assert len(first["graph"]["nodes"]) + len(rest) == first["total"] == 8


async def test_a_first_atom_brings_back_what_was_found_before(aot):
    await aot.fast("P1", content="Invoice totals are one cent off")
    await aot.fast("H1", "P1", content="Exchange rates lose precision")
    await aot.fast("V1", "H1", refutes=True, content="Euro orders are affected too")
    await aot.fast("C1", "P1", content="VAT is rounded twice", isVerified=True, confidence=0.9)
    related = (await aot.fast("P1", content="The totals of some invoices are wrong"))["related"]
    assert [(each["sessionId"], each["content"], each["state"]) for each in related] == [
        ("default", "VAT is rounded twice", "claimed"),
        ("default", "Exchange rates lose precision", "refuted"),
    ]
    assert "related" not in await aot.fast("P2", content="Invoice totals again")
    assert "related" not in await aot.fast("P1", content="Login is slow", sessionId="login")


async def test_the_flags_reach_a_real_server(home, tmp_path):
    flags = ["--mode", "fast", "--viz", "never", "--max-depth", "1", "--no-tui-events"]
    async with spawned_agent(home, "--toolset", "atoms", *flags, cwd=tmp_path) as agent:
        assert list(agent.tools) == ["AoT-fast", "atomcommands"]
        atom = {"atomId": "P1", "content": "x", "atomType": "premise", "depth": 1}
        reply = await agent.call("AoT-fast", **atom, viz=True)
    assert "viz" not in reply and reply["terminationStatus"]["shouldTerminate"]
