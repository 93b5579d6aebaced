"""Under `open_asyncio`, the user's code runs on the caller's loop."""

import asyncio
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial

import pytest

import threadnote
from threadnote import Failure, Success, ThreadnoteError
from threadnote.effects import LiveTime, Service, fallible, gather, race, retry, spaced, within
from threadnote.problems import NodeFailed, TimedOut
from threadnote.testing import FakeHttp
from threadnote.workflow import Graph, Manager, Patch

TRACE = ContextVar("trace")


def on_asyncio(test):
    """Run `test(tn)` with an asyncio client on the test's home."""

    def run(home, tmp_path):
        async def main():
            async with threadnote.open_asyncio(home) as tn:
                await test(tn, tmp_path)

        asyncio.run(main())

    return run


@on_asyncio
async def test_nodes_effects_and_hooks_run_on_the_callers_loop(tn, _):
    loop, heard = asyncio.get_running_loop(), asyncio.Queue()
    TRACE.set("outer")

    async def is_here():
        await asyncio.sleep(0)
        return asyncio.get_running_loop() is loop and TRACE.get() == "outer"

    async def node(ctx, item):
        await ctx.services["time"].sleep(0)
        await ctx.services["tn"].remember(f"Item {item} is done")
        return Patch("set", f"data.{item}", [await is_here(), await ctx.once(item, is_here)])

    manager = Manager(Graph("g").map("each", node, over=lambda ctx: ["a", "b"]), tn)
    done = (await manager.start(run_id="r", on_step=heard.put_nowait)).unwrap()
    assert done.ctx.data == {"a": [True, True], "b": [True, True]}
    assert (heard.qsize(), (await tn.list()).total) == (1, 2)
    assert [each.unwrap().version async for each in manager.stream("r")] == [1]


@on_asyncio
async def test_a_run_pauses_and_resumes_without_repeating_its_effect(tn, _):
    sent = []

    async def send():
        sent.append(await asyncio.sleep(0, "mail"))

    async def node(ctx):
        await ctx.once("mail", send)
        return Patch("set", "data.answer", await ctx.ask("Go on?"))

    graph = Graph("g").node("n", node)
    assert (await Manager(graph, tn).start(run_id="r")).unwrap().status == "paused"
    done = (await Manager(graph, tn).resume("r", answer="yes")).unwrap()
    assert (done.ctx.data, sent) == ({"answer": "yes"}, ["mail"])


@on_asyncio
async def test_a_time_limit_and_a_cancellation_reach_the_node_and_wait_for_it(tn, _):
    began, cleaned = asyncio.Event(), []

    async def forever(ctx):
        try:
            began.set()
            await asyncio.Event().wait()
        finally:
            cleaned.append(await asyncio.sleep(0.01, ctx.run_id))

    failed = await Manager(Graph("g").node("n", forever, timeout=0.2), tn).start(run_id="late")
    assert isinstance(failed.failure(), NodeFailed)
    assert (failed.failure().cause, cleaned) == (TimedOut(0.2), ["late"])

    began.clear()
    manager = Manager(Graph("g").node("n", forever), tn)
    task = asyncio.create_task(manager.start(run_id="cancelled"))
    await began.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert cleaned == ["late", "cancelled"]
    assert (await manager.snapshot("cancelled")).unwrap().status == "stopped"


@on_asyncio
async def test_a_graph_that_is_run_by_name_has_the_loop_and_the_client(tn, folder):
    (folder / "on_the_loop.py").write_text("""
import asyncio
from threadnote.workflow import Graph, Patch

async def node(ctx):
    await asyncio.sleep(0)
    return Patch("set", "data.notes", (await ctx.services["tn"].list()).unwrap().total)

graph = Graph("g").node("n", node)
""")
    assert (await tn.workflow_run("on_the_loop.py:graph", cwd=folder)).data == {"notes": 0}


@on_asyncio
async def test_a_function_uses_asyncio_and_our_services_together(tn, folder):
    @fallible
    async def work(ok, env, word):
        async def echo(text):
            await asyncio.sleep(0)
            return Success(ok(await env.command.run("echo", text)).stdout.strip())

        async def both():
            return await gather([partial(echo, word), partial(echo, "there")])

        return ok(await env.file_lock.holding(folder / "lock", both, timeout=5))

    @fallible
    async def fail(ok, env):
        async def inner():
            ok(await env.command.run("false"))

        await env.file_lock.holding(folder / "lock", inner, timeout=5)

    assert await tn.run(work, "hi") == ("hi", "there")
    with pytest.raises(ThreadnoteError) as raised:
        await tn.run(fail)
    assert raised.value.failure.code == "command_failed"


def test_the_combinators_work_under_plain_asyncio():
    async def give(outcome):
        return await asyncio.sleep(0, outcome)

    async def main():
        never, tries = asyncio.Event().wait, iter([Failure("no"), Success("yes")])
        one, failing = partial(give, Success(1)), partial(give, Failure("no"))
        assert await gather([one, one], limit=1) == Success((1, 1))
        assert await gather([never, failing]) == Failure("no")
        assert await race([never, failing, one]) == Success(1)
        assert await within(LiveTime(), 0.01, never) == Failure(TimedOut(0.01))
        assert await retry(LiveTime(), spaced(0), lambda: give(next(tries))) == Success("yes")
        with pytest.raises(RuntimeError, match="open_asyncio"):
            await Manager(Graph("g").node("n", give)).start()

    asyncio.run(main())


def test_a_programs_own_service_lives_as_long_as_the_client_and_can_be_replaced(home, sandbox):
    events = []

    @asynccontextmanager
    async def open_mailer():
        events.append(asyncio.get_running_loop())
        yield "real"
        events.append("closed")

    mail = Service("mail", open_mailer)

    async def which(env):
        return Success(mail.of(env))

    async def main():
        async with threadnote.open_asyncio(home, provide=[mail]) as tn:
            assert (await tn.run(which), events) == ("real", [asyncio.get_running_loop()])
            graph = Graph("g").node("n", lambda ctx: Patch("set", "data.m", ctx.services["mail"]))
            assert (await Manager(graph, tn).start()).unwrap().ctx.data == {"m": "real"}

    asyncio.run(main())
    assert events[1:] == ["closed"]
    with sandbox.open_sync(provide=[mail, mail.replaced_by("fake")]) as tn:
        assert (tn.run(which), len(events)) == ("fake", 2)
    with sandbox.open_sync() as tn, pytest.raises(LookupError, match="provide"):
        tn.run(which)


@on_asyncio
async def test_a_plain_result_where_an_outcome_is_due_says_so(tn, _):
    for combine in (gather, race):
        with pytest.raises(ExceptionGroup) as raised:
            await combine([tn.list])
        assert raised.group_contains(TypeError, match="not Success or Failure")
    with pytest.raises(TypeError, match="not Success or Failure"):
        await retry(LiveTime(), spaced(0), tn.list)
    with pytest.raises(TypeError, match="not Success or Failure"):
        await tn.run(lambda env: tn.list())


def test_any_kind_of_receiver_runs_on_the_callers_loop(home):
    http, loops = FakeHttp(), []
    http.on("https://shop.example/", chunks=[b"a"])

    def plain(_):
        loops.append(asyncio.get_running_loop())

    class Receiver:
        async def __call__(self, piece):
            plain(piece)

    async def main():
        async with threadnote.open_asyncio(home, http=http) as tn:
            for each in (plain, Receiver()):
                await tn.run(lambda env, it: env.http.stream("https://shop.example/", it), each)
        assert loops == [asyncio.get_running_loop()] * 2

    asyncio.run(main())
