"""Which functions ran. Both ways leave `sys.settrace` to debuggers and coverage tools."""

from __future__ import annotations

import sys
import threading
from types import CodeType, FrameType
from typing import Any

_FREE_TOOL_IDS = (4, 3)

# As good as `id`, which raises an audit event and so would call our hook each time.
identity = object.__hash__


class Calls:
    """Records nothing."""

    def take(self) -> tuple[list[CodeType], bool]:
        """Stop, and give the code that has run, and whether that is known to be all of it."""
        return [], True

    def resume(self) -> None:
        """Start afresh."""

    def profiler_changed(self, caller: str) -> None:
        """Some module has called `sys.setprofile`."""


class MonitoredCalls(Calls):
    """From Python 3.12: each function reports once, and then runs at full speed."""

    def __init__(self) -> None:
        self._seen: list[CodeType] = []
        self._monitoring = monitoring = getattr(sys, "monitoring")  # noqa: B009
        tool = next(each for each in _FREE_TOOL_IDS if monitoring.get_tool(each) is None)
        monitoring.use_tool_id(tool, "threadnote")
        events = monitoring.events
        note, disable = self._seen.append, monitoring.DISABLE

        def entered(code: CodeType, _: int) -> Any:
            note(code)
            return disable

        monitoring.register_callback(tool, events.PY_START, entered)
        monitoring.register_callback(tool, events.PY_RESUME, entered)
        monitoring.register_callback(tool, events.PY_THROW, lambda code, _, __: note(code))
        monitoring.set_events(tool, events.PY_START | events.PY_RESUME | events.PY_THROW)

    def take(self) -> tuple[list[CodeType], bool]:
        seen = self._seen[:]
        del self._seen[: len(seen)]
        return seen, True

    def resume(self) -> None:
        self._monitoring.restart_events()


class ProfiledCalls(Calls):
    """Before 3.12: the C profiler, which costs a fraction of a trace function in Python."""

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

    def take(self) -> tuple[list[CodeType], bool]:
        self._profiler.disable()
        seen = [each.code for each in self._profiler.getstats() if isinstance(each.code, CodeType)]
        self._profiler.clear()
        in_threads, self._in_threads = self._in_threads, {}
        whole, self._whole = self._whole, True
        return seen + list(in_threads.copy().values()), whole

    def resume(self) -> None:
        self._profiler.enable(subcalls=False, builtins=False)


def watch_calls() -> Calls:
    return MonitoredCalls() if hasattr(sys, "monitoring") else ProfiledCalls()
