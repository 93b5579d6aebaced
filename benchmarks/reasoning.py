"""Reply bytes and time a call, in reasoning graphs of 10 and of 1,000 atoms.

    python -m benchmarks.reasoning

Calls go from the official MCP client to a real server over stdio, and every atom is committed to
disk. The two sizes take turns. In the cited graphs, every tenth atom cites a function of its own.
"""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import trio
from mcp import Client, StdioServerParameters

import threadnote
from benchmarks.timing import print_table

SIZES = (10, 1000)
ROUNDS = 15
PAGE_ROUNDS = 3
TYPES = ("premise", "reasoning", "hypothesis", "verification", "conclusion")
WORDS = ("cache", "queue", "invoice", "worker", "retry", "token", "schema", "lock", "index", "rate")


def atom(number: int, *, cited: bool) -> dict:
    """Atoms come in chains of five, and every other chain builds on an earlier conclusion."""
    random, place = Random(number), number % 5
    below = [number - 1] if place else [random.randrange(4, number, 5)] if number % 10 else []
    return {
        "atomId": f"A{number}",
        "atomType": TYPES[place],
        "content": f"Step {number} is about the " + " and the ".join(random.sample(WORDS, 5)),
        "dependencies": [f"A{each}" for each in below],
        "isVerified": place > 2,
        "cites": [f"code.py::f{number}"] if cited and number % 10 == 0 else [],
    }


def build(home: Path, repository: Path) -> None:
    subprocess.run(["git", "init", "--quiet", repository], check=True)
    functions = (f"def f{n}():\n    return {n}\n" for n in range(0, max(SIZES), 10))
    (repository / "code.py").write_text("\n".join(functions))
    with threadnote.open_sync(home) as tn:
        for size, kind in ((size, kind) for size in SIZES for kind in ("plain", "cited")):
            for each in (atom(number, cited=kind == "cited") for number in range(size)):
                tn.reason_add(
                    each["content"],
                    id=each["atomId"],
                    type=each["atomType"],
                    dependencies=each["dependencies"],
                    verified=each["isVerified"],
                    cites=each["cites"],
                    graph=f"{kind}-{size}",
                    cwd=repository,
                )


def calls(number: int) -> dict[str, tuple[str, str, dict]]:
    """By row: the kind of graph, the tool and its arguments."""
    new = {**atom(1, cited=False), "atomId": f"N{number}"}
    edit = {**atom(1, cited=False), "content": f"Wording {number}"}
    page = {"AoT-fast with viz": ("plain", "AoT-fast", {**edit, "viz": True})}
    return {
        "AoT-fast, a new atom": ("plain", "AoT-fast", new),
        "AoT-full, a new atom": ("plain", "AoT-full", {**new, "atomId": f"M{number}"}),
        "AoT-fast, a new atom, cited graph": ("cited", "AoT-fast", new),
        "AoT-fast, an edit": ("plain", "AoT-fast", edit),
        "best_conclusion": ("plain", "atomcommands", {"command": "best_conclusion"}),
        **(page if number < PAGE_ROUNDS else {}),
    }


async def measure(home: Path, repository: Path) -> dict:
    arguments = ["-m", "threadnote", "--home", str(home), "mcp-server", "--toolset", "atoms"]
    # Pages are drawn, but go to a "browser" that does nothing.
    variables = {**os.environ, "BROWSER": "true"}
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=variables, cwd=repository
    )
    samples = defaultdict(list)
    async with Client(server) as client:

        async def time(row: str, kind: str, tool: str, sent: dict) -> None:
            for size in SIZES:
                start = perf_counter()
                reply = await client.call_tool(tool, {**sent, "sessionId": f"{kind}-{size}"})
                took = perf_counter() - start
                assert not reply.is_error, reply.content[0].text
                samples[row, size].append((took * 1000, len(reply.content[0].text.encode())))

        for _ in range(ROUNDS):
            await time("export, first page", "plain", "atomcommands", {"command": "export"})
        for number in range(ROUNDS):
            for row, call in calls(number).items():
                await time(row, *call)
    return {key: [*map(median, zip(*each, strict=True))] for key, each in samples.items()}


def main() -> None:
    with TemporaryDirectory() as folder:
        home, repository = Path(folder, "home"), Path(folder, "app")
        build(home, repository)
        medians = trio.run(measure, home, repository)
    rows = []
    for row in dict.fromkeys(row for row, _ in medians):
        (small_ms, small), (large_ms, large) = (medians[row, size] for size in SIZES)
        times = [f"{small_ms:.1f}", f"{large_ms:.1f}", f"{large_ms / small_ms:.1f}x"]
        rows.append([row, f"{small:,.0f}", f"{large:,.0f}", *times])
    header = ["call", "bytes at 10", "bytes at 1,000", "ms at 10", "ms at 1,000", "ratio"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
