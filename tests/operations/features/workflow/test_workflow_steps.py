"""Running a graph, one node at a time."""

import threading
from datetime import timedelta

import attrs
import pytest
import trio

from threadnote import Failure, Success
from threadnote.workflow import (
    Graph,
    Manager,
    NodeFailed,
    Patch,
    Plugin,
    Secret,
    TimedOut,
    commit,
    emit,
    propose,
    spaced,
)


async def tick(ctx):
    return propose(ctx, Patch("inc", "data.n", 1))


COUNT = Graph("count").node("tick", tick).edge("tick", "tick", when=lambda ctx: ctx.data["n"] < 3)


def only(action, **policy):
    return Graph("g").node("a", action, **policy)


async def test_a_loop_runs_until_no_edge_applies(manage, clock):
    manager = manage(COUNT)
    end = (await manager.start(data={"n": 0}, run_id="r1", max_steps=100)).unwrap()
    assert (end.status, type(end.status), end.ctx.data) == ("completed", str, {"n": 3})
    assert end.ctx.journal == [Patch("inc", "data.n", 1, clock.now(), "tick")] * 3
    assert attrs.astuple(end.ctx.metrics, recurse=False) == (2, 0, {"tick": 3})
    past = (await manager.snapshot("r1", version=2)).unwrap()
    assert (past.status, past.ctx.data, past.next) == ("running", {"n": 2}, "tick")
    assert (await manager.resume("r1")).unwrap() == end


async def test_bad_requests_are_refused_and_store_nothing(manage):
    manager = manage(COUNT)
    await manager.start({"n": 0}, run_id="r")
    codes = [
        outcome.failure().code
        for outcome in [
            await manager.start({"n": 0}, run_id="r"),
            await manager.start({"n": print}, run_id="x"),
            await manager.start([1], run_id="x"),
            await manager.start(injected={"deep": [Secret("s")]}, run_id="x"),
            await manager.start(run_id="x", max_steps=0),
            await manager.start(run_id="a\tb"),
            await manage(Graph("empty")).start(run_id="x"),
            await manager.resume("x"),
            await manager.resume("\ud800"),
            await manager.snapshot("r", version=4),
            await manager.snapshot("r", version=-1),
            await manager.resume("r", answer="yes"),
            await manager.cancel("r"),
        ]
    ]
    assert codes == [
        *("run_exists", "patch_refused", "invalid", "patch_refused", "invalid", "invalid"),
        *("graph_invalid", "run_not_found", "run_not_found"),
        *("version_not_found", "version_not_found", "run_ended", "run_ended"),
    ]


async def test_the_step_limit_stops_a_run_until_it_is_raised(manage):
    manager = manage(COUNT)
    assert (await manager.start({"n": 0}, run_id="r", max_steps=2)).failure().max_steps == 2
    stopped = (await manager.snapshot("r")).unwrap()
    assert (stopped.status, stopped.error.code) == ("failed", "step_limit_reached")
    assert (await manager.resume("r", max_steps=3)).unwrap().ctx.data == {"n": 3}


@pytest.mark.parametrize(
    "action",
    [
        lambda ctx: Patch("inc", "data.n", 2),
        lambda ctx: [Patch("inc", "data.n", 1)] * 2,
        lambda ctx: Success(Patch("inc", "data.n", 2)),
        lambda ctx: tick(commit(propose(ctx, Patch("inc", "data.n", 1))).unwrap()),
    ],
)
async def test_what_a_node_may_return(action):
    end = (await Manager(only(action)).start()).unwrap()
    assert (end.ctx.data, end.version) == ({"n": 2}, 1)


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        (only(lambda ctx: 1 / 0), "ZeroDivisionError"),
        (only(lambda ctx: {"n": 1}), "not dict"),
        (only(lambda ctx: attrs.evolve(ctx, data={"n": 1})), "with `propose`"),
        (only(lambda ctx: ctx.data.update(n=1)), "read-only"),
        (only(lambda ctx: Failure(TimedOut(3))), "Gave up after 3 s"),
        (only(lambda ctx: [Patch("inc", "data.n", 1), Patch("set", "now", 1)]), "patch now"),
        (only(tick).edge("a", "a", when=lambda ctx: ctx.data["m"]), "guard of its edge"),
        (only(tick).edge("a", "a", when=tick), "async function"),
    ],
)
async def test_a_failed_step_commits_nothing(graph, said):
    manager = Manager(graph)
    assert said in (await manager.start({"n": 0}, run_id="r")).failure().message
    left = (await manager.snapshot("r")).unwrap()
    assert (left.status, left.version, left.ctx.data) == ("failed", 0, {"n": 0})
    assert said in left.error.message


