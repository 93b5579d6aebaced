"""The public modules export what the docs promise, and import it only when it is used."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from typing import get_args, get_type_hints

import attrs
import pytest

from threadnote import Problem
from threadnote.operations.catalog import LISTED

# The names that released docs show. To remove one, give its upgrade step in CHANGELOG.md.
DOCUMENTED = {
    "threadnote": "Failure Outcome Problem Success ThreadnoteError open open_asyncio open_sync",
    "threadnote.effects": """
        Command Env FileLock Files HasCommand HasFileLock HasHttp HasTime Http Ids Ok Schedule
        Services Time exponential fallible gather poll race repeat retry spaced within""",
    "threadnote.problems": """
        BranchConflict CommandProblem FileProblem HttpProblem LeaseLost LockTimedOut NoteNotFound
        PatchRefused RunBusy SecretInState""",
    "threadnote.results": "Recalled",
    "threadnote.workflow": """
        BranchConflict Context Event Graph LeaseLost Manager Patch PatchRefused Plugin RunBusy
        Schedule SecretInState commit emit exponential path_of propose spaced thaw""",
    "threadnote.testing": """
        FakeEmbedder FakeFiles FakeModel FakeOpenViking FakeTime Interrupted Sandbox
        cancelled_at""",
    "threadnote.testing.contracts": "FilesContract",
    "threadnote.testing.fixtures": "memory sandbox user_home",
    "threadnote.testing.machine": "MemoryMachine",
    "threadnote.testing.strategies": "atom_graphs json_values memories patches queries workflows",
    "threadnote.integrations.langgraph": "ThreadnoteStore",
    "threadnote.integrations.tools": "Toolbox",
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_documented_names_are_exported_and_every_export_exists(name):
    module = import_module(name)
    assert set(DOCUMENTED[name].split()) <= set(module.__all__)
    assert [export for export in module.__all__ if not hasattr(module, export)] == []


def problems():
    found = set()
    for layer in map(
        import_module, ["threadnote.pure", "threadnote.effects", "threadnote.operations"]
    ):
        for module in pkgutil.walk_packages(layer.__path__, f"{layer.__name__}."):
            # The pytest worker is a program for another interpreter.
            if ".live.worker" not in module.name:
                values = vars(import_module(module.name)).values()
                found |= {it for it in values if isinstance(it, type) and issubclass(it, Problem)}
    return found - {Problem}


def results():
    found, waiting = set(), [entry.operation.result for entry in LISTED.values()]
    while waiting:
        waiting += get_args(kind := waiting.pop())
        if isinstance(kind, type) and attrs.has(kind) and kind not in found:
            found.add(kind)
            waiting += get_type_hints(kind).values()
    return found


@pytest.mark.parametrize("classes", [problems, results])
def test_none_is_missing(classes):
    module, expected = import_module(f"threadnote.{classes.__name__}"), classes()
    assert len(expected) > 50
    missing = [it for it in expected if getattr(module, it.__name__, None) is not it]
    assert missing == [], f"Give each a name of its own, and add it to {classes.__name__}.pyi"


def test_only_what_is_used_is_imported():
    code = """
import sys, threadnote.effects, threadnote.problems, threadnote.results
assert not {"trio", "attrs"} & sys.modules.keys()
from threadnote.effects import Services
from threadnote.problems import LockTimedOut
print([it for it in sys.modules if it.startswith(("threadnote.operations", "sqlite3"))])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_an_unknown_name_is_an_import_error():
    with pytest.raises(ImportError, match="NoSuchProblem"):
        from threadnote.problems import NoSuchProblem  # noqa: F401
