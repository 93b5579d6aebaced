"""Parallel branches, maps, subgraphs, and the questions that they ask."""

from collections import Counter

import pytest
import trio

from threadnote.workflow import BranchConflict, Graph, Manager, Patch


def giving(*patches):
    async def action(ctx):
        return patches

    return action


async def merged(first, second, data=None):
    graph = Graph("g").parallel("p", {"a": giving(*first), "b": giving(*second)})
    return await Manager(graph).start(data)


@pytest.mark.parametrize(
    ("first", "second", "x"),
    [
        ([Patch("inc", "data.x", 1)], [Patch("inc", "data.x", 2)], 3),
        (
            [Patch("push-uniq", "data.x", 1)],
            [Patch("push-uniq", "data.x", n) for n in (2, 1)],
            [1, 2],
        ),
        ([Patch("append", "data.x", 1)], [Patch("append", "data.x", 1)], [1, 1]),
        ([Patch("set", "data.x", [1])], [Patch("set", "data.x", [1])], [1]),
        ([Patch("set", "data.x.a", 1)], [Patch("set", "data.x.b", 2)], {"a": 1, "b": 2}),
        ([Patch("set", "data.x", 1), Patch("inc", "data.x", 1)], [Patch("set", "data.x", 2)], 2),
    ],
)
async def test_patches_that_combine(first, second, x):
    assert (await merged(first, second)).unwrap().ctx.data == {"x": x}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Patch("set", "data.x", 1), Patch("set", "data.x", 2)),
        (Patch("set", "data.x", 1), Patch("set", "data.x", True)),
        (Patch("set", "data.x", 1), Patch("inc", "data.x", 1)),
        (Patch("set", "data.x", 1), Patch("del", "data.x")),
        (Patch("set", "data.x", {}), Patch("set", "data.x.y", 1)),
        (Patch("inc", "data.x", 1), Patch("append", "data.x", 1)),
        (Patch("inc", "data.x", 1), Patch("set", "data.x.y", 1)),
    ],
)
async def test_patches_that_conflict_in_either_order(one, other):
    for first, second in [(one, other), (other, one)]:
        conflict = (await merged([first], [second])).failure()
        assert conflict == BranchConflict(second.path, ("a", "b"))


async def test_after_a_conflict_corrected_branches_run_again_but_not_their_effects(tn):
    effects = []

    async def first(ctx):
        await ctx.once("mail", lambda: effects.append("mail"))
        return Patch("set", "data.x", 1)

    def graph(path):
        return Graph("g").parallel("p", {"a": first, "b": giving(Patch("set", path, 2))})

    assert (await Manager(graph("data.x"), tn).start(run_id="r")).failure().path == "data.x"
    end = (await Manager(graph("data.y"), tn).resume("r")).unwrap()
    assert (end.ctx.data, effects) == ({"x": 1, "y": 2}, ["mail"])


async def test_a_map_keeps_order_and_its_limit_and_repeats_only_what_failed(manage, clock):
    calls, running, most = Counter(), set(), []

    async def square(ctx, item):
        calls[item] += 1
        running.add(item)
        most.append(len(running))
        await clock.sleep(10 - item)
        running.remove(item)
        assert (item, calls[item]) != (2, 1)
        return Patch("append", "data.squares", item * item)

    manager = manage(Graph("g").map("all", square, over="data.items", limit=3))
    assert (
        await manager.start({"items": [1, 2, 3, 4, 5]}, run_id="r")
    ).failure().node == "all/each"
    end = (await manager.resume("r")).unwrap()
    assert end.ctx.data["squares"] == [1, 4, 9, 16, 25]
    assert (calls, max(most)) == ({1: 1, 2: 2, 3: 1, 4: 1, 5: 1}, 3)
    assert end.ctx.metrics.by_node == {"all": 1, "all/each": 5}
    assert (await manager.start({"items": []})).unwrap().status == "completed"
    assert "found nothing at data.items" in (await manager.start()).failure().message


async def test_subgraphs_loop_side_by_side_on_shared_keys(manage):
    async def work(ctx):
        return [Patch("inc", f"node.{ctx.item}.rounds", 1), Patch("inc", "data.total", 1)]

    inner = Graph("inner").node("work", work)
    inner = inner.edge(
        "work", "work", when=lambda ctx: ctx.node[ctx.item]["rounds"] < len(ctx.item)
    )
    manager = manage(Graph("g").map("all", inner, over=lambda ctx: ["x", "yyy"]))
    end = (await manager.start(run_id="r")).unwrap()
    assert (end.version, end.ctx.data, end.ctx.metrics.traversals) == (1, {"total": 4}, 2)
    assert end.ctx.journal[0].by == "all/each/work"
    assert (await manager.snapshot("r")).unwrap().ctx == end.ctx


async def test_a_subgraph_has_the_step_limit_too():
    endless = Graph("inner").node("a", giving()).edge("a", "a")
    limit = (await Manager(Graph("g").node("sub", endless)).start(max_steps=5)).failure()
    assert (limit.code, limit.node) == ("step_limit_reached", "sub/a")


async def test_branches_share_one_effect_of_a_key(manage):
    effects = []

    async def effect():
        await trio.lowlevel.checkpoint()
        effects.append(1)

    async def branch(ctx, item):
        await ctx.once("login", effect)

    await manage(Graph("g").map("all", branch, over=lambda ctx: range(5))).start()
    assert effects == [1]


async def test_a_node_asks_twice_and_again_on_its_next_visit(manage):
    async def interview(ctx):
        try:
            pair = [await ctx.ask("name?"), await ctx.ask({"age": ("years",)})]
        except Exception:
            pair = "swallowed"
        return Patch("append", "data.people", pair)

    graph = Graph("g").node("a", interview).edge("a", "a", when=lambda ctx: ctx.version < 2)
    manager, asked = manage(graph), []
    left = (await manager.start(run_id="r")).unwrap()
    for answer in ["Ann", None, "Bo", 7]:
        assert left.status == "paused"
        assert (
            left == (await manager.snapshot("r")).unwrap() == (await manager.resume("r")).unwrap()
        )
        asked += [(each.id, each.question) for each in left.questions]
        left = (await manager.resume("r", answer=answer)).unwrap()
    assert left.ctx.data == {"people": [["Ann", None], ["Bo", 7]]}
    age = {"age": ("years",)}
    assert asked == [("1:a", "name?"), ("1:a#2", age), ("2:a", "name?"), ("2:a#2", age)]


async def test_parallel_questions_are_answered_one_by_one_and_never_again(manage):
    calls = Counter()

    async def approve(ctx, item):
        calls[item] += 1
        async with trio.open_nursery():
            return Patch("set", f"data.{item}", await ctx.ask(item))

    inner = Graph("inner").node("first", lambda ctx: calls.update(["first"]))
    inner = inner.map("all", approve, over=lambda ctx: ["x", "y"]).edge("first", "all")
    manager = manage(Graph("g").node("sub", inner))
    x, y = (await manager.start(run_id="r")).unwrap().questions
    assert (await manager.resume("r", answer="which?")).failure().open == (x.id, y.id)
    assert (await manager.resume("r", answers={y.id: print})).failure().code == "patch_refused"
    assert (await manager.resume("r", answers={y.id: "no"})).unwrap().questions == (x,)
    assert (await manager.resume("r", answers={y.id: "yes"})).failure().open == (x.id,)
    assert (await manager.resume("r", answer="yes")).unwrap().ctx.data == {"x": "yes", "y": "no"}
    assert calls == {"first": 1, "x": 2, "y": 2}
