"""A teammate's citations, checked against my own checkout."""

import json

import pytest

from tests.support.cli import Cli
from tests.support.git import commit, git, make_repository

CODE = {"tax.py": "import math\n\n\ndef tax(x):\n    return x * 2\n", "cart.py": "LIMIT = 1\n"}


@pytest.fixture
def build(cli, remote, tmp_path):
    """Another home, in its own clone under another name, that has joined the team."""
    theirs = make_repository(tmp_path / "shop", CODE)
    cli.json("share", "init", remote.url)
    for text, cite in (("Tax [is] doubled", "tax.py::tax"), ("One item", "cart.py")):
        note = cli.json("remember", text, "--topic", cite[:3], "--cite", cite, cwd=theirs)
        cli.json("share", "publish", note["id"])
    git(tmp_path, "clone", theirs, "workspace")
    build = Cli(tmp_path / "build", tmp_path / "workspace")
    build.json("share", "init", remote.url)
    return build


def test_citations_travel_without_the_code(build, remote):
    file = remote.read("durable/projects/shop/tax.md")
    assert "\ncites: {" in file and "x * 2" not in file
    assert [each["evidence_state"] for each in build.json("check", "--team")["memories"]] == [
        "fresh"
    ] * 2


def test_a_build_is_told_what_its_change_made_stale(build):
    commit(build.cwd, {"cart.py": "LIMIT = 2\n"})
    git(build.cwd, "switch", "--create", "change")
    build.json("remember", "My own", "--cite", "tax.py")
    commit(build.cwd, {"tax.py": CODE["tax.py"].replace("2", "3")})
    assert build.json("check", "--team", "default", exit_code=1)["doubtful"] == 2
    said = build("check", "--team", "--base", "main")
    assert (
        said.exit_code == 1 and "+    return x * 3" in said.stdout and "One item" not in said.stdout
    )
    [run] = json.loads(build("check", "--team", "--base", "main", "--format", "sarif").stdout)[
        "runs"
    ]
    [result] = run["results"]
    assert result["ruleId"] == "note-stale"
    assert r'changed. The note "Tax \[is\] doubled' in result["message"]["text"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("tax.py", 4)
    assert build("check", "--team", "--base", "nowhere").exit_code == 2


def test_a_build_in_no_team_does_not_pass(cli):
    assert cli.json("check", "--team", exit_code=1)["error"]["code"] == "team_not_found"
