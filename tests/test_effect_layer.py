"""The public effect layer, its types, and the fakes that stand in for it."""

import asyncio
import sys
from pathlib import Path

import mypy.api
import pytest
import trio

import threadnote
from threadnote import Failure, Success, ThreadnoteError
from threadnote.effects import Services, fallible, retry, spaced
from threadnote.problems import CommandNotFound, LockTimedOut
from threadnote.testing import FakeTime, Sandbox


@fallible
async def echo(ok, env, word, program=sys.executable):
    return ok(await env.command.run(program, "-c", f"print({word!r})")).stdout.strip()


async def test_services_need_no_home(user_home):
    assert await echo(Services(), "hi") == Success("hi")
    assert list(user_home.iterdir()) == []


async def test_run_answers_as_the_trio_client_does(tn):
    assert await tn.run(echo, "hi") == Success("hi")
    assert await tn.run(echo, "hi", program="no-such") == Failure(CommandNotFound("no-such"))


def test_run_answers_as_the_other_clients_do(sync, home):
    async def from_asyncio():
        async with threadnote.open_asyncio(home) as tn:
            return await tn.run(echo, "hi")

    assert sync.run(echo, "hi") == asyncio.run(from_asyncio()) == "hi"
    with pytest.raises(ThreadnoteError, match="no-such"):
        sync.run(echo, "hi", program="no-such")


async def test_a_failure_in_a_nursery_cancels_its_other_tasks():
    @fallible
    async def both(ok):
        async def failing():
            ok(Failure("no"))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.sleep_forever)
            nursery.start_soon(failing)

    assert await both() == Failure("no")


async def test_ok_hides_neither_a_bug_nor_a_cancellation():
    @fallible
    async def buggy(ok):
        async def raising():
            try:
                await trio.sleep_forever()
            finally:
                raise KeyError

        async with trio.open_nursery() as nursery:
            nursery.start_soon(raising)
            ok(Failure("no"))

    with pytest.RaisesGroup(KeyError):
        await buggy()
    with trio.CancelScope() as scope:
        scope.cancel()
        await fallible(asleep)()
    assert scope.cancelled_caught


async def asleep(ok):
    await trio.sleep_forever()


def test_an_inner_function_does_not_catch_an_outer_ok():
    @fallible
    def outer(ok):
        fallible(lambda _: ok(Failure("outer")))()
        return "went on"

    assert outer() == Failure("outer")


async def test_a_lock_times_out_on_the_sandboxs_clock():
    sandbox, path, waited = Sandbox(), Path("/a.lock"), []

    async def hold():
        await sandbox.time.sleep(3600)
        return Success(None)

    async def wait():
        await sandbox.time.sleep(1)
        waited.append(await sandbox.file_lock.holding(path, hold, timeout=5))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(sandbox.file_lock.holding, path, hold)
        nursery.start_soon(wait)
    assert waited == [Failure(LockTimedOut(path, 5))]


async def test_jitter_follows_the_clocks_seed():
    async def refuse():
        return Failure("no")

    async def pauses(time):
        await retry(time, spaced(10, attempts=4, jitter=1), refuse)
        return time.sleeps

    assert await pauses(FakeTime()) == await pauses(FakeTime()) != await pauses(FakeTime(seed=1))


def test_a_fake_that_is_falsy_is_used(home):
    class Falsy(FakeTime):
        def __bool__(self):
            return False

    with threadnote.open_sync(home, time=Falsy()) as tn:
        assert tn.read(tn.remember("Carts last a day").id).created_at == Falsy().now()


TYPED = """
import threadnote
from threadnote.effects import HasCommand, Ok, fallible
from threadnote.problems import NoteNotFound
from threadnote.results import Recalled

with threadnote.open_sync(".") as tn:
    found: Recalled = tn.recall("carts", cwd=".")
    tn.import_("notes.jsonl")
threadnote.open(tme=3)  # refused

@fallible
async def undeclared(ok: Ok[NoteNotFound], env: HasCommand) -> str:
    return ok(await env.command.run("git")).stdout  # refused
"""


def test_what_a_type_checker_takes_and_refuses(tmp_path, monkeypatch):
    (program := tmp_path / "program.py").write_text(TYPED)
    monkeypatch.chdir(Path(__file__).parent.parent)
    report = mypy.api.run([str(program)])[0]
    refused = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert refused == {n for n, line in enumerate(TYPED.split("\n"), 1) if "# refused" in line}
