"""`threadnote workflow ...`, and the example in the docs."""

import json
import re
import sys

import pytest

FLOWS = """
from threadnote.workflow import Graph, Patch

async def tick(ctx):
    return [Patch("inc", "data.n", 1), Patch("append", "data.seen", (ctx.version,))]

async def approve(ctx):
    return Patch("set", "data.answer", [await ctx.ask("Ship?"), len(ctx.injected["key"].value)])

count = Graph("count").node("tick", tick).edge("tick", "tick", when=lambda ctx: ctx.data["n"] < 3)
ship = Graph("ship").node("approve", approve)
broken = Graph("broken").node("a", lambda ctx: 1 / 0)
lost = Graph("lost").node("a", tick).edge("a", "b")
"""


@pytest.fixture(autouse=True)
def flows(tmp_path, monkeypatch):
    (tmp_path / "flows.py").write_text(FLOWS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("flows", None)


def test_a_run_is_listed_shown_forked_and_drawn(cli, tmp_path):
    ran = cli("workflow", "run", "flows:count", "--data", '{"n": 0}', "--run-id", "r", "--verbose")
    assert "r is completed at version 3" in ran.stdout
    assert ran.stderr.splitlines() == ["r 1: tick", "r 2: tick", "r 3: tick"]
    shown = cli.json("workflow", "show", "r", "--version", 2, "--since", 0, "--limit", 1)
    assert shown["state"]["data"] == {"n": 2, "seen": [{"$tuple": [0]}, {"$tuple": [1]}]}
    assert [step["version"] for step in shown["journal"]] == [2]
    assert shown["diff"][0] == {"path": "data.n", "kind": "changed", "before": 0, "after": 2}
    assert "~ data.n 2 -> 3" in cli("workflow", "show", "r").stdout
    assert "r2 is stopped" in cli("workflow", "fork", "r", "--version", 1, "--new-id", "r2").stdout
    page = cli.json("workflow", "list", "--limit", 1)
    assert (page["runs"][0]["forked_from"], page["total"], page["next_offset"]) == ("r@1", 2, 1)
    assert "1 of 1 run." in cli("workflow", "list", "--status", "stopped").stdout
    assert cli.json("workflow", "resume", "r2")["data"]["n"] == 3
    drawn = cli.json("workflow", "diagram", "flows.py:count")
    (tmp_path / "flows.py").unlink()
    del sys.modules["flows"]
    assert cli.json("workflow", "graph", "r") == drawn
    assert "Would erase 2" in cli("workflow", "prune", "--older-than-days", 0, "--dry-run").stdout
    assert cli.json("workflow", "prune")["run_ids"] == []
    assert len(cli.json("workflow", "prune", "--older-than-days", 0)["run_ids"]) == 2


def test_a_worker_runs_the_queue_and_picks_up_an_answer(cli, monkeypatch):
    monkeypatch.setenv("SHIP_KEY", "1234")
    secret = ("--secret", "key=SHIP_KEY")
    worker = ("workflow", "worker", "flows:ship", "flows:count", "--until-idle", *secret)
    for run_id in ("r", "dropped"):
        cli.json("workflow", "run", "flows:ship", "--queue", "--run-id", run_id, *secret)
    assert "dropped is cancelled" in cli("workflow", "cancel", "dropped").stdout
    assert "Left 1 paused" in cli(*worker).stdout
    assert "1:approve asks: Ship?" in cli("workflow", "show", "r").stdout
    assert cli.json("workflow", "answer", "r", "yes")["status"] == "queued"
    assert "not waiting" in cli("workflow", "answer", "r", "no").stderr
    assert cli.json(*worker) == {"runs": {"completed": 1}}
    assert cli.json("workflow", "show", "r")["state"]["data"] == {"answer": ["yes", 4]}


def test_a_failed_run_shows_where_and_exits_1(cli):
    ran = cli("workflow", "run", "flows:broken", "--run-id", "r")
    assert ran.exit_code == 1
    assert "flows.py" in ran.stdout
    assert "ZeroDivisionError" in ran.stdout
    assert "threadnote workflow resume r" in ran.stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["flows"], "module:name"),
        (["nowhere:graph"], "No module named 'nowhere'"),
        (["nowhere.py:graph"], "there is no file"),
        (["flows:nothing"], "no attribute 'nothing'"),
        (["flows:tick"], "not a Graph"),
        (["flows:lost"], "names 'b'"),
        (["flows:count", "--data", "{n: 1}"], "data: expected an object"),
        (["flows:count", "--secret", "UNSET_NAME"], "environment variable"),
    ],
)
def test_a_run_that_cannot_begin_says_why_and_leaves_nothing(cli, words, said):
    ran = cli("workflow", "run", *words)
    assert (ran.exit_code, said in ran.stderr) == (2, True), ran.stderr
    assert cli.json("workflow", "list")["total"] == 0


def test_the_example_asks_acts_and_remembers(cli, tmp_path, pytestconfig):
    source = f"{pytestconfig.rootpath}/docs/examples/approve_and_fix.py:graph"

    def python(code):
        return [sys.executable, "-Sc", code]

    fixes = [python(f"open('{name}', 'w')") for name in ("refused", "fixed")]
    data = json.dumps({"check": python("open('fixed')"), "fixes": fixes})
    assert "is paused" in cli("workflow", "run", source, "--data", data, "--run-id", "r").stdout
    assert "is paused" in cli("workflow", "resume", "r", "--answer", "no").stdout
    end = cli.json("workflow", "resume", "r", "--answer", "yes")
    assert (end["run"]["status"], (tmp_path / "refused").exists()) == ("completed", False)
    assert cli.json("read", end["data"]["note"])["text"].startswith("To fix")
    (tmp_path / "fixed").unlink()
    assert "asks: To fix" in cli("workflow", "run", source, "--data", data).stdout


def test_the_manual_opens_with_a_program_that_runs(pytestconfig, capsys):
    manual = (pytestconfig.rootpath / "docs" / "workflows.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert capsys.readouterr().out == "completed {'n': 3}\n{'n': 2}\n"
