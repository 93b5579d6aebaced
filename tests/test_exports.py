"""`threadnote.problems` and `threadnote.results` are whole, and the public modules are lazy."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from typing import get_args, get_type_hints

import attrs
import pytest

from threadnote import Problem
from threadnote.operations.catalog import LISTED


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
