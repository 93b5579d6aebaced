"""What lint costs on untouched public repositories, against an earlier release.

    python -m benchmarks.lint_speed CLONES ROWS.jsonl... --peer RELEASE [--keep PEER.json]

Each repository is linted at the first commit that the rows name for it. RELEASE is a checkout of
the version to compare with. That is slow, so --keep stores its figures for later runs on the same
machine. Times are CPU seconds of the whole command, git's included.

Then the smaller ones are given ten times their files, taken from the others, and timed again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import drift_sets as sets
from benchmarks.timing import print_table
from threadnote.pure.doubt.instruction_files import may_hold_instructions

OURS = Path(__file__).parents[1]
# The earlier release never ends on some files. Stopping it can only flatter it.
MOST_SECONDS = 30
GROWN, MOST_FILES_GROWN = 10, 1000
LIMITED = f"""
import resource, runpy
resource.setrlimit(resource.RLIMIT_CPU, ({MOST_SECONDS}, {MOST_SECONDS}))
runpy.run_module("threadnote", run_name="__main__")
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(source: Path, folder: Path) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"PYTHONPATH": str(source), "THREADNOTE_HOME": home}
        command = [sys.executable, "-P", "-c", LIMITED, "lint"]
        child = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        output = child.stdout.read()
        usage = os.wait4(child.pid, 0)[2]
    assert b"Traceback (most" not in output, output.decode()
    per_megabyte = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_megabyte)


def files_of(folder: Path) -> list[str]:
    return sets.git(folder, "ls-files", "-z").split("\0")[:-1]


def grow(folder: Path, others: dict[Path, list[str]], count: int) -> None:
    """Commit so many files of other repositories, drawn from each in turn."""
    turns = zip_longest(*([(other, it) for it in paths] for other, paths in others.items()))
    drawn = (it for turn in turns for it in turn if it and not may_hold_instructions(it[1]))
    regular = (it for it in drawn if (it[0] / it[1]).is_file())
    for other, path in islice(regular, count):
        (target := folder / "more" / other.name / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(other / path, target)
    sets.git(folder, "add", "--force", "more")
    sets.git(folder, "commit", "--message", "Grow")


def against_peer(files: dict[Path, list[str]], peer: Path, keep: Path | None) -> dict[Path, Cost]:
    kept = json.loads(keep.read_text()) if keep and keep.exists() else {}
    ours = {}
    for folder in files:
        if folder.name not in kept:
            kept[folder.name] = cost_of(peer, folder)
            if keep:
                keep.write_text(json.dumps(kept))
        ours[folder] = cost_of(OURS, folder)
    rows = [[it.name, len(files[it]), *ours[it], *kept[it.name]] for it in files]
    columns = list(zip(*rows, strict=True))[1:]
    rows += [["median", *map(median, columns)], ["most", *map(max, columns)]]
    print_table(["repository", "files", "seconds", "MB", "peer's seconds", "peer's MB"], rows)
    print(f"The median time is {rows[-2][2] / rows[-2][4]:.2f} of the peer's.\n")
    return ours


def when_grown(files: dict[Path, list[str]], before: dict[Path, Cost]) -> None:
    rows = []
    for folder in (it for it in files if len(files[it]) <= MOST_FILES_GROWN):
        others = {other: paths for other, paths in files.items() if other != folder}
        grow(folder, others, (GROWN - 1) * len(files[folder]))
        cost = cost_of(OURS, folder)
        ratio = cost.seconds / before[folder].seconds
        rows.append([folder.name, len(files_of(folder)), *cost, ratio])
    print_table(["repository", "files", "seconds", "MB", "times as long"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("rows", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path, required=True, metavar="RELEASE")
    parser.add_argument("--keep", type=Path, metavar="FILE")
    options, commits = parser.parse_args(), {}
    for source in options.rows:
        for repo, rows in sets.by_repository(source).items():
            commits.setdefault(repo, rows[0]["commit"])
    with tempfile.TemporaryDirectory() as scratch:
        clones = options.clones.absolute()
        folders = [sets.checkout(clones, repo, Path(scratch), it) for repo, it in commits.items()]
        files = {folder: files_of(folder) for folder in folders}
        when_grown(files, against_peer(files, options.peer.absolute(), options.keep))


if __name__ == "__main__":
    main()
