"""What it costs to sync one change among 500 shared notes, and among 5,000.

    python -m benchmarks.sharing

Two homes share a bare repository on this disk. One edits a note and syncs, and then the other
syncs. All the notes are in one project, which is git's worst case: every change rewrites a tree
that lists them all. The sizes take turns, so that a burst of load falls on both.
"""

import random
import subprocess
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from time import perf_counter

import trio

import threadnote
from benchmarks.timing import print_table

SIZES = (500, 5000)
ROUNDS = 25
FOLDER = "durable/projects/shop"


def make_remote(folder: Path, size: int) -> Path:
    words = [f"word{number}" for number in range(3000)]
    chance = random.Random(size)
    (folder / "seed" / FOLDER).mkdir(parents=True)
    for number in range(size):
        text = " ".join(chance.choices(words, k=60))
        file = f"MEMORY\nkind: durable\nproject: shop\ntopic: t{number}\n\n{text}\n"
        (folder / "seed" / FOLDER / f"t{number}.md").write_text(file)
    git = ["git", "-c", "user.name=Seed", "-c", "user.email=seed@example.com"]
    for step in ("init", "add .", "commit -m Seed", "clone --bare --no-local . ../team.git"):
        subprocess.run([*git, *step.split()], cwd=folder / "seed", check=True, capture_output=True)
    return folder / "team.git"


async def main() -> None:
    times = defaultdict(lambda: defaultdict(list))

    async def timed(step, size, call):
        start = perf_counter()
        result = (await call).unwrap()
        times[step][size].append(1000 * (perf_counter() - start))
        return result

    async with AsyncExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        teams = {}
        for size in SIZES:
            remote = make_remote(root / str(size), size)
            homes = [root / str(size) / name for name in ("writer", "reader")]
            teams[size] = [await stack.enter_async_context(threadnote.open(it)) for it in homes]
            for home in teams[size]:
                joined = await timed(
                    "join (takes in every note)", size, home.share_init(str(remote))
                )
                assert joined.synced.added == size
        for number in range(ROUNDS):
            for size, (writer, reader) in teams.items():
                uri = f"{joined.uri}{FOLDER}/t{number * 17}.md"
                (await writer.remember(f"Changed in round {number}", replace=uri)).unwrap()
                sent = await timed("send one change", size, writer.share_sync())
                taken = await timed("take in one change", size, reader.share_sync())
                await timed("nothing changed", size, reader.share_sync())
                assert sent.teams[0].sent == taken.teams[0].updated == 1

    medians = {step: [median(by[size]) for size in SIZES] for step, by in times.items()}
    print_table(
        ["sync", *(f"{size:,} notes, ms" for size in SIZES), "ratio"],
        [[step, f"{a:.0f}", f"{b:.0f}", f"{b / a:.2f}"] for step, (a, b) in medians.items()],
    )


if __name__ == "__main__":
    trio.run(main)
