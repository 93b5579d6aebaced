"""Replay gives every version, timing changes nothing, and storage grows only with the changes."""

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from threadnote import Failure
from threadnote.pure.patch import apply
from threadnote.pure.workflow import steps
from threadnote.testing import FakeTime, strategies
from threadnote.workflow import Graph, Manager, Patch, emit, propose, thaw

values = strategies.json_values() | st.lists(st.binary(max_size=1), max_size=2)
patches = strategies.patches(values) | st.builds(Patch, st.just("set"), st.just("node.a.v"), values)


@given(
    script=st.lists(
        st.tuples(st.lists(patches, max_size=3), st.booleans()), min_size=1, max_size=12
    ),
    pauses=st.sets(st.integers(0, 11), max_size=3),
)
def test_replay_gives_every_version(script, pauses, monkeypatch):
    monkeypatch.setattr(steps, "_FEWEST_BYTES_BETWEEN_CHECKPOINTS", 1)

    async def act(ctx):
        if ctx.version in pauses:
            await ctx.ask("go on?")
        await ctx.services["time"].sleep(1)
        changes, grows = script[ctx.version]
        if grows:
            ctx = propose(ctx, Patch("set", "data.log", [*ctx.data.get("log", []), {"a": 1}]))
        return emit(propose(ctx, *changes), "acted")

    async def check():
        graph = Graph("g").node("a", act).edge("a", "a", when=lambda c: c.version < len(script))
        manager, live = Manager(graph, time=FakeTime()), []
        left = await manager.start(run_id="r", on_step=live.append)
        while left.unwrap().status == "paused":
            left = await manager.resume("r", answer=True, on_step=live.append)
        assert len(live) == len(script)
        model = {"data": {}, "node": {}}
        for seen, (changes, grows) in zip(live, script, strict=True):
            grown = [Patch("append", "data.log", {"a": 1})] * grows
            model = apply(model, grown + changes).unwrap()
            stored = (await manager.snapshot("r", seen.version)).unwrap()
            assert (stored.ctx, stored.step) == (seen.ctx, seen.step)
            assert repr({"data": thaw(stored.ctx.data), "node": thaw(stored.ctx.node)}) == repr(
                model
            )

    trio.run(check)


@given(
    st.lists(
        st.tuples(
            st.lists(patches, max_size=3),
            st.sampled_from(["act", "act", "act", "nest", "ask", "flake", "fail"]),
            st.integers(0, 5),
        ),
        min_size=2,
        max_size=4,
    ),
    st.sampled_from([None, 1, 2]),
)
def test_branch_timing_never_changes_a_result(branches, limit):
    def branch(number, changes, manner, delay):
        attempts = []

        async def act(ctx):
            attempts.append(await ctx.services["time"].sleep(delay))
            await ctx.once(f"effect {number}", tuple)
            assert manner != "fail"
            assert manner != "flake" or len(attempts) > 1
            if manner == "ask":
                await ctx.ask(number)
            return emit(propose(ctx, *changes), "done", number)

        return Graph("in").node("a", act).node("b", act).edge("a", "b") if manner == "nest" else act

    async def result(timing, limit):
        bodies = {
            f"b{number}": branch(number, changes, manner, timing(delay))
            for number, (changes, manner, delay) in enumerate(branches)
        }
        manager = Manager(Graph("g").parallel("p", bodies, limit=limit, retry=2), time=FakeTime())
        outcome = await manager.start(run_id="r")
        left = (await manager.snapshot("r")).unwrap()
        problem = outcome.failure() if isinstance(outcome, Failure) else None
        return problem, left, repr(left.ctx)

    in_turn = trio.run(result, lambda delay: 0, 1)
    assert trio.run(result, lambda delay: delay, limit) == in_turn
    assert trio.run(result, lambda delay: 5 - delay, None) == in_turn


@pytest.mark.parametrize(
    "grow",
    [
        lambda ctx, item: Patch("push-uniq", "data.log", item),
        lambda ctx, item: Patch("set", f"data.by_key.{ctx.version}", item),
        lambda ctx, item: Patch("set", "data.log", [*ctx.data["log"], item]),
        lambda ctx, item: Patch("set", "data", {**ctx.data, "log": [*ctx.data["log"], item]}),
    ],
)
async def test_storage_grows_with_what_is_added_and_all_goes_when_pruned(tn, grow):
    async def add(ctx):
        return grow(ctx, f"{ctx.version:01000}")

    def stored(tx):
        return [raw for raw in tx.records.each_raw() if "workflow." in raw.collection]

    graph = Graph("g").node("a", add).edge("a", "a", when=lambda ctx: ctx.version < 150)
    manager = Manager(graph, tn)
    end = (await manager.start({"log": []}, run_id="r")).unwrap()
    records = (await tn.env.store.read(stored)).unwrap()
    assert sum(raw.collection == "workflow.checkpoint" for raw in records) > 2
    assert sum(len(raw.body) for raw in records) < 4 * 150 * 1000
    assert (await manager.snapshot("r")).unwrap() == end
    tn.env.time.advance(1)
    assert (await tn.workflow_prune(older_than_days=0)).unwrap().run_ids == ("r",)
    assert (await tn.env.store.read(stored)).unwrap() == []
