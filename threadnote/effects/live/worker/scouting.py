"""A session that looks for one failure as soon as it can, and records nothing.

It loads libraries before the project does, collects only what it runs and runs that out of order,
so what it finds is provisional.
"""

from __future__ import annotations

import gc
import importlib
import os
import sys
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from time import perf_counter
from typing import Any

import pytest

from .session import Session, Wrapper


class ScoutingSession(Session):
    def warm_up(self) -> None:
        for name in self.preload:
            if name not in sys.modules:
                # A library that needs the project's set-up first is left for the project to load.
                with suppress(Exception):
                    importlib.import_module(name)
        gc.freeze()

    def begin(self) -> None:
        self._file = ""
        self._folders: dict[object, object] = {}
        self._wanted = {name for each in self.job["first"] for name in _names_in(each)}

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.addinivalue_line("filterwarnings", "ignore::pytest.PytestAssertRewriteWarning")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        on_the_way = (self._file + os.sep).startswith(os.path.join(collection_path, ""))
        return None if on_the_way or collection_path.name == "__init__.py" else True

    @pytest.hookimpl(hookwrapper=True, optionalhook=True)
    def pytest_collect_directory(self, path: Path) -> Wrapper:
        """Reuse folder nodes across collections: a conftest's fixtures belong to the first one."""
        outcome = yield
        outcome.force_result(self._folders.setdefault(path, outcome.get_result()))

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        return None if name in self._wanted else []

    def run_tests(self, session: Any) -> None:
        deadline = perf_counter() + self.job["seconds"]
        items: dict[str, Any] = {}
        collected = set()
        for file, group in groupby(self.job["first"], lambda each: each.partition("::")[0]):
            self._file = os.path.normpath(os.path.join(self.places.root, file))
            if file not in collected and os.path.isfile(self._file):
                collected.add(file)
                found = session.perform_collect([self._file])
                items.update((self.id_of(item), item) for item in found)
            chosen = [items[each] for each in group if each in items]
            for item, following in zip(chosen, [*chosen[1:], None]):
                result = self.run_test(item, following)
                self.channel.send("result", **result)
                news = result["outcome"] == "failed" and result["id"] not in self.job["failing"]
                if news or perf_counter() > deadline:
                    return
            if self.errors:
                return


def _names_in(node_id: str) -> list[str]:
    return node_id.partition("::")[2].partition("[")[0].split("::")
