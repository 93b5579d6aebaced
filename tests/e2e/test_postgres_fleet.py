"""Real processes on a real PostgreSQL, while it is restarted or they are killed."""

import os
import random
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest
import trio

import threadnote
from tests.support.postgres import new_server, shared_server
from threadnote.effects.store.records import Collection
from threadnote.effects.time import LiveTime, repeat
from threadnote.workflow import Graph, Manager, spaced

pytestmark = pytest.mark.skipif(os.name != "posix", reason="signals")

# A repeated `remember` would be taken for a duplicate, and so could hide a write made twice. The
# counter could not.
CLIENT = """
import itertools, pathlib, sys, trio, threadnote
from threadnote.effects.store.records import Collection
from threadnote.pure.outcome import Success
COUNTS = Collection("test.counts", int)
home, url, name, stop = sys.argv[1:]

def add_one(tx):
    return Success(tx.records.put(COUNTS, name, (tx.records.get(COUNTS, name) or 0) + 1))

async def main():
    async with threadnote.open(home, store=url) as tn:
        for number in itertools.count():
            if pathlib.Path(stop).exists():
                break
            word = f"{name}x{number}x"
            note = (await tn.remember(f"The word is {word}")).unwrap()
            assert note.status == "created", note
            (await tn.env.store.write(add_one)).unwrap()
            assert (await tn.recall(word)).unwrap().results[0].id == note.id
            print(note.id, flush=True)

trio.run(main)
"""


async def until(condition):
    async def look():
        return condition()

    assert await repeat(LiveTime(), spaced(0.05, total=240), look, until=bool)


@contextmanager
def killed_afterwards(processes):
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


async def test_eight_clients_lose_and_double_nothing_while_the_server_restarts(tmp_path):
    logs = {f"c{number}": tmp_path / f"c{number}.log" for number in range(8)}

    def acknowledged():
        assert all(client.poll() in (None, 0) for client in clients), "a client failed"
        return {name: log.read_text().split() for name, log in logs.items()}

    async def all_make_progress():
        before = acknowledged()
        await until(
            lambda: all(len(ids) > len(before[it]) + 3 for it, ids in acknowledged().items())
        )

    with new_server() as server, killed_afterwards([]) as clients:
        url = server.url()
        for name, log in logs.items():
            with log.open("w") as file:
                arguments = [tmp_path / name, url, name, tmp_path / "stop"]
                clients.append(
                    subprocess.Popen([sys.executable, "-c", CLIENT, *arguments], stdout=file)
                )
        for mode in ("fast", "immediate", "immediate", "fast"):
            await all_make_progress()
            server.stop(mode)
            server.start()
        await all_make_progress()
        (tmp_path / "stop").touch()
        assert [client.wait(120) for client in clients] == [0] * 8
        async with threadnote.open(tmp_path / "judge", store=url) as tn:
            notes = (await tn.list(limit=100_000)).unwrap().memories
            counts = await tn.env.store.read(
                lambda tx: tx.records.scan(Collection("test.counts", int))
            )
            assert (await tn.doctor()).unwrap().healthy
    told = acknowledged()
    assert Counter(note.id for note in notes) == Counter(it for ids in told.values() for it in ids)
    assert counts.unwrap() == {name: len(ids) for name, ids in told.items()}


FLOW = """
import os, pathlib, signal, trio
from threadnote.workflow import Graph, Patch

async def step(ctx):
    # A random kill may fall between runs, so one run waits half done until its worker is killed.
    if ctx.version == 2 and ctx.run_id == "held" and not os.path.exists("held"):
        pathlib.Path("held").touch()
        await trio.sleep_forever()
    await trio.sleep(0.002)
    return [Patch("append", "data.steps", ctx.version), Patch("push-uniq", "data.by", os.getpid())]

graph = Graph("three").node("step", step).edge("step", "step", when=lambda ctx: ctx.version < 3)

async def freeze_once(ctx):
    if not os.path.exists("frozen"):
        open("frozen", "w").close()
        os.kill(os.getpid(), signal.SIGSTOP)
    return Patch("append", "data.by", os.getpid())

frozen = Graph("frozen").node("step", freeze_once)
"""

# Stands beside the store's own tables, and counts every write of a step, even an identical one.
AUDIT = """
CREATE TABLE audit (key text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO audit VALUES (NEW.key); RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT OR UPDATE ON records
    FOR EACH ROW WHEN (NEW.collection = 'workflow.step') EXECUTE FUNCTION audit();
"""


@pytest.fixture
async def fleet(home, tmp_path, monkeypatch):
    """A client, and a way to hire workers. With a home each, only leases tell of their deaths."""
    (tmp_path / "flows.py").write_text(FLOW)
    server = shared_server()
    monkeypatch.setenv("THREADNOTE_STORE", url := server.url())

    def hire(graph, *options):
        words = ["--home", tmp_path / f"w{len(hired)}", "workflow", "worker", graph, "--lease", "2"]
        command = [sys.executable, "-m", "threadnote", *words, *options]
        hired.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL))
        return hired[-1]

    async with threadnote.open(home) as tn:
        server.sql(AUDIT, url)
        with killed_afterwards([]) as hired:
            yield tn, hire, lambda: [key for (key,) in server.sql("SELECT key FROM audit", url)]


async def completed(tn, count):
    with trio.fail_after(300):
        await repeat(
            LiveTime(),
            spaced(0.1),
            lambda: tn.workflow_list(status="completed", limit=1),
            until=lambda runs: runs.unwrap().total >= count,
        )


async def test_three_workers_killed_at_random_finish_200_runs_with_each_step_once(fleet, tmp_path):
    (tn, hire, written), chance = fleet, random.Random(1)
    manager = Manager(Graph("three").node("step", print), tn)
    names = ["held", *[None] * 199]
    ids = [(await manager.enqueue(run_id=name)).unwrap().run_id for name in names]
    workers = [hire("flows:graph") for _ in range(3)]
    for count in sorted(chance.sample(range(10, 150), 5)):
        await completed(tn, count)
        workers.pop(chance.randrange(3)).kill()
        workers.append(hire("flows:graph"))
    assert (tmp_path / "held").exists()
    for worker in workers:
        worker.kill()
    hire("flows:graph")
    await completed(tn, 200)
    ends = [(await manager.snapshot(run_id)).unwrap().ctx for run_id in ids]
    assert all(ctx.data["steps"] == [0, 1, 2] for ctx in ends)
    assert Counter(Counter(written()).values()) == {1: 600}
    assert any(len(ctx.data["by"]) > 1 for ctx in ends), "no run changed hands"


async def test_a_worker_that_lost_its_lease_cannot_commit(fleet, tmp_path):
    tn, hire, written = fleet
    manager = Manager(Graph("frozen").node("step", print), tn)
    run_id = (await manager.enqueue()).unwrap().run_id
    sleeper = hire("flows:frozen", "--until-idle")
    os.waitpid(sleeper.pid, os.WUNTRACED)
    heir = hire("flows:frozen", "--until-idle")
    await completed(tn, 1)
    sleeper.send_signal(signal.SIGCONT)
    assert sleeper.wait(120) == 0
    assert (await manager.snapshot(run_id)).unwrap().ctx.data["by"] == [heir.pid]
    assert len(written()) == 1
