"""What anchors and check cost in a large repository.

    python -m benchmarks.drift_speed CLONES

A first `remember` is run as a command in git/git, which CLONES holds as `git+git`, and is measured
in CPU time. Warm ones there store the subjects of its latest commits. The rest is in a generated
repository of 5,000 modules of a hundred lines, each of which shares words with every note.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import trio

import threadnote
from benchmarks.drift_sets import git
from benchmarks.timing import interleaved, print_table, seconds

FILES, FUNCTIONS = 5000, 12
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "er")]
ON_GIT = (
    "Take the index's lock with `repo_hold_locked_index` before writing it; see read-cache.c",
    "Auto gc runs when there are more than 6700 loose objects",
    "Run `make sparse` before sending a patch that touches headers",
    "A rebase keeps its todo list under rebase-merge, and rereads it after each exec command",
    "Prefer small commits with a clear message",
)


def make_repository(folder: Path) -> list[tuple[str, str, int]]:
    """Gives each module's path, its first function, and that function's limit."""
    chance = random.Random(0)
    words = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(8000)]
    weights, made = [1 / rank for rank in range(1, len(words) + 1)], []
    for number in range(FILES):
        path, parts = f"src/{words[number // 50]}/{words[number]}_{number}.py", []
        own = chance.choices(words, weights, k=FUNCTIONS * 6)
        for at in range(FUNCTIONS):
            a, b, c, d, e, f = own[at * 6 : at * 6 + 6]
            name, limit = f"{a}_{b}_{number}x{at}", chance.randrange(10, 900)
            parts.append(
                f'def {name}({c}, {d}=None):\n    """The {e} of a {f}."""\n    limit = {limit}\n'
                f"    if {d} is None:\n        return {c}.{e}[:limit]\n    return {d}.{f}({c})\n"
            )
            made += [(path, name, limit)] * (at == 0)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("\n\n".join(parts))
    git(folder, "init")
    commit(folder)
    return made


def commit(folder: Path) -> None:
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Change")
    # A file that was saved in the last moments is read again each time, in case it is saved again.
    time.sleep(3)


def sentence(path: str, name: str, limit: int) -> str:
    return f"`{name}` in {path} keeps a limit of {limit} items."


def rename(folder: Path, modules: list[tuple[str, str, int]]) -> None:
    for path, name, _ in modules:
        (folder / f"{path[:-3]}_new.py").write_text(
            (folder / path).read_text().replace(name, f"{name}_new")
        )
        (folder / path).unlink()
    commit(folder)


async def remembering(scratch: Path, folder: Path, modules: list) -> list:
    async with (
        threadnote.open(scratch / "with") as tn,
        threadnote.open(scratch / "without") as bare,
    ):
        first = await seconds(lambda: tn.remember(sentence(*modules[0]), cwd=folder))
        times = await interleaved(
            {
                "with": lambda it: tn.remember(sentence(*it), cwd=folder),
                "without": lambda it: bare.remember(sentence(*it), cwd=folder, cites=[]),
            },
            modules[1:101],
        )
    return [
        ["a warm remember with anchors", times["with"], "one without", times["without"]],
        ["the first of a process", first, "one without", times["without"]],
    ]


async def checking(scratch: Path, folder: Path, modules: list) -> list:
    times = []
    for some in (modules[:30], modules[30:330]):
        async with threadnote.open(scratch / f"check{len(some)}") as tn:
            for path, name, limit in some:
                await tn.remember(
                    sentence(path, name, limit), cites=[f"{path}::{name}"], cwd=folder
                )
            rename(folder, some)
            times.append(await seconds(lambda: tn.check(cwd=folder)))
    return [["check, 300 symbols and files renamed", times[1], "30", times[0]]]


def first_remember(scratch: Path, clones: Path) -> list:
    """The median CPU time of a command with a new home, there and in an empty repository."""
    git(scratch, "clone", "--shared", clones / "git+git", "git")
    git(scratch, "init", "empty")
    git(scratch / "empty", "commit", "--allow-empty", "--message", "Start")
    times = {"git": [], "empty": []}
    for number, text in enumerate(ON_GIT * 2):
        for name, taken in times.items():
            home = {"THREADNOTE_HOME": str(scratch / f"{name}{number}"), "THREADNOTE_RESIDENT": "0"}
            command = [sys.executable, "-m", "threadnote", "remember", text]
            before = sum(os.times()[2:4])
            subprocess.check_output(command, cwd=scratch / name, env=os.environ | home)
            taken.append(sum(os.times()[2:4]) - before)
    ours, peer = map(median, times.values())
    return [["a first remember in git/git, CPU", ours, "an empty repository", peer]]


async def warm_in_git(scratch: Path) -> list:
    folder = scratch / "git"
    # Until a new clone's index is refreshed, git hashes its files again for every listing.
    git(folder, "status")
    subjects = git(folder, "log", "--no-merges", "-60", "--format=%s").splitlines()
    async with (
        threadnote.open(scratch / "git_with") as tn,
        threadnote.open(scratch / "git_without") as bare,
    ):
        contenders = {
            "with": lambda text: tn.remember(text, cwd=folder),
            "without": lambda text: bare.remember(text, cwd=folder, cites=[]),
        }
        times = await interleaved(contenders, subjects)
    return [["a warm remember in git/git", times["with"], "one without", times["without"]]]


async def main(clones: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name), Path(name, "large")
        modules = make_repository(folder)
        rows = first_remember(scratch, clones)
        rows += await warm_in_git(scratch)
        rows += await remembering(scratch, folder, modules[:1000])
        rows += await checking(scratch, folder, modules[1000:2000])
    table = [[a, f"{b * 1e3:,.1f}", c, f"{d * 1e3:,.1f}", f"{b / d:.1f}x"] for a, b, c, d in rows]
    print_table(["what", "ms", "beside", "ms", "ratio"], table)


if __name__ == "__main__":
    trio.run(main, Path(sys.argv[1]).absolute())