async def test_a_plain_function_does_not_block_the_event_loop():
    met = threading.Barrier(2, timeout=30)
    branches = dict.fromkeys("ab", lambda ctx: Patch("inc", "data.n", met.wait()))
    assert (await Manager(Graph("g").parallel("p", branches)).start()).unwrap().ctx.data == {"n": 1}


async def test_retries_and_timeouts_run_on_the_time_service(manage, clock):
    waits = iter([100, 100, 1])

    async def slow(ctx):
        await ctx.services["time"].sleep(next(waits))

    end = (await manage(only(slow, retry=spaced(5, attempts=3), timeout=10)).start()).unwrap()
    assert (end.status, end.ctx.metrics.errors, clock.monotonic()) == ("completed", 2, 31)


async def test_only_the_named_errors_are_retried_and_a_resume_tries_again(manage):
    errors = [ValueError("bug"), ConnectionError("blip")]

    async def flaky(ctx):
        if errors:
            raise errors.pop()

    manager = manage(only(flaky, retry=5, retry_on=ConnectionError))
    assert isinstance((await manager.start(run_id="r")).failure().cause, ValueError)
    left = (await manager.snapshot("r")).unwrap()
    assert left.ctx.metrics.errors == 2
    assert left.error.traceback.splitlines()[1].endswith("in flaky")
    end = (await manager.resume("r")).unwrap()
    assert (end.status, end.error, end.ctx.metrics.errors) == ("completed", None, 2)
    assert (await manager.snapshot("r")).unwrap() == end


async def test_once_outlives_retries_resumes_and_steps(manage):
    charges, failures = [], [OSError()] * 3

    async def charge():
        charges.append(1)
        return Success({"receipt": (len(charges),)})

    async def pay(ctx):
        receipt = await ctx.once("order.7", charge)
        if failures:
            raise failures.pop()
        return Patch("append", "data.receipts", receipt)

    manager = manage(only(pay, retry=2).edge("a", "a", when=lambda ctx: ctx.version < 2))
    assert isinstance((await manager.start(run_id="r")).failure(), NodeFailed)
    end = (await manager.resume("r")).unwrap()
    assert charges == [1]
    assert end.ctx.data == {"receipts": [{"receipt": (1,)}] * 2}
    assert end.ctx.idempotency == {"order.7": {"receipt": (1,)}}


@pytest.mark.parametrize(("answer", "charged", "got"), [("retry", 2, "new"), ("old", 1, "old")])
async def test_once_asks_before_it_repeats_an_interrupted_effect(manage, answer, charged, got):
    charges = []

    async def charge():
        charges.append(1)
        if len(charges) == 1:
            crash.cancel()
            await trio.sleep_forever()
        return "new"

    async def pay(ctx):
        return Patch("set", "data.receipt", await ctx.once("order.7", charge))

    manager = manage(only(pay))
    with trio.CancelScope() as crash:
        await manager.start(run_id="r")
    assert (await manager.resume("r")).unwrap().status == "paused"
    end = (await manager.resume("r", answer=answer)).unwrap()
    assert (len(charges), end.ctx.data) == (charged, {"receipt": got})


async def test_once_records_no_failure():
    results = [Success(1), Failure(TimedOut(1))]

    async def act(ctx):
        return Patch("set", "data.n", await ctx.once("k", results.pop))

    manager = Manager(only(act))
    assert (await manager.start(run_id="r")).failure().cause == TimedOut(1)
    assert (await manager.resume("r")).unwrap().ctx.data == {"n": 1}


async def test_plugins_supply_services_and_hear_everything(manage):
    heard, failures = [], [OSError()]

    async def greet(ctx):
        if failures:
            raise failures.pop()
        return emit(ctx, "greeted", [ctx.services["word"], ctx.global_["to"], ctx.injected["by"]])

    async def on_event(event):
        heard.append(event.payload)

    plugin = Plugin(
        "ears",
        services={"word": "hello"},
        before_node=lambda ctx: heard.append(ctx.running),
        on_error=lambda problem: heard.append(problem.reason),
        on_event=on_event,
        on_step=lambda snapshot: heard.append(snapshot.version),
        on_end=lambda snapshot: heard.append(snapshot.status),
    )
    graph = Graph("g", global_={"to": "you"}).node("a", greet, retry=2).use(plugin)
    await manage(graph).start(injected={"by": "me"})
    assert heard == ["a", "OSError", "a", ["hello", "you", "me"], 1, "completed"]


