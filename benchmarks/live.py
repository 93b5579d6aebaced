"""Live tests beside plain pytest and pytest-testmon, over seeded edits to source releases.

    python -m benchmarks.live [sqlparse] [mistune] [click] [--edits 50] [--seed 1] [--python PATH]

Each contender has its own copy of the project, and they take turns at each edit. `threadnote watch
--json` runs throughout, is timed from the save, and must be green again after each edit is undone.
testmon starts each edit from its record of the unedited project. An edit is passed over if plain
pytest cannot collect the tests, or hangs: there is then no failing set to compare.

A full run takes 10 to 20 minutes a project. Ctrl-C cuts a project short, and reports the edits so
far. `--no-testmon` halves the time.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import nan
from pathlib import Path
from statistics import median
from typing import NamedTuple

import threadnote
from benchmarks.live_edits import Edit, edits
from benchmarks.timing import print_table

CACHE = Path(".cache/live").absolute()
# Everyone gets Python's usual cache of compiled code.
VARIABLES = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
# Each copy of a project imports its own source, as under an editable install.
VARIABLES["PYTHONPATH"] = os.pathsep.join(["src", "../plugins"])
# Linux shares the processors out by session, and each of our workers has its own.
APART = {"start_new_session": True, "capture_output": True}
# The least time that a person or an agent leaves between a verdict and the next save.
PAUSE_SECONDS = 0.5

REPORTER = """
import json, os
failed = set()
def pytest_runtest_logreport(report):
    if report.failed:
        failed.add(report.nodeid)
def pytest_sessionfinish():
    with open(os.environ["FAILED"], "w") as file:
        json.dump(sorted(failed), file)
