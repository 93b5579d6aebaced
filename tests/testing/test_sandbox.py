import asyncio
import inspect
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
import trio

from threadnote import Failure, Success, ThreadnoteError
from threadnote.effects.files import DiskFull, Files
from threadnote.effects.time import TimedOut, within
from threadnote.testing import Interrupted, Sandbox, cancelled_at
from threadnote.testing.contracts import FilesContract
from threadnote.testing.faults import _FaultProxy
from threadnote.workflow import Graph, Manager


@pytest.fixture
async def tn(sandbox):
    async with sandbox.open() as client:
        yield client


def test_it_repeats_exactly_whatever_the_environment_and_touches_no_file(user_home, monkeypatch):
    def session():
        with Sandbox().open_sync() as tn:
            return tn.remember("Deploys use helm"), tn.recall("helm"), tn.export("/notes.jsonl")

    first = session()
    for name in ("USER", "STORE", "HOME", "AGENT_ID", "EFFECT_AI"):
        monkeypatch.setenv(f"THREADNOTE_{name}", "other")
    assert session() == first
    assert not any([*user_home.iterdir(), *map(Path.exists, [Path("/sandbox"), first[2].path])])


def test_its_clients_share_their_notes_and_leave_them_behind(sandbox):
    async def from_asyncio():
        async with sandbox.open_asyncio() as tn:
            await tn.remember("two")

    with sandbox.open_sync() as tn:
        tn.remember("one")
        asyncio.run(from_asyncio())
        assert tn.list().total == 2
    with sandbox.open_sync() as tn:
        assert tn.list().total == 2


@pytest.mark.parametrize(("after", "stored"), [(False, 2), (True, 4)])
async def test_the_nth_calls_fail_before_or_after_their_work(sandbox, tn, after, stored):
    sandbox.faults.fail("store.write", nth=2, times=2, after=after)
    assert sandbox.faults.pending == ["store.write"]
    outcomes = [await tn.remember(f"note {n}") for n in range(4)]
    assert [type(each) for each in outcomes] == [Success, Failure, Failure, Success]
    assert outcomes[1].failure().code == "store_unavailable"
    assert ((await tn.list()).unwrap().total, sandbox.faults.pending) == (stored, [])


async def test_each_service_fails_in_its_own_way_until_cleared(sandbox, tn):
    sandbox.command.on("git")
    for service in ("command", "http", "files"):
        sandbox.faults.fail(service, times=None)
    assert (await tn.env.command.run("git")).failure().code == "command_not_started"
    assert (await tn.env.http.text("https://example.org/a")).failure().url.endswith("/a")
    assert [type(it) for it in await tn.env.files.stat_many([Path(), Path()])] == [Failure] * 2
    assert (await tn.export("/out.jsonl")).failure().code == "file_failed"
    sandbox.faults.clear()
    assert isinstance(await tn.env.command.run("git"), Success)


@pytest.mark.parametrize("method", ["status", "text", "json"])
async def test_every_request_counts_as_one_send(sandbox, tn, method):
    sandbox.http.on(url := "https://example.org", json={})
    sandbox.faults.fail("http.send", nth=2)
    answers = [await getattr(tn.env.http, method)(url) for _ in range(3)]
    assert [type(it) for it in answers] == [Success, Failure, Success]


async def test_a_fault_reaches_into_an_open_file_on_a_real_disk(sandbox, home, tmp_path):
    path = tmp_path / "out.jsonl"
    async with sandbox.open(home) as tn:
        await tn.remember("Deploys use helm")
        sandbox.faults.fail("files.write", DiskFull(path))
        assert await tn.export(path) == Failure(DiskFull(path))
    assert list(tmp_path.iterdir()) == [home]


async def test_a_delay_passes_on_the_fake_clock(sandbox, tn):
    sandbox.faults.delay("store", 3600, times=2)
    assert await within(sandbox.time, 60, tn.list) == Failure(TimedOut(60))
    assert isinstance(await tn.list(), Success)
    assert sandbox.time.monotonic() == 3660


@pytest.mark.parametrize("after", [False, True])
def test_a_cancelled_operation_tells_a_blocking_caller(sandbox, memory, after):
    sandbox.faults.cancel("store.write", after=after)
    with pytest.raises(ThreadnoteError) as raised:
        memory.remember("Deploys use helm")
    assert (raised.value.failure, memory.list().total) == (Interrupted("remember"), after)


async def test_a_workflow_is_cancelled_by_a_scope_of_its_own(sandbox, tn):
    manager = Manager(Graph("g").node("a", lambda ctx: ctx), tn)
    with trio.CancelScope() as scope:
        sandbox.faults.cancel("store.write", nth=2, scope=scope)
        await manager.start(run_id="r")
    assert scope.cancelled_caught
    assert (await manager.resume("r")).unwrap().ctx.version == 1


@pytest.mark.parametrize("target", ["stor", "store.wirte", "store."])
def test_a_misspelled_target_is_refused_and_not_left_never_to_strike(sandbox, target):
    with pytest.raises(ValueError, match="is not one of"):
        sandbox.faults.fail(target)


class TestFilesWithNoFaultStaged(FilesContract):
    @pytest.fixture
    def files(self, tn):
        return tn.env.files


async def test_every_checkpoint_is_tried_in_child_tasks_too():
    async def child():
        for _ in range(3):
            await trio.lowlevel.checkpoint()
            reached[-1] += 1

    async def work():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(child)

    reached = []
    for checkpoint in count():
        reached.append(0)
        if not await cancelled_at(checkpoint, work):
            break
    assert set(reached) == {0, 1, 2, 3}


def test_the_kit_needs_neither_hypothesis_nor_pytest():
    script = (
        "import sys; sys.modules.update(hypothesis=None, pytest=None, pytest_trio=None)\n"
        "from threadnote.testing import Sandbox\n"
        "with Sandbox().open_sync() as tn: tn.remember('a')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_a_file_is_read_from_an_offset(tn):
    await tn.env.files.write_bytes(Path("/log"), b"abcdef")
    async with tn.env.files.open_reader(Path("/log"), start=4) as opened:
        assert await opened.unwrap().read() == Success(b"ef")


def test_the_fault_proxy_takes_the_arguments_of_the_methods_that_it_spells_out():
    for name in (it for it in vars(_FaultProxy) if not it.startswith("_")):
        ours, theirs = (inspect.signature(getattr(it, name)) for it in (_FaultProxy, Files))
        assert ours.parameters == theirs.parameters
