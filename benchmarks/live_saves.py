"""The first failure when saves come in quick succession, on a suite that has a slow test.

    python -m benchmarks.live_saves

The suite is sqlparse's, with one test added that formats a query and then waits for four seconds.
Like most tests of a service, it imports large libraries, which make each worker slow to start. It
runs in this interpreter, with its pytest plugins. Each save comes one second after a verdict.
"""

import pickle
import shutil
import sys
import time
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import live
from benchmarks.live_edits import Edit, edits

EDITS = 15
PAUSE_SECONDS = 1.0
PYTHON = Path(sys.executable)
SLOW_TEST = """
import time
import httpx2, mcp, numpy
import sqlparse

def test_a_slow_service():
    assert sqlparse.format("select 1", keyword_case="upper")
    time.sleep(4)
"""


def source() -> Path:
    return live.source_release(PYTHON, "sqlparse", live.PROJECTS["sqlparse"].version)


def copy_of_project(folder: Path, name: str) -> Path:
    (folder / "plugins").mkdir(exist_ok=True)
    (folder / "plugins/reporter.py").write_text(live.REPORTER)
    return shutil.copytree(source(), folder / name)


def breaking_edits() -> list[Edit]:
    """The first seeded edits inside functions that plain pytest shows to break a test."""
    kept = live.CACHE / f"breaking-{EDITS}.pickle"
    if not kept.exists():
        with TemporaryDirectory() as folder:
            root = copy_of_project(Path(folder), "plain")

            def breaks(edit: Edit) -> bool:
                with live.applied(edit, source(), root):
                    finish = live.run_pytest(PYTHON, root, 120)
                return bool(finish and finish.failed)

            seeded = (it for it in edits(source(), "sqlparse", [], 1) if it.kind == "function")
            kept.write_bytes(pickle.dumps(list(islice(filter(breaks, seeded), EDITS))))
    return pickle.loads(kept.read_bytes())


def first_failure_and_pytest(folder: Path) -> tuple[float, float]:
    """Seconds from a save to our first failure, as a median, and to the end of plain pytest."""
    chosen = breaking_edits()
    plain, ours = (copy_of_project(folder, name) for name in ("plain", "ours"))
    # Without the slow test, only so that pytest has its compiled files when it is timed.
    live.run_pytest(PYTHON, plain, 120)
    for root in (plain, ours):
        (root / "tests/test_slow.py").write_text(SLOW_TEST)
    with live.applied(chosen[0], source(), plain):
        whole = median(live.run_pytest(PYTHON, plain, 120).seconds for _ in range(3))
    firsts = []
    with live.watching(PYTHON, ours) as events:
        for edit in chosen:
            assert not live.await_verdict(events).failed
            time.sleep(PAUSE_SECONDS)
            with live.applied(edit, source(), ours):
                firsts.append(live.await_verdict(events).first_failure)
                time.sleep(PAUSE_SECONDS)
    print("first failures:", *(f"{each:.3f}" for each in firsts), file=sys.stderr)
    return median(firsts), whole


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        first, end = first_failure_and_pytest(Path(scratch))
    print(f"first failure {first:.3f} s, pytest's end {end:.2f} s: {end / first:.0f}x sooner")