"""


class Project(NamedTuple):
    version: str
    code: str
    data: list[str]


PROJECTS = {
    "sqlparse": Project("0.5.1", "sqlparse", ["tests/files/*.sql"]),
    "mistune": Project("3.0.2", "src/mistune", ["tests/fixtures/*.txt", "tests/fixtures/*.json"]),
    "click": Project("8.5.0", "src/click", []),
}


class Finish(NamedTuple):
    seconds: float
    failed: set[str]
    first_failure: float | None = None
    ran: int = 0


class Trial(NamedTuple):
    kind: str
    plain: Finish
    testmon: Finish | None
    ours: Finish
    green_again: bool


def environment(base: str) -> Path:
    version = subprocess.check_output([base, "--version"], text=True).split()[-1]
    venv = CACHE / f"venv-{version}"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (venv / "ready").exists():
        subprocess.run([base, "-m", "venv", venv], check=True)
        pip = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, "pytest", "pytest-testmon==2.2.0", "PyYAML"], check=True)
        (venv / "ready").touch()
    return python


def source_release(python: Path, name: str, version: str) -> Path:
    if not (archive := CACHE / f"{name}-{version}.tar.gz").exists():
        options = ["--quiet", "--no-deps", "--no-binary", name, "--dest", CACHE]
        subprocess.run(
            [python, "-m", "pip", "download", *options, f"{name}=={version}"], check=True
        )
        with tarfile.open(archive) as packed:
            packed.extractall(CACHE, filter="data")
    return CACHE / f"{name}-{version}"


def run_pytest(python: Path, root: Path, limit: float, *options: str) -> Finish | None:
    """None if it hung, or could not collect the tests."""
    report = root.parent / "failed.json"
    variables = {**VARIABLES, "FAILED": str(report)}
    command = [python, "-m", "pytest", "-q", "--tb=no", "-p", "reporter", *options]
    started = time.perf_counter()
    try:
        done = subprocess.run(command, cwd=root, env=variables, timeout=limit, **APART)
    except subprocess.TimeoutExpired:
        return None
    seconds = time.perf_counter() - started
    ran = done.returncode in (0, 1, 5)
    return Finish(seconds, set(json.loads(report.read_text()))) if ran else None


@contextmanager
def watching(python: Path, root: Path) -> Iterator[Iterator[dict]]:
    words = ["--home", root.parent / "home", "watch", root, "--python", python, "--json"]
    command = [sys.executable, "-m", "threadnote", *words]
    # VARIABLES has the project's PYTHONPATH, so the folder decides which threadnote is measured.
    ours = Path(threadnote.__file__).parents[1]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=VARIABLES, cwd=ours) as watcher:
        try:
            yield map(json.loads, watcher.stdout)
        finally:
            watcher.terminate()


def await_verdict(events: Iterator[dict]) -> Finish:
    started, failures = time.perf_counter(), {}
    for event in events:
        seconds = time.perf_counter() - started
        if event["event"] == "test" and event["outcome"] == "failed":
            failures.setdefault(event["id"], seconds)
        elif event["event"] == "verdict":
            # An early failure that the run does not confirm was a false alarm, and is not counted.
            first = min(
                (failures[each] for each in failures.keys() & event["failed"]), default=None
            )
            unsure = {"(incomplete)"} if event["verdict"] == "incomplete" else set()
            return Finish(seconds, set(event["failed"]) | unsure, first, event["ran"])
    raise RuntimeError("the watcher ended")


@contextmanager
def applied(edit: Edit, source: Path, root: Path) -> Iterator[None]:
    path = root / edit.path.relative_to(source)
    for content in (edit.after, edit.before):
        path.write_bytes(content)
        # Python's check of a .pyc is too coarse for quick edits, and would mislead the peers.
        if root.name != "ours":
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
                compiled.unlink()
        if content is edit.after:
            yield


def trials(name: str, options: argparse.Namespace, scratch: Path) -> Iterator[Trial]:
    python, project, count = environment(options.python), PROJECTS[name], options.edits
    source = source_release(python, name, project.version)
    plain, testmon, ours = (shutil.copytree(source, scratch / n) for n in ("plain", "mon", "ours"))
    (scratch / "plugins").mkdir()
    (scratch / "plugins/reporter.py").write_text(REPORTER)
    # click's tests ask for its installed version.
    (metadata := scratch / f"plugins/{source.name}.dist-info").mkdir()
    shutil.copy(source / "PKG-INFO", metadata / "METADATA")
    baseline = run_pytest(python, plain, 600)
    limit = 20 + 5 * baseline.seconds
    if options.testmon:
        run_pytest(python, testmon, 1800, "--testmon")
    record = {path: path.read_bytes() for path in testmon.glob(".testmondata*")}
    with watching(python, ours) as events:
        assert await_verdict(events).failed == baseline.failed
        for edit in edits(source, project.code, project.data, options.seed):
            place = f"{edit.kind} {edit.path.relative_to(source)}:{edit.line}"
            with applied(edit, source, plain):
                truth = run_pytest(python, plain, limit)
            if truth is None:
                print(f"passed over: {place}", file=sys.stderr)
                continue
            for path in testmon.glob(".testmondata*"):
                path.unlink()
            for path, content in record.items():
                path.write_bytes(content)
            with applied(edit, source, testmon):
                peer = run_pytest(python, testmon, 10 * limit, "--testmon") if record else None
            time.sleep(PAUSE_SECONDS)
            with applied(edit, source, ours):
                found = await_verdict(events)
            green_again = await_verdict(events).failed == baseline.failed
            trial = Trial(edit.kind, truth, peer, found, green_again)
            print(f"{place}: {describe(trial)}", file=sys.stderr)
            yield trial
            if (count := count - 1) == 0:
                return


def describe(trial: Trial) -> str:
    _, plain, testmon, ours, green_again = trial
    peer = f"{len(testmon.failed)} in {testmon.seconds:.2f} s" if testmon else "no result"
    first = f", first at {ours.first_failure:.3f} s" if ours.first_failure else ""
    wrong = "" if ours.failed == plain.failed and green_again else " WRONG"
    return (
        f"pytest {len(plain.failed)} failed in {plain.seconds:.2f} s; testmon {peer}; "
        f"ours {len(ours.failed)} of {ours.ran} in {ours.seconds:.2f} s{first}{wrong}"
    )


def figures(done: list[Trial]) -> dict[str, str]:
    breaking = [each for each in done if each.plain.failed]
    first = median(each.ours.first_failure or each.ours.seconds for each in breaking)
    plain = median(each.plain.seconds for each in breaking)
    testmon = median([each.testmon.seconds for each in breaking if each.testmon] or [nan])
    shares = [(each.kind, each.ours.seconds / each.plain.seconds) for each in done]
    in_functions = median(share for kind, share in shares if kind == "function")

    def right(finishes: list[Finish | None]) -> str:
        pairs = zip(finishes, done, strict=True)
        return f"{sum(bool(f) and f.failed == each.plain.failed for f, each in pairs)}"

    def overall(finishes: list[Finish | None]) -> str:
        return f"{median([each.seconds for each in finishes if each] or [nan]):.2f} s"

    return {
        "edits": f"{len(done)}",
        "edits that break a test": f"{len(breaking)}",
        "failing set equals pytest's: threadnote": right([each.ours for each in done]),
        "failing set equals pytest's: testmon": right([each.testmon for each in done]),
        "threadnote green again once undone": f"{sum(each.green_again for each in done)}",
        "breaking edits: threadnote's first failure": f"{first:.2f} s",
        "breaking edits: pytest finishes": f"{plain:.2f} s ({plain / first:.1f}x)",
        "breaking edits: testmon finishes": f"{testmon:.2f} s ({testmon / first:.1f}x)",
        "all edits: threadnote's verdict": overall([each.ours for each in done]),
        "all edits: pytest finishes": overall([each.plain for each in done]),
        "all edits: testmon finishes": overall([each.testmon for each in done]),
        "verdict over pytest's time: edits in functions": f"{in_functions:.2f}x",
        "verdict over pytest's time: the worst edit": f"{max(it for _, it in shares):.2f}x",
        "edits over 1.3x": f"{sum(share > 1.3 for _, share in shares)}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=" or ".join(PROJECTS))
    parser.add_argument("--edits", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--python", default=sys.executable, help="the projects' interpreter")
    parser.add_argument("--testmon", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    columns = {}
    for name in options.projects or PROJECTS:
        done = []
        with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
            done.extend(trials(name, options, Path(scratch)))
        columns[f"{name} {PROJECTS[name].version}"] = figures(done)
    labels = next(iter(columns.values()))
    rows = [[label, *(column[label] for column in columns.values())] for label in labels]
    wanted = [row for row in rows if options.testmon or "testmon" not in row[0]]
    print_table(["times are medians", *columns], wanted)


if __name__ == "__main__":
    main()
