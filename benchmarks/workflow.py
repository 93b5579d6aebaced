"""A loop that appends 100 bytes a step, in threadnote and in LangGraph.

python -m benchmarks.workflow
"""

import gc
import operator
import os
import sqlite3
import tempfile
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Annotated, TypedDict

import trio

import threadnote
from benchmarks.timing import print_table
from threadnote.workflow import Graph, Manager, Patch, propose

STEPS = 2_000
ROUNDS = 3
LONG = 20_000
WINDOW = 200
NO_TRACING = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


def item(n):
    return f"{n:0100}"


WAYS = {
    "push-uniq": lambda ctx, n: Patch("push-uniq", "data.log", item(n)),
    "append": lambda ctx, n: Patch("append", "data.log", item(n)),
    "set of a new key": lambda ctx, n: Patch("set", f"data.by_key.{n}", item(n)),
    "set of `old + [item]`": lambda ctx, n: Patch("set", "data.log", ctx.data["log"] + [item(n)]),
    "set of `[*old, item]`": lambda ctx, n: Patch("set", "data.log", [*ctx.data["log"], item(n)]),
}


def loop(way, steps, before_step=None):
    async def add(ctx):
        if before_step:
            await before_step(ctx.version)
        return propose(ctx, way(ctx, ctx.data["n"]), Patch("inc", "data.n", 1))

    return Graph("loop").node("add", add).edge("add", "add", when=lambda c: c.data["n"] < steps)


async def run_loop(graph, steps, tn):
    end = (await Manager(graph, tn).start({"n": 0, "log": []}, max_steps=steps)).unwrap()
    assert len(end.ctx.data["log"] or end.ctx.data["by_key"]) == steps


def ours(folder):
    async def run():
        async with threadnote.open(folder) if folder else nullcontext() as tn:
            start = perf_counter()
            await run_loop(loop(WAYS["push-uniq"], STEPS), STEPS, tn)
            return perf_counter() - start

    return trio.run(run)


class State(TypedDict):
    n: int
    log: Annotated[list[str], operator.add]


def langgraph(folder):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    builder = StateGraph(State)
    builder.add_node("add", lambda state: {"n": state["n"] + 1, "log": [item(state["n"])]})
    builder.add_edge(START, "add")
    builder.add_conditional_edges("add", lambda state: "add" if state["n"] < STEPS else END)
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": STEPS + 1}
    durable = SqliteSaver.from_conn_string(str(folder / "runs.db")) if folder else None
    with durable or nullcontext(InMemorySaver()) as saver:
        graph = builder.compile(checkpointer=saver)
        start = perf_counter()
        end = graph.invoke({"n": 0, "log": []}, config, durability="sync" if folder else None)
        assert len(end["log"]) == STEPS
        return perf_counter() - start


def bare_commits(folder):
    """The floor for an async engine: one synced SQLite commit a step, in a worker thread."""

    async def commit_each(database):
        start = perf_counter()
        for n in range(STEPS):
            await trio.to_thread.run_sync(database.execute, "INSERT INTO log VALUES (?)", [item(n)])
        return perf_counter() - start

    database = sqlite3.connect(folder / "floor.db", isolation_level=None, check_same_thread=False)
    with closing(database):
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (item)"
        )
        return trio.run(commit_each, database)


def on_disk(contender):
    """Seconds, and the megabytes that are left once the store is closed."""
    with tempfile.TemporaryDirectory() as name:
        seconds = contender(Path(name))
        return seconds, sum(each.stat().st_size for each in Path(name).rglob("*")) / 1e6


def best_times(rounds):
    """Ours and LangGraph's: seconds in memory, and then seconds and megabytes on disk.

    Each is the best of several rounds, taken in turns, since load only ever adds time.
    """

    def once(run, side):
        # Neither side should pay for collecting the other's garbage.
        gc.collect()
        return run(side)

    def best(run):
        results = [[once(run, side) for side in (ours, langgraph)] for _ in range(rounds)]
        return [min(each) for each in zip(*results, strict=True)]

    return best(lambda side: side(None)), best(on_disk)


def compare():
    in_memory, durable = best_times(ROUNDS)
    floor, _ = min(on_disk(bare_commits) for _ in range(ROUNDS))
    synced, disk = zip(*durable, strict=True)
    measures = {
        "in memory, s": (*in_memory, "10x"),
        "SQLite, each step synced, s": (*synced, "4x"),
        "disk, MB": (*disk, "50x"),
    }
    print_table(
        (f"{STEPS:,} steps", "threadnote", "LangGraph", "ratio", "target"),
        [(name, we, they, f"{they / we:.1f}x", aim) for name, (we, they, aim) in measures.items()],
    )
    print(f"{STEPS:,} bare synced commits, each in a thread, take {floor:.3f} s on this disk.\n")


async def early_and_late(way, tn):
    """Median microseconds of the steps about number 200 and about 20,000, and the mean of all.

    The two runs take turns at those steps, so that the machine's load falls on both alike.
    """
    firsts = (WINDOW // 2, LONG - WINDOW // 2)
    turns, times = [trio.Semaphore(1), trio.Semaphore(0)], ([], [])
    began, ready = [0.0, 0.0], [trio.Event(), trio.Event()]

    def pacer(side):
        async def before_step(version):
            done = version - firsts[side]
            if done == 0:
                ready[side].set()
                await ready[1 - side].wait()
            if 0 < done <= WINDOW:
                times[side].append(perf_counter() - began[side])
            if 0 <= done <= WINDOW and done % 20 == 0:
                if done:
                    turns[1 - side].release()
                if done < WINDOW:
                    await turns[side].acquire()
            began[side] = perf_counter()

        return before_step

    start = perf_counter()
    async with trio.open_nursery() as nursery:
        for side, first in enumerate(firsts):
            steps = first + WINDOW + 1
            nursery.start_soon(run_loop, loop(way, steps, pacer(side)), steps, tn)
    mean = (perf_counter() - start) / (sum(firsts) + 2 * WINDOW)
    return [round(each * 1e6) for each in (*map(median, times), mean)]


async def growth():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        async with threadnote.open(folder) as tn:
            cases = [(name, "memory", None) for name in WAYS] + [("push-uniq", "SQLite", tn)]
            for name, place, client in cases:
                early, late, mean = await early_and_late(WAYS[name], client)
                rows.append((name, place, early, late, f"{late / early:.2f}x", mean))
    header = ("adding by", "in", "step 200, µs", "step 20,000, µs", "ratio", "mean of all, µs")
    print_table(header, rows)


if __name__ == "__main__":
    os.environ.update(NO_TRACING)
    compare()
    trio.run(growth)
