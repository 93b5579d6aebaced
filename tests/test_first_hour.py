"""The session in docs/first-hour.md is replayed in order, and prints the lines that it shows."""

import re
import shlex
from pathlib import Path

from tests.support.git import commit, git, make_repository

PAGE = Path(__file__).parent.parent / "docs" / "first-hour.md"
PAYMENTS = """\
def retry_delays():
    attempts = 3
    return [2**n for n in range(attempts)]
"""
# Ids, commits, dates and scores differ from one run to the next.
VARYING = re.compile(r"tn_[0-9a-f]{16}|\b[0-9a-f]{7}\b|\d{4}-\d\d-\d\d|\b[01]\.\d\d\b")


def make_shop(folder):
    """The repository that the page describes."""
    files = {
        "README.md": "# Shop\n\n## Deploys\n\nDeploys go through helm, never kubectl.\n",
        "CLAUDE.md": "- Payments are in `payments.py`.\n- Deploy with helm.\n"
        "- Run tests: `make test`\n",
        "Makefile": "test:\n\tpytest\n",
        "payments.py": PAYMENTS,
    }
    make_repository(folder, files)
    git(folder, "rm", "Makefile")
    commit(folder, {"justfile": "test:\n    pytest\n"})
    return folder


def session():
    """Each command that the page shows, as words, with the lines shown after it."""
    blocks = re.findall(r"^```console\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)
    for entry in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]:
        command, *shown = entry.splitlines()
        yield shlex.split(command), shown


def comparable(text):
    return " ".join(VARYING.sub("_", text).split())


def test_each_command_prints_what_the_page_shows(cli, user_home, tmp_path):
    shop = make_shop(tmp_path / "shop")
    (user_home / ".claude").mkdir()
    steps = list(session())
    assert len(steps) > 5
    for (program, *words), shown in steps:
        if program == "sed":
            _, old, new, _ = words[-2].split("/")
            path = shop / words[-1]
            path.write_text(path.read_text().replace(old, new))
            continue
        assert program == "threadnote"
        done = cli(*words, cwd=shop)
        assert done.exit_code == (1 if words in (["lint"], ["check"]) else 0), done.output
        printed = done.output.replace(str(user_home), "/home/ada").replace("/tester/", "/ada/")
        for line in shown:
            assert comparable(line) in comparable(printed), words
