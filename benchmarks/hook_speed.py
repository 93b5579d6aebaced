"""How long an agent waits for a hook in a large repository, beside a bare interpreter's start.

    python -m benchmarks.hook_speed CLONES [--scratch FOLDER]

The repository is git/git, with a note on each of many constants in its C files. A hook's CPU time
includes the resident's. SCRATCH keeps the checkout and the home for another run.
"""

import json
import os
import re
import resource
import subprocess
import sys
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import psutil

import threadnote
from benchmarks.drift_sets import checkout, git
from benchmarks.timing import print_table

NOTES, RUNS = 100, 30
PROGRAM = str(Path(sys.executable).with_name("threadnote"))
BARE = "python -c pass"


class Constant(NamedTuple):
    path: str
    name: str
    value: str


class Timing(NamedTuple):
    wall: float
    cpu: float
    output: str


def constants_in(root: Path) -> list[Constant]:
    """One number that is defined in each of the first C files."""
    lines = git(root, "grep", "-m1", "-E", r"^#define [A-Z]+_[A-Z_]+ [0-9]+$", "--", "*.c")
    return [Constant(*it) for it in re.findall(r"(?m)^(\S+):#define (\w+) (\d+)$", lines)][:NOTES]


def prepare(clones: Path, scratch: Path) -> tuple[Path, Path]:
    root, home = scratch / "git", scratch / "git-home"
    if not home.exists():
        checkout(clones, "git/git", scratch, git(clones / "git+git", "rev-parse", "HEAD"))
        with threadnote.open_sync(home) as tn:
            for path, name, value in constants_in(root):
                tn.remember(f"`{name}` in {path} is {value}", cwd=root)
            tn.remember("Build with DEVELOPER=1", when=["$ make", "! unused variable"], cwd=root)
            tn.embeddings_install()
    return root, home


def cpu_of(process: psutil.Process | None) -> float:
    return sum(process.cpu_times()[:4]) if process else 0


def timed(words: list[str], event: dict, resident: psutil.Process | None = None) -> Timing:
    def cpu() -> float:
        ours = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return ours + cpu_of(resident)

    used, start = cpu(), perf_counter()
    done = subprocess.run(words, input=json.dumps(event), capture_output=True, text=True)
    return Timing(perf_counter() - start, cpu() - used, done.stdout + done.stderr)


class Agent:
    """Fires Claude Code's hooks, each in a new session, so that no note counts as told."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root, self.home, self.resident = root, home, None

    def fire(self, moment: str, **fields: object) -> Timing:
        words = [PROGRAM, "hook", "--client", "claude", "--home", str(self.home), "--event", moment]
        event = {"cwd": str(self.root), "session_id": str(perf_counter()), **fields}
        return timed(words, event, self.resident)

    def shell(self, moment: str, command: str, **fields: object) -> Timing:
        return self.fire(moment, tool_name="Bash", tool_input={"command": command}, **fields)

    def edit(self, moment: str, path: str, **fields: object) -> Timing:
        given = {"file_path": str(self.root / path)}
        return self.fire(moment, tool_name="Edit", tool_input=given, **fields)

    def falsify(self, constant: Constant) -> list:
        """Rename a constant, and time the hooks around that. The second searches the whole tree."""
        file, session = self.root / constant.path, str(perf_counter())
        before, text = self.edit("before", constant.path, session_id=session), file.read_bytes()
        file.write_bytes(text.replace(constant.name.encode(), b"RENAMED_BY_AN_AGENT"))
        after = self.edit("tool", constant.path, session_id=session)
        cpu = after.cpu + self._time_until_idle()
        file.write_bytes(text)
        times = (f"{it:.2f} s" for it in (before.cpu, after.wall, cpu))
        return [*times, "yes" if "Warning" in after.output else f"no: {after.output.strip()}"]

    def _time_until_idle(self) -> float:
        """The CPU time that the resident goes on to use, as it does for a hook that gave up."""
        start = cpu_of(self.resident)
        while self.resident and self.resident.cpu_percent(1) > 3:
            pass
        return cpu_of(self.resident) - start


def warm_hooks(agent: Agent, constants: list[Constant]) -> None:
    times = defaultdict(list)
    for path, name, _ in constants[:RUNS]:
        times[BARE].append(timed([sys.executable, "-c", "pass"], {}))
        times["a prompt"].append(agent.fire("prompt", prompt=f"why is {name} so small here?"))
        times["before a command"].append(agent.shell("before", "cd t && git status | head"))
        times["before a cued command"].append(agent.shell("before", "make -j4 2>&1 | tail"))
        times["after a command"].append(agent.shell("tool", "./configure", session_id="same"))
        times["after a failure"].append(
            agent.shell("failure", "cc a.c", error="a.c:1: bad\n" * 500, session_id="same")
        )
        times["a read, with a note"].append(agent.shell("before", f"sed -n 1,50p {path}"))
        times["after an edit, with a note"].append(agent.edit("tool", path))
    walls = {name: median(it.wall for it in each) for name, each in times.items()}
    # The resident's time is counted in ticks, which only a mean evens out.
    cpus = {name: sum(it.cpu for it in each) / len(each) for name, each in times.items()}
    rows = [
        [it, f"{walls[it] * 1000:.0f} ms", *(f"{by[it] / by[BARE]:.1f}x" for by in (walls, cpus))]
        for it in times
    ]
    print_table(["warm, with embeddings", "median", "ratio", "ratio of CPU time"], rows)


def measure(root: Path, home: Path) -> None:
    agent, constants = Agent(root, home), constants_in(root)
    os.environ["THREADNOTE_RESIDENT"] = "0"
    rows = [["with no resident", *agent.falsify(constants[-1])]]
    del os.environ["THREADNOTE_RESIDENT"]
    with psutil.Popen([PROGRAM, "--home", str(home), "resident"]) as agent.resident:
        try:
            while not (home / "hooks/socket").exists():
                assert agent.resident.poll() is None, "the resident did not start"
                sleep(0.1)
            rows.append(["the resident's first", *agent.falsify(constants[-2])])
            rows.append(["its second", *agent.falsify(constants[-3])])
            print_table(["an edit", "before it, CPU", "after it, wall", "CPU", "warned"], rows)
            warm_hooks(agent, constants)
        finally:
            (home / "hooks/socket").unlink(missing_ok=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        measure(*prepare(options.clones, options.scratch or Path(folder)))


if __name__ == "__main__":
    main()
