"""A feature that is not in use is not even imported."""

import subprocess
import sys

import pytest

from tests.support.git import make_repository, write

PROGRAM = """
import sys
import threadnote

with threadnote.open_sync(sys.argv[1]) as tn:
    tn.remember("Work on deploys goes through helm", project="shop")
    assert tn.recall("where did work on deploys stop?", project="shop", threshold=0).results
    print(*sys.modules)
"""


def test_remember_and_recall_import_no_feature_that_is_not_in_use(tmp_path):
    command = [sys.executable, "-c", PROGRAM, str(tmp_path)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    features = [name for name in modules if name.startswith("threadnote.operations.features.")]
    assert features == ["threadnote.operations.features.in_use"]


COMMAND = """
import atexit, runpy, sys

atexit.register(lambda: print(*sys.modules, file=sys.stderr))
runpy.run_module("threadnote", run_name="__main__")
"""


@pytest.mark.parametrize(
    "words",
    [
        *("remember Tests", "recall payments", "read pay", "list", "list --doubted"),
        *("check", "status", "forget pay"),
    ],
)
def test_a_command_imports_no_feature_that_is_not_in_use(cli, tmp_path, words):
    shop = make_repository(tmp_path / "shop", {"pay.py": "ATTEMPTS = 3\n"})
    cli("remember", "Payments are careful", "--topic", "pay", "--cite", "pay.py", cwd=shop)
    write(shop, {"pay.py": "ATTEMPTS = 5\n"})
    command = [sys.executable, "-c", COMMAND, *cli.arguments(*words.split())]
    done = subprocess.run(command, capture_output=True, text=True, cwd=shop, check=False)
    assert done.returncode == (1 if words == "check" else 0), done.stderr
    modules = set(done.stderr.split())
    assert "threadnote.surfaces.presenters.lines" in modules
    features = {name for name in modules if name.startswith("threadnote.operations.features.")}
    # These two belong to no one feature: they ask which are in use.
    shared = {"in_use", "erasing"} if words == "forget pay" else {"in_use"}
    assert {name.rpartition(".")[2] for name in features} <= shared