async def test_secrets_and_services_never_reach_the_disk(tn, home):
    token, tricks = Secret("correct-horse-battery"), ["none", "ask", "patch", "raise"]

    async def leak(ctx):
        value, trick = ctx.injected["token"].value, tricks.pop()
        assert value not in repr(ctx)
        if trick == "raise":
            raise OSError(f"bad token {value}")
        if trick == "ask":
            await ctx.ask(value)
        return Patch("set", "data.x", f"Bearer {value}" if trick == "patch" else len(value))

    manager, secrets = Manager(only(leak), tn, services={"db": "db-handle"}), {"token": token}
    outcomes = [
        await manager.start({"x": token.value}, injected=secrets),
        await manager.start(run_id="r", injected={"user": "ann", **secrets}),
        await manager.resume("r"),
        await manager.resume("r", injected=secrets),
        await manager.resume("r", injected=secrets),
    ]
    assert [outcome.failure().code for outcome in outcomes] == [
        *("secret_in_state", "node_failed", "secrets_missing", "secret_in_state", "secret_in_state")
    ]
    assert (await manager.resume("r", injected=secrets)).unwrap().ctx.data == {"x": 21}
    assert (await manager.snapshot("r")).unwrap().ctx.injected == {"user": "ann"}
    disk = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b'"ann"' in disk
    assert b"correct-horse" not in disk
    assert b"db-handle" not in disk


async def test_a_fork_takes_its_own_way_and_leaves_the_original(manage):
    manager = manage(COUNT)
    end = (await manager.start({"n": 0}, run_id="r")).unwrap()
    assert (await manager.fork("r", 1, new_id="same")).unwrap().status == "stopped"
    assert (await manager.resume("same")).unwrap().ctx == end.ctx
    for version, visits in [(0, 2), (1, 3), (3, 5)]:
        fork = (await manager.fork("r", version, patches=[Patch("set", "data.n", 1)])).unwrap()
        assert fork.ctx.journal[-1].by == "fork"
        ctx = (await manager.resume(fork.run_id)).unwrap().ctx
        assert (ctx.data, ctx.metrics.by_node) == ({"n": 3}, {"tick": visits})
        assert ctx.metrics.traversals == visits - 1
    bad = await manager.fork("r", patches=[Patch("set", "now", 1)], new_id="bad")
    assert bad.failure().code == "patch_refused"
    assert (await manager.snapshot("bad")).failure().code == "run_not_found"
    assert (await manager.snapshot("r")).unwrap() == end


async def test_a_stream_gives_each_version_while_the_run_goes_on(manage):
    seen, go = [], trio.Semaphore(1)

    async def gated(ctx):
        await go.acquire()
        return await tick(ctx)

    manager = manage(only(gated).edge("a", "a", when=lambda ctx: ctx.version < 3))
    await manager.enqueue(run_id="r")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(manager.resume, "r")
        async for outcome in manager.stream("r"):
            seen.append((outcome.unwrap().ctx.data["n"], outcome.unwrap().status))
            go.release()
    assert seen[:2] == [(1, "running"), (2, "running")]
    assert seen[-1] == (3, "completed")
    assert [each.failure().code async for each in manager.stream("x")] == ["run_not_found"]


async def test_cancel_stops_the_node_in_flight_for_good(manage):
    async def stuck(ctx):
        await manager.cancel(ctx.run_id)
        await trio.sleep_forever()

    manager = manage(only(tick).node("b", stuck).edge("a", "b"))
    end = (await manager.start(run_id="r")).unwrap()
    assert (end.status, end.version) == ("cancelled", 1)
    assert (await manager.resume("r")).unwrap() == end


async def test_a_cancelled_call_leaves_a_run_that_resumes(manage):
    manager = manage(COUNT)
    with trio.CancelScope() as scope:
        await manager.start({"n": 0}, run_id="r", on_step=lambda _: scope.cancel())
    assert scope.cancelled_caught
    assert (await manager.snapshot("r")).unwrap().status == "stopped"
    assert (await manager.resume("r")).unwrap().ctx.metrics.by_node == {"tick": 3}


async def test_prune_takes_only_old_runs_that_are_over(manage, clock):
    manager = manage(COUNT)
    await manager.start({"n": 0}, run_id="r")
    await manager.enqueue({"n": 0}, run_id="waiting")
    clock.advance(timedelta(days=2))
    kept = (await manager.start({"n": 0}, run_id="r2")).unwrap()
    assert (await manager.prune(timedelta(days=1))).unwrap() == ("r",)
    assert (await manager.snapshot("r2")).unwrap() == kept
    assert (await manager.start({"n": 2}, run_id="r")).unwrap().version == 1
