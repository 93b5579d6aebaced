"""A session that collects as plain pytest does, runs what the host chooses, and records it."""

from __future__ import annotations

import gc
import os
import sys
from time import perf_counter
from typing import Any

import pytest

from .leftovers import UNKNOWN, Leftovers
from .recorder import SERVICE, Input
from .reloading import Reloader, can_wait
from .session import Session, Wrapper

_FOLDER_MAKERS = ("tmp_path_factory", "tmpdir_factory")


class RecordingSession(Session):
    def begin(self) -> None:
        self._began = perf_counter()
        self._numbers: dict[Input, int] = {}
        self._fixtures: dict[Any, set[Input]] = {}
        self._openers: dict[Any, str] = {}
        self._leftovers = Leftovers(self.places, self.modules)
        # Files that ran before call recording began count as whole-file inputs.
        self._inputs: set[Input] = {("file", p, 0) for p in (*self.loaded, *self.places.packages)}
        self.recorder.take_written()
        self.recorder.start_tracing()

    def run_tests(self, session: Any) -> None:
        found = self._describe_collection(session)
        self.channel.send("collected", **found, **self._numbered(self._inputs))
        self.errors = []
        orders = self.channel.receive()
        wanted, reserve = set(orders["run"]), set(orders["reserve"])
        named = zip(session.items, (name for name, _ in found["tests"]))
        plan = [(item, name in wanted) for item, name in named if name in wanted or name in reserve]
        if wanted:
            self._settle()
            self._run_all(plan, dict(orders["expected"]))

    def _describe_collection(self, session: Any) -> dict[str, Any]:
        if session.config.inipath is not None:
            settings = str(session.config.inipath)
            self._inputs.add(("file", self.places.source_name(settings) or settings, 0))
        self._inputs = self._take()
        with self.recorder.paused():
            written = self.recorder.take_written()
            wrote = any(self.places.name(path) or os.path.isfile(path) for path in written)
            waits = not wrote and can_wait(self._inputs, self.modules)
        return {
            "tests": [[self.id_of(item), _marks_of(item)] for item in session.items],
            "errors": self.errors,
            "libraries": self._libraries(),
            "can_wait": waits,
            "seconds": perf_counter() - self._began,
        }

    def _settle(self) -> None:
        """Record the state before the first test, and exclude it from garbage collection."""
        self._left_by(None)
        gc.freeze()

    def _run_all(self, plan: list[tuple[Any, bool]], expected: dict[str, str | None]) -> None:
        """Run the wanted tests. Once one leaves different state than before, run all later ones."""
        places = [number for number, (_, wanted) in enumerate(plan) if wanted][::-1]
        while places:
            place = places.pop()
            item, following = plan[place][0], plan[places[-1]][0] if places else None
            left, closes = self._run(item, following)
            rest = range(len(plan) - 1, place, -1)
            name = self.id_of(item)
            differs = name in expected and (left == UNKNOWN or left != expected[name])
            if differs and len(rest) > len(places):
                after = plan[place + 1][0]
                # Otherwise the host starts another run, in which fixtures live as long as ever.
                if after is following or (not closes and _may_run_between(item, after, following)):
                    places = list(rest)

    def _run(self, item: Any, following: Any) -> tuple[str | None, list[str]]:
        self._inputs = set().union(*self._fixtures.values())
        self.recorder.resume()
        result = self.run_test(item, following)
        inputs = self._take()
        closes = self._close_fixtures()
        left = self._left_by(item)
        self.channel.send("result", **result, left=left, closes=closes, **self._numbered(inputs))
        return left, closes

    def _close_fixtures(self) -> list[str]:
        """Forget the shared fixtures that were torn down, and give the tests that set them up."""
        ended = [each for each in self._fixtures if each.cached_result is None]
        for each in ended:
            del self._fixtures[each]
        return [self._openers.pop(each) for each in ended if each in self._openers]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        """Record a shared fixture's inputs, which count for every test that runs while it lives."""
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
                name = f"{fixturedef.baseid} {fixturedef.argname}"
                self._leftovers.watch(outcome.get_result(), name)
        self.recorder.resume()

    def _take(self) -> set[Input]:
        inputs, self._inputs = self._inputs | self.recorder.take(), set()
        return inputs

    def _left_by(self, item: Any) -> str | None:
        with self.recorder.paused():
            written = self.recorder.take_written()
            factory = getattr(item and item.config, "_tmp_path_factory", None)
            scratch = getattr(factory, "_basetemp", None)
            left_files = any(self._lasts(path, scratch) for path in written)
            left = self._leftovers.left(item.nodeid if item else "")
            return UNKNOWN if left_files else left

    def _lasts(self, path: str, scratch: object) -> bool:
        """Whether a later test could find what was written at `path`."""
        if scratch is not None and path.startswith(str(scratch)):
            # Each test has its own folder there, unless a shared fixture has made one.
            return any(name in _FOLDER_MAKERS for each in self._fixtures for name in each.argnames)
        return os.path.isfile(path)

    def _numbered(self, inputs: set[Input]) -> dict[str, Any]:
        """Encode inputs for the host: each is sent in full once, and afterwards by its number."""
        inputs.discard(SERVICE)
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


class CollectedSession(RecordingSession):
    """A session that collects before a save, then reloads the functions that the save changed."""

    collects_ahead = True

    def _describe_collection(self, session: Any) -> dict[str, Any]:
        found = super()._describe_collection(session)
        if self.errors or not found["can_wait"]:
            os._exit(0)
        with self.recorder.paused():
            reloader = Reloader(self.modules)
            self._settle()
            self.await_job()
            try:
                moved = reloader.reload(self.job["digests"])
            except Exception:
                os._exit(0)
        self.channel.send("accepted")
        self._inputs = {moved.get(each, each) for each in self._inputs}
        return found


def _may_run_between(item: Any, between: Any, following: Any) -> bool:
    """Whether a test can be slipped in between two others without getting the wrong fixtures.

    After `item`, pytest keeps the modules and classes that it shares with `following` set up.
    """
    kept = set(item.listchain()) & set(following.listchain() if following else ())
    return kept <= set(between.listchain())


def _marks_of(item: Any) -> list[str]:
    return sorted({mark.name for mark in item.iter_markers()})
