"""The pytest plugin that every kind of worker is built on."""

from __future__ import annotations

import gc
import importlib
import os
from collections.abc import Generator
from contextlib import suppress
from time import perf_counter
from typing import Any

import pytest

from .bytecode import ModuleCode, discard_compiled
from .channel import Channel
from .failures import describe_error, describe_report
from .places import Places
from .recorder import Recorder

Wrapper = Generator[None, Any, None]

# The project's options that would stop early, run elsewhere, wait for a person or write reports.
_OVERRIDES = {
    "maxfail": 0,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "looponfail": False,
    "usepdb": False,
    "trace": False,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "cacheclear": False,
    "testmon": False,
    "no_cov": True,
    "xmlpath": None,
    "htmlpath": None,
    "tbstyle": "no",
    "color": "no",
}
_WORDED_BY_PYTEST = ("FixtureLookupError", "DocTestFailure", "UnexpectedException", "Multiple")


class Session:
    collects_ahead = False

    def __init__(
        self,
        channel: Channel,
        places: Places,
        recorder: Recorder,
        preload: list[str],
        modules: dict[str, list[ModuleCode]],
    ) -> None:
        self.modules = modules
        self.channel = channel
        self.places = places
        self.recorder = recorder
        self.preload = preload
        self.job: dict[str, Any] = {}
        self.loaded: set[str] = set()
        self.errors: list[dict[str, Any]] = []
        self.finished = False
        self._result: dict[str, Any] = {}
        self._paths: dict[str, str] = {}

    def warm_up(self) -> None:
        """Called before the job arrives, so that a subclass can prepare while idle."""

    def await_job(self) -> None:
        self.job = self.channel.receive()
        if self.loaded.intersection(self.job["changed"]):
            # Plugins of the project's own are loaded before any job, and one is out of date.
            os._exit(0)
        with self.recorder.paused():
            discard_compiled([each for each in self.job["changed"] if each.endswith(".py")])
        importlib.invalidate_caches()

    def begin(self) -> None:
        """Called just before the project is loaded."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Wrapper:
        _override(early_config.known_args_namespace)
        self.warm_up()
        self.loaded = {path for kind, path, _ in self.recorder.take() if kind in ("code", "file")}
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        if not self.collects_ahead:
            self.await_job()
            self.channel.send("accepted")
        self.begin()
        outcome = yield
        if outcome.excinfo is not None:
            error = outcome.excinfo[1]
            self._note_error(None, error.__cause__ or error)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        _override(config.option)
        yield

    def pytest_sessionstart(self, session: Any) -> None:
        # Do not overwrite the user's `pytest --last-failed` cache.
        for name in ("lfplugin", "nfplugin"):
            if session.config.pluginmanager.has_plugin(name):
                session.config.pluginmanager.unregister(name=name)

    def pytest_internalerror(self, excinfo: Any) -> None:
        self._note_error(None, excinfo.value)

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if isinstance(node, pytest.Collector):
            error = call.excinfo.value
            wrapped = isinstance(error, node.CollectError) or hasattr(error, "cause")
            cause = (error.__cause__ or error.__context__) if wrapped else None
            self._note_error(self.id_of(node) or None, cause or error)

    def _note_error(self, node_id: str | None, error: BaseException) -> None:
        if not isinstance(error, KeyboardInterrupt):
            with self.recorder.paused():
                self.errors.append({"id": node_id, **describe_error(error, self.places)})

    def id_of(self, node: Any) -> str:
        """The node id as pytest prints it: relative to where it was started."""
        file, separator, rest = str(node.nodeid).partition("::")
        if file not in self._paths:
            self._paths[file] = str(node.config.cwd_relative_nodeid(file)).replace(os.sep, "/")
        return "" if self._paths[file] == "." else self._paths[file] + separator + rest

    def run_tests(self, session: Any) -> None:
        raise NotImplementedError

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        # The host interrupts a run that is outdated, and pytest would take long to describe that.
        with suppress(KeyboardInterrupt):
            self.run_tests(session)
            self.finished = True
        # pytest ends with several full collections of garbage, for which nobody should wait.
        gc.freeze()
        return True

    def run_test(self, item: Any, following: Any) -> dict[str, Any]:
        self.channel.send("started", id=self.id_of(item))
        self._result = result = {"id": self.id_of(item), "outcome": "passed", "failure": None}
        started = perf_counter()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        return {**result, "seconds": perf_counter() - started}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        outcome = yield
        if outcome.excinfo is None and call.excinfo is not None:
            report = outcome.get_result()
            if report.failed and not call.excinfo.typename.startswith(_WORDED_BY_PYTEST):
                with self.recorder.paused():
                    report.threadnote_failure = describe_error(call.excinfo.value, self.places)

    def pytest_runtest_logreport(self, report: Any) -> None:
        result = self._result
        if report.failed and report.when == "teardown":
            result["teardown_failed"] = True
        if result.get("outcome") == "failed":
            return
        if report.failed:
            with self.recorder.paused():
                failure = getattr(report, "threadnote_failure", None) or describe_report(report)
            result.update(outcome="failed", failure=failure)
        elif report.skipped and not hasattr(report, "context"):  # One subtest is not the test.
            result["outcome"] = "skipped"

    def finish(self, status: int) -> None:
        self.channel.send("done", finished=self.finished, errors=self.errors, status=status)


def _override(options: Any) -> None:
    for name, value in _OVERRIDES.items():
        if hasattr(options, name):
            setattr(options, name, value)
