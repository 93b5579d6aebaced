import json
import sys

import pytest

from tests.support.live import CALCULATOR, quick_start, replace, write  # noqa: F401


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "project", CALCULATOR)


def test_watch_prints_a_line_an_event_and_a_verdict_after_every_save(cli, root):
    def until_verdict():
        events = []
        # As `| tee` would: our own words in the tree must not count as a save.
        with (root / "events.jsonl").open("ab") as copy:
            while not events or events[-1]["event"] != "verdict":
                copy.write(line := watcher.stdout.readline())
                events.append(json.loads(line))
        return events

    (root / "events.jsonl").write_text('{"event": "discovery", "state": "disabled"}\n')
    with cli.spawn("watch", root, "--python", sys.executable, "--json") as watcher:
        try:
            assert until_verdict()[-1]["verdict"] == "all_passed"
            replace(root / "calc.py", "a + b", "a - b")
            *events, verdict = until_verdict()
            tests = {(each["id"], each["outcome"]) for each in events if each["event"] == "test"}
            assert tests == {("test_calc.py::test_add", "failed")}
            assert verdict["failed"] == ["test_calc.py::test_add"]
            (root / "README.md").write_text("Words")
            verdict = until_verdict()[-1]
            assert (verdict["verdict"], verdict["ran"]) == ("some_failed", 0)
            assert verdict["changed"] == ["README.md"]
        finally:
            watcher.terminate()


def test_one_run_and_then_its_stored_results(cli, root):
    assert "no tests have run here yet" in cli("live", "status", cwd=root).stdout
    assert cli("watch", "--once", "--python", sys.executable, cwd=root).exit_code == 0
    replace(root / "calc.py", "a + b", "a - b")
    assert "Waiting: 1 test: it ran calc.py::add" in cli("live", "trace", cwd=root).stdout

    ran = cli("watch", "--once", cwd=root)
    assert ran.exit_code == 1
    assert "✗ test_calc.py::test_add  test_calc.py:4\n      AssertionError: assert -1" in ran.stdout
    assert ran.stdout.count("✗") == 1
    assert "FAIL 1 of 2 failed" in cli("live", "status", cwd=root).stdout
    assert cli.json("live", "list", "--status", "failed", cwd=root)["total"] == 1
    assert "test_calc.py:4: in test_add" in cli("live", "explain", "add", cwd=root).stdout
    assert "Did you mean" in cli("live", "explain", "test_calc.py::test_mull", cwd=root).stderr
    assert cli("live", "policy", "unit", "sometimes", cwd=root).exit_code == 2
