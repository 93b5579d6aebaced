"""Ways to record which functions ran. All leave `sys.settrace` to debuggers and coverage."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from . import probes

_FREE_TOOL_IDS = (4, 3)

# A file, and the first line of a function in it. Line 0 is the module itself.
Place = tuple[str, int]

# A substitute for `id`, which raises an audit event and so would call our hook each time.
identity = object.__hash__


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from codes_in(each)


def place_of(code: CodeType) -> Place:
    return code.co_filename, 0 if code.co_name == "<module>" else code.co_firstlineno


class Calls:
    """The base class of call recorders. It records nothing itself."""

    def follow(self, code: CodeType, is_ours: bool) -> bool:
        """Register project code that is about to run. Returns whether its calls will be seen."""
        return True

    def take(self) -> tuple[list[Place], bool]:
        """Stop recording. Returns the code that ran, and whether that list is surely complete."""
        return [], True

    def resume(self) -> None:
        """Start recording again."""

    def profiler_changed(self, caller: str) -> None:
        """Called when the module `caller` has called `sys.setprofile`."""


class MonitoredCalls(Calls):
    """Records calls with `sys.monitoring`, from Python 3.12.

    Each project function reports only its first call, and other functions report nothing.
    """

    def __init__(self) -> None:
        self._seen: list[CodeType] = []
        self._monitoring = monitoring = getattr(sys, "monitoring")  # noqa: B009
        self._tool = tool = next(n for n in _FREE_TOOL_IDS if monitoring.get_tool(n) is None)
        monitoring.use_tool_id(tool, "threadnote")
        events = monitoring.events
        self._events = events.PY_START | events.PY_RESUME
        note, disable = self._seen.append, monitoring.DISABLE

        def entered(code: CodeType, _: int) -> Any:
            note(code)
            return disable

        monitoring.register_callback(tool, events.PY_START, entered)
        monitoring.register_callback(tool, events.PY_RESUME, entered)
        monitoring.register_callback(tool, events.PY_THROW, lambda code, _, __: note(code))
        monitoring.set_events(tool, events.PY_THROW)

    def follow(self, code: CodeType, is_ours: bool) -> bool:
        for each in codes_in(code):
            self._monitoring.set_local_events(self._tool, each, self._events)
        return True

    def take(self) -> tuple[list[Place], bool]:
        seen = self._seen[:]
        del self._seen[: len(seen)]
        return [*map(place_of, seen)], True

    def resume(self) -> None:
        self._monitoring.restart_events()


class ProbedCalls(Calls):
    """Records calls with the probes that we compile into functions, before Python 3.12."""

    def follow(self, code: CodeType, is_ours: bool) -> bool:
        return is_ours

    def take(self) -> tuple[list[Place], bool]:
        return probes.take(), True


class ProfiledCalls(Calls):
    """Records calls with the C profiler, where probes cannot be used.

    The profiler costs a fraction of what a trace function does.
    """

    def __init__(self) -> None:
        from _lsprof import Profiler

        self._profiler = Profiler(subcalls=False, builtins=False)
        self._in_threads: dict[int, CodeType] = {}
        self._whole = True
        threading.setprofile(self._on_thread_event)
        self.resume()

    def _on_thread_event(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            code = frame.f_code
            self._in_threads[identity(code)] = code

    def profiler_changed(self, caller: str) -> None:
        if caller not in (__name__, "threading"):
            self._whole = False

    def take(self) -> tuple[list[Place], bool]:
        self._profiler.disable()
        seen = [each.code for each in self._profiler.getstats() if isinstance(each.code, CodeType)]
        self._profiler.clear()
        in_threads, self._in_threads = self._in_threads, {}
        whole, self._whole = self._whole, True
        return [*map(place_of, [*seen, *in_threads.copy().values()])], whole

    def resume(self) -> None:
        self._profiler.enable(subcalls=False, builtins=False)


def watch_calls() -> Calls:
    if hasattr(sys, "monitoring"):
        return MonitoredCalls()
    return ProbedCalls() if probes.are_used() else ProfiledCalls()
