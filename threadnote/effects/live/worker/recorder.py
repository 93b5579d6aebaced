"""Recording what the process executes, reads, lists, looks for and writes.

An input is a tuple of its kind, a path and a line. The kinds are `code` (line 0 is the module
itself), `file`, `exists`, `folder`, `data` (native code may have read any data file) and `anything`
(another process ran, or calls went unrecorded).
"""

from __future__ import annotations

import os as public_os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from threading import get_ident
from types import CodeType, FrameType
from typing import Any

from .calls import Calls, Place, codes_in, identity, watch_calls
from .places import Places
from .unmocked import os

Input = tuple[str, str, int]

ANYTHING: Input = ("anything", "", 0)
ANY_DATA: Input = ("data", "", 0)
# Marks a socket connection. Services are not tracked, so the host is not told of this input.
SERVICE: Input = ("service", "", 0)

_SPAWNS = (
    "subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork os.forkpty "
    "os.startfile _winapi.CreateProcess _posixsubprocess.fork_exec"
)
_WRITES = os.O_WRONLY | os.O_RDWR
# Compiled packages that open no files behind Python's back.
_PLAIN_EXTENSIONS = (
    "_cffi_backend _pytest black charset_normalizer coverage cryptography greenlet hypothesis "
    "markupsafe msgpack multidict numpy orjson psutil pydantic_core regex rpds simplejson "
    "sqlalchemy tomli ujson wrapt yaml yarl"
)
_RUNNERS = ("_pytest", "pluggy")
_IMPORTERS = ("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "zipimport")


class Recorder:
    def __init__(self, places: Places, on_write: Callable[[str], None]) -> None:
        self._places = places
        self._on_write = on_write
        self._calls = Calls()
        self._inputs: set[Input] = set()
        self._code_inputs: dict[Place, Input | None] = {}
        self._followed: dict[int, CodeType] = {}
        self._paused: set[int] = set()
        self._written: set[str] = set()
        self._announced: set[str] = set()
        self._ever_written: set[str] = set()
        self._outside_data: set[str] = set()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "import": self._imported,
            "exec": self._uses,
            "function.__new__": self._uses,
            "socket.connect": lambda *_: self.add(SERVICE),
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "sqlite3.connect": self._connected,
            "os.mkdir": self._changed_in,
            "os.remove": self._changed_in,
            "os.rmdir": self._changed_in,
            "os.utime": self._changed_in,
            "os.chmod": self._changed_in,
            "os.chown": self._changed_in,
            "os.truncate": lambda path, _: self._changed(path),
            "os.rename": self._moved,
            "os.link": self._moved,
            "os.symlink": lambda _, link, *__: self._changed(link),
            "ctypes.dlopen": lambda name: self.add(ANY_DATA) if name else None,
            **{event: lambda *_: self.add(ANYTHING) for event in _SPAWNS.split()},
        }

    def install(self, tracing: bool) -> None:
        """Install the hooks. Without `tracing`, only whole files are recorded, which is cheap."""
        handlers = self._handlers

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                self._handle(handlers[event], arguments)
            elif event == "object.__setattr__" and type(arguments[2]) is CodeType:
                self._handle(self._uses, arguments[2:])
            elif event == "sys.setprofile":
                self._calls.profiler_changed(sys._getframe(1).f_globals.get("__name__", ""))

        sys.addaudithook(audit)
        if tracing:
            for name in ("stat", "lstat", "access"):
                self._spy_on(name)
            self._spy_on_multiprocessing()

    def start_tracing(self) -> None:
        self._calls = watch_calls()

    def follow(self, code: CodeType, is_ours: bool) -> None:
        """Record the calls of a module that has just been compiled."""
        if self._calls.follow(code, is_ours):
            self._followed.update((identity(each), each) for each in codes_in(code))

    def add(self, each: Input) -> None:
        self._inputs.add(each)

    def take(self) -> set[Input]:
        """Return the inputs since the last call. Calls are then not recorded until `resume`."""
        places, whole = self._calls.take()
        inputs, self._inputs = self._inputs, set()
        known = self._code_inputs
        with self.paused():
            for place in places:
                if place not in known:
                    known[place] = self._input_of(*place)
                if (found := known[place]) is not None:
                    inputs.add(found)
        if not whole:
            inputs.add(ANYTHING)
        return inputs

    def resume(self) -> None:
        self._calls.resume()

    def take_written(self) -> set[str]:
        """The absolute paths that were written or removed since the last call."""
        written, self._written = self._written, set()
        return written

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave this thread's use of files out of the record."""
        thread = get_ident()
        was_paused = thread in self._paused
        self._paused.add(thread)
        try:
            yield
        finally:
            if not was_paused:
                self._paused.discard(thread)

    def _input_of(self, path: str, line: int) -> Input | None:
        name = self._places.source_name(path)
        # Templates and other generated code name files that are not Python, or are not there.
        if name is None or not os.path.isfile(os.path.join(self._places.root, name)):
            return None
        return ("code", name, line)

    def _uses(self, code: object) -> None:
        """Track code that no import loaded. If that fails, its whole file is an input."""
        if isinstance(code, CodeType) and identity(code) not in self._followed:
            found = self._input_of(code.co_filename, 0)
            if found is not None and not self._calls.follow(code, is_ours=False):
                self.add(("file", found[1], 0))

    def _handle(self, handler: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        thread = get_ident()
        if thread in self._paused:
            return
        self._paused.add(thread)
        try:
            handler(*arguments)
        except Exception:
            # A test may have mocked what we use, or be at the recursion limit. It must not fail
            # on our account.
            self._inputs.add(ANYTHING)
        finally:
            self._paused.discard(thread)

    def _spy_on(self, name: str) -> None:
        """Wrap an `os` function that raises no audit event, to record its path argument."""
        original = getattr(os, name)
        spy = _Spy(original, lambda path: self._handle(self._probed, (path,)))
        setattr(public_os, name, spy)
        for label, able in vars(public_os).items():
            if label.startswith("supports_") and isinstance(able, set) and original in able:
                able.add(spy)
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        if getattr(accessor, name, None) is original:
            setattr(accessor, name, spy)

    def _spy_on_multiprocessing(self) -> None:
        """Wrap `Process.start`, which raises no audit event unless it forks."""
        from multiprocessing.process import BaseProcess

        start = BaseProcess.start

        @wraps(start)
        def spy(process: BaseProcess) -> None:
            self.add(ANYTHING)
            start(process)

        setattr(BaseProcess, "start", spy)  # noqa: B010

    def _name(self, path: Any) -> str | None:
        absolute = _absolute(path)
        return None if absolute is None else self._places.name(absolute)

    def _opened(self, path: Any, _: object, flags: int) -> None:
        if flags & _WRITES:
            self._changed(path)
        if flags & (os.O_WRONLY | os.O_TRUNC):
            return
        name = self._name(path)
        if name is None:
            self._read_outside(path)
        elif not (name.endswith(".py") and self._asked_by(_RUNNERS)):
            self.add(("file", name, 0))

    def _read_outside(self, path: Any) -> None:
        """Follow a file or folder beyond the repository, unless the tests made it themselves."""
        absolute = _absolute(path)
        if absolute is None or absolute in self._ever_written:
            return
        if self._places.may_be_data(absolute) and not self._asked_by(_RUNNERS + _IMPORTERS):
            self._outside_data.add(absolute)
            self.add(("file", absolute, 0))

    def _connected(self, database: Any) -> None:
        path = os.fsdecode(database)
        path = path[5:].partition("?")[0] if path.startswith("file:") else path
        if path and ":memory:" not in path:
            self._opened(path, None, os.O_RDONLY)
            for suffix in ("", "-journal", "-wal", "-shm"):
                self._changed(path + suffix)

    def _imported(self, module: str, path: str | None, *_: object) -> None:
        # Only the loading of a compiled module names its file.
        if path is None or self._places.is_standard(path):
            return
        name = self._places.source_name(path)
        if name is not None:
            self.add(("file", name, 0))
        if module.partition(".")[0] not in _PLAIN_EXTENSIONS.split() and "mypyc" not in module:
            self.add(ANY_DATA)

    def _listed(self, path: Any) -> None:
        name = self._name("." if path is None else path)
        if name is None:
            self._read_outside(path)
        elif not self._asked_by(_RUNNERS + _IMPORTERS):
            self.add(("folder", name, 0))

    def _probed(self, path: Any) -> None:
        name = self._name(path)
        if name is not None and not self._asked_by(_RUNNERS + _IMPORTERS):
            # A data file's size or age may be what was wanted, and linecache has the text already.
            wants_more = not name.endswith(".py") or self._asked_by(("linecache",))
            whole = wants_more and os.path.isfile(path)
            self.add(("file" if whole else "exists", name, 0))

    def _changed_in(self, path: Any, *rest: object) -> None:
        """Record a write, unless the path is relative to a `dir_fd`, the event's last argument."""
        if rest[-1] in (-1, None):
            self._changed(path)

    def _changed(self, path: Any) -> None:
        absolute = _absolute(path)
        if absolute is None or "__pycache__" in absolute:
            return
        self._written.add(absolute)
        self._ever_written.add(absolute)
        name = absolute if absolute in self._outside_data else self._places.name(absolute)
        if name is not None and name not in self._announced:
            self._announced.add(name)
            self._on_write(name)

    def _moved(self, source: Any, target: Any, *_: object) -> None:
        self._changed(source)
        self._changed(target)

    def _asked_by(self, modules: tuple[str, ...]) -> bool:
        """Whether the nearest caller beyond the standard library is among `modules`.

        What pytest and the import system look for is covered by the host's rules for new files.
        """
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            caller = str(frame.f_globals.get("__name__"))
            if caller.startswith(modules):
                return not caller.startswith("_pytest._py.")  # Tests use these paths too.
            file = frame.f_code.co_filename
            if not self._places.is_standard(file) and not self._places.is_own(file):
                return False
            frame = frame.f_back
        return True


class _Spy:
    """Stands in for a built-in function. Like one, it does not become a method in a class."""

    def __init__(self, original: Any, tell: Callable[[Any], None]) -> None:
        self.__wrapped__ = original
        self.__name__ = self.__qualname__ = original.__name__
        self.__module__ = "os"
        self._tell = tell

    def __call__(self, path: Any, *args: Any, **kwargs: Any) -> Any:
        self._tell(path)
        return self.__wrapped__(path, *args, **kwargs)

    def __reduce__(self) -> str:
        return str(self.__name__)


def _absolute(path: Any) -> str | None:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return None
    text = os.fsdecode(path)
    return None if "\0" in text else os.path.abspath(text)
