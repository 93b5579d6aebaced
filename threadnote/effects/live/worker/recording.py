"""A session that collects as plain pytest does, runs what the host chooses, and records it."""

from __future__ import annotations

import os
import sys
from typing import Any

import pytest

from .leftovers import Leftovers
from .recorder import Input
from .session import Session, Wrapper

_FOLDER_MAKERS = ("tmp_path_factory", "tmpdir_factory")


class RecordingSession(Session):
    def begin(self) -> None:
        self._numbers: dict[Input, int] = {}
        self._fixtures: dict[Any, set[Input]] = {}
        self._openers: dict[Any, str] = {}
        self._leftovers = Leftovers(self.places)
        # What ran before calls were recorded counts whole.
        self._inputs: set[Input] = {("file", p, 0) for p in (*self.loaded, *self.places.packages)}
        self.recorder.start_tracing()

    def run_tests(self, session: Any) -> None:
        if session.config.inipath is not None:
            settings = str(session.config.inipath)
            self._inputs.add(("file", self.places.source_name(settings) or settings, 0))
        self.channel.send(
            "collected",
            tests=[[self.id_of(item), _marks_of(item)] for item in session.items],
            errors=self.errors,
            libraries=self._libraries(),
            **self._numbered(self._take()),
        )
        self.errors = []
        wanted = set(self.channel.receive()["run"])
        chosen = [item for item in session.items if self.id_of(item) in wanted]
        if chosen:
            self._left_something(None)
        for item, following in zip(chosen, [*chosen[1:], None]):
            self._run(item, following)

    def _run(self, item: Any, following: Any) -> None:
        self._inputs = set().union(*self._fixtures.values())
        self.recorder.resume()
        result = self.run_test(item, following)
        inputs = self._take()
        closes = self._close_fixtures()
        left = self._left_something(item)
        self.channel.send(
            "result", **result, leaves_state=left, closes=closes, **self._numbered(inputs)
        )

    def _close_fixtures(self) -> list[str]:
        """Forget the shared fixtures that were torn down, and give the tests that set them up."""
        ended = [each for each in self._fixtures if each.cached_result is None]
        for each in ended:
            del self._fixtures[each]
        return [self._openers.pop(each) for each in ended if each in self._openers]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        """A shared fixture runs once, and counts for every test that runs while it lives."""
        if fixturedef.scope == "function":
            yield
            return
        before = self._take()
        self.recorder.resume()
        outcome = yield
        self._fixtures[fixturedef] = self._take()
        if self._result:
            self._openers[fixturedef] = self._result["id"]
        self._inputs = before | self._fixtures[fixturedef]
        if outcome.excinfo is None:
            with self.recorder.paused():
                self._leftovers.watch(outcome.get_result())
        self.recorder.resume()

    def _take(self) -> set[Input]:
        inputs, self._inputs = self._inputs | self.recorder.take(), set()
        return inputs

    def _left_something(self, item: Any) -> bool:
        with self.recorder.paused():
            written = self.recorder.take_written()
            factory = getattr(item and item.config, "_tmp_path_factory", None)
            scratch = getattr(factory, "_basetemp", None)
            left_files = any(self._lasts(path, scratch) for path in written)
            return self._leftovers.changed() or left_files

    def _lasts(self, path: str, scratch: object) -> bool:
        """Whether a later test could find what was written at `path`."""
        if scratch is not None and path.startswith(str(scratch)):
            # Each test has its own folder there, unless a shared fixture has made one.
            return any(name in _FOLDER_MAKERS for each in self._fixtures for name in each.argnames)
        return os.path.isfile(path)

    def _numbered(self, inputs: set[Input]) -> dict[str, Any]:
        """Each input is spelled out once, and is a number from then on."""
        new = [each for each in inputs if each not in self._numbers]
        for each in new:
            self._numbers[each] = len(self._numbers)
        return {"new_inputs": new, "inputs": [self._numbers[each] for each in inputs]}

    def _libraries(self) -> list[str]:
        """The modules that a scout can load while it waits."""
        return [
            name
            for name, module in sys.modules.copy().items()
            if type(module) is type(sys)
            and self.places.is_library(vars(module).get("__file__") or "")
            and not name.startswith(("_threadnote", "__"))
        ]


def _marks_of(item: Any) -> list[str]:
    return sorted({mark.name for mark in item.iter_markers()})
