"""Real processes are killed in the middle of runs, and others finish them."""

import os
import random
import signal
import subprocess
import sys
from collections import Counter

import pytest
import trio

import threadnote
from threadnote.effects.time import repeat
from threadnote.workflow import Graph, Manager, Patch, spaced

pytestmark = pytest.mark.skipif(os.name != "posix", reason="forks and signals")

# Each run is a fork of one loaded process, which spares an interpreter's start for each kill.
KILLER = """
import itertools, os, signal, sys, trio, threadnote
from tests.e2e.test_workflow_kills import varied
from threadnote.effects.store.sqlite import SqliteStore
from threadnote.workflow import Manager
open_home, write = threadnote.open, SqliteStore.write

async def run(fatal):
    writes = itertools.count(1)
    async def write_and_die(store, work):
        outcome = await write(store, work)
        if next(writes) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome
    SqliteStore.write = write_and_die
    async with open_home(sys.argv[1]) as tn:
        await Manager(varied(sys.argv[2]), tn).start(run_id=str(fatal))

for fatal in itertools.count(1):
    if not os.fork():
        trio.run(run, fatal)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        print(fatal)
        break
"""


def varied(log):
    """A loop with an effect, a map and a subgraph. It logs each piece of work that it does."""

    def did(ctx, what):
        with open(log, "a") as file:  # noqa: PTH123
            print(ctx.run_id, what, file=file)
        return what

    async def charge(ctx):
        key = f"charge{ctx.version}"
        return Patch("append", "data.done", await ctx.once(key, lambda: did(ctx, key)))

    async def each(ctx, item):
        return Patch("append", "data.done", did(ctx, f"{item}{ctx.version}"))

    async def inner(ctx):
        return [await each(ctx, "inner"), Patch("inc", "data.n", 1)]

    return (
        Graph("varied")
        .node("charge", charge)
        .map("all", each, over=lambda ctx: ["x", "y"], limit=1)
        .node("sub", Graph("sub").node("a", inner).node("b", inner).edge("a", "b"))
        .edge("charge", "all")
        .edge("all", "sub")
        .edge("sub", "charge", when=lambda ctx: ctx.data["n"] < 4)
    )


async def test_a_run_killed_after_each_of_its_writes_resumes_at_once_to_the_same_end(
    home, tmp_path, pytestconfig
):
    log = tmp_path / "log"
    killer = [sys.executable, "-c", KILLER, home, log]
    whole = int(subprocess.check_output(killer, cwd=pytestconfig.rootpath))
    assert whole > 16
    async with threadnote.open(home) as tn:
        manager = Manager(varied(log), tn)
        expected = (await manager.snapshot(str(whole))).unwrap()
        assert (expected.status, expected.version) == ("completed", 6)
        killed_at, in_doubt = set(), 0
        for run_id in map(str, range(1, whole)):
            killed_at.add((await manager.snapshot(run_id)).unwrap().version)
            end = (await manager.resume(run_id)).unwrap()
            if end.status == "paused":
                # It died between noting that a charge had begun and making it.
                assert "was interrupted" in end.questions[0].question
                end, in_doubt = (
                    (await manager.resume(run_id, answer="retry")).unwrap(),
                    in_doubt + 1,
                )
            for part in ("data", "version", "idempotency", "metrics"):
                assert getattr(end.ctx, part) == getattr(expected.ctx, part)
    assert (killed_at, in_doubt) == (set(range(7)), 2)
    work = Counter(log.read_text().splitlines())
    assert (len(work), set(work.values())) == (whole * 10, {1})


FLOW = """
import os, pathlib, trio
from threadnote.workflow import Graph, Patch

async def step(ctx):
    # A random kill may fall between runs, so one run waits half done until its worker is killed.
    if ctx.version == 2 and ctx.run_id == "held" and not os.path.exists("held"):
        pathlib.Path("held").touch()
        await trio.sleep_forever()
    await trio.sleep(0.002)
    return [Patch("append", "data.steps", ctx.version), Patch("push-uniq", "data.by", os.getpid())]

graph = Graph("five").node("step", step).edge("step", "step", when=lambda ctx: ctx.version < 5)
"""


async def test_three_workers_killed_at_random_finish_200_runs_with_each_step_once(
    cli, home, tmp_path
):
    (tmp_path / "five_steps.py").write_text(FLOW)
    chance, workers = random.Random(1), []

    def hire(*options):
        words = ("workflow", "worker", "five_steps:graph", "--lease", 3600, *options)
        workers.append(cli.spawn(*words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    def fire(worker):
        worker.send_signal(signal.SIGKILL)
        worker.wait()

    async def completed(count):
        await repeat(
            tn.env.time,
            spaced(0.05),
            lambda: tn.workflow_list(status="completed", limit=1),
            until=lambda runs: runs.unwrap().total >= count,
        )

    async with threadnote.open(home) as tn:
        manager = Manager(Graph("five").node("step", print), tn)
        names = ["held", *[None] * 199]
        ids = [(await manager.enqueue(run_id=name)).unwrap().run_id for name in names]
        try:
            for _ in range(3):
                hire()
            with trio.fail_after(240):
                for count in sorted(chance.sample(range(10, 150), 4)):
                    await completed(count)
                    fire(workers.pop(chance.randrange(3)))
                    hire()
                await completed(100)
                assert (tmp_path / "held").exists()
                while workers:
                    fire(workers.pop())
                hire()
                await completed(200)
        finally:
            for worker in workers:
                fire(worker)
        ends = [(await manager.snapshot(run_id)).unwrap().ctx for run_id in ids]
    assert all(ctx.data["steps"] == [0, 1, 2, 3, 4] for ctx in ends)
    assert any(len(ctx.data["by"]) > 1 for ctx in ends), "no run changed hands"
