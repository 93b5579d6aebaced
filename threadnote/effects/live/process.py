"""The host's end of a worker. See `worker` for what the two say to each other."""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import trio

from threadnote.pure.live.faults import HiddenIds
from threadnote.pure.live.tree import Tree

# The worker is loaded under a name of its own, so that nothing else of ours is importable there.
_LAUNCHER = """
import sys
sys.path[:] = [each for each in sys.path if each]
from importlib import import_module
sys.modules["_threadnote"] = package = type(sys)("_threadnote")
package.__path__ = [sys.argv[1]]
import_module("_threadnote.main").main()
"""
_GRACE_SECONDS = 3.0
_LAST_WORDS_BYTES = 16_000
# Our own environment may be that of a test run.
_NOT_INHERITED = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_", "PYTEST_VERSION", "COV_CORE_")

Role: TypeAlias = Literal["scout", "fresh", "collected"]


class Worker:
    """One pytest session. `tree` is the project as it was when the process started."""

    def __init__(self, process: trio.Process, log: IO[bytes], tree: Tree) -> None:
        self.tree = tree
        self._has_fixtures = False
        self.written: set[str] = set()
        self._process = process
        self._log = log
        self._unread = b""
        self._ids = HiddenIds()

    async def send(self, **message: Any) -> None:
        """Send a message to the worker. If it has died, the next `receive` shows that."""
        assert self._process.stdin is not None
        if "run" in message:
            real = self._ids.real
            message |= {name: [*map(real, message[name])] for name in ("run", "reserve")}
            message["expected"] = {real(name): it for name, it in message["expected"].items()}
        with suppress(trio.BrokenResourceError):
            await self._process.stdin.send_all(json.dumps(message).encode() + b"\n")

    async def receive(self) -> list[dict[str, Any]]:
        """Wait for messages and return all that have arrived, or none if the worker has ended."""
        assert self._process.stdout is not None
        while chunk := await self._process.stdout.receive_some(1 << 20):
            *lines, self._unread = (self._unread + chunk).split(b"\n")
            if messages := [*map(self._ids.hidden_in, _messages(lines))]:
                self.written.update(each["path"] for each in messages if each["kind"] == "wrote")
                self._has_fixtures |= any(each["kind"] == "started" for each in messages)
                return messages
        return []

    async def ask_where(self) -> None:
        """Make a hung worker print its stack to its log, where `log_tail` reads it."""
        if sys.platform != "win32":
            size = len(self.log_tail())
            self._process.send_signal(signal.SIGUSR1)
            with trio.move_on_after(_GRACE_SECONDS):
                while len(self.log_tail()) == size:  # noqa: ASYNC110 (a file gives no signal)
                    await trio.sleep(0.02)
                await trio.sleep(0.02)

    def log_tail(self) -> str:
        self._log.seek(max(0, self._log.seek(0, 2) - _LAST_WORDS_BYTES))
        return self._log.read().decode(errors="replace").strip()

    async def status(self) -> int:
        """Return the exit status of a worker whose output has ended. Over 128 means a signal."""
        with trio.move_on_after(_GRACE_SECONDS):
            await self._process.wait()
        return await self.end()

    async def end(self) -> int:
        """End the worker and its descendants. If tests have begun, let it tear down fixtures."""
        process = self._process
        with trio.CancelScope(shield=True):
            if process.poll() is None and sys.platform == "win32":
                tree = ["taskkill", "/T", "/F", "/PID", str(process.pid)]
                await trio.run_process(tree, check=False, capture_stdout=True, capture_stderr=True)
            polite = [signal.SIGINT] if self._has_fixtures else []
            for number in [] if sys.platform == "win32" else [*polite, signal.SIGTERM]:
                process.send_signal(number)
                with trio.move_on_after(_GRACE_SECONDS):
                    # It may be waiting for room in the pipe.
                    while await self.receive():
                        pass
                    await process.wait()
            process.kill()
            await process.wait()
        return process.returncode or 0

    async def close(self) -> None:
        await self.end()
        with trio.CancelScope(shield=True):
            for pipe in (self._process.stdin, self._process.stdout):
                assert pipe is not None
                await pipe.aclose()
        self._log.close()


def _messages(lines: list[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        # An interpreter's start-up may print before the worker has taken the pipe for itself.
        with suppress(ValueError):
            yield json.loads(line[line.index(b'{"kind"') :])


class Workers:
    """Starts a project's workers, and keeps one of each role waiting.

    `can_wait` is true if the last collection had no side effects and read no clock. `collecting` is
    its duration in seconds.
    """

    def __init__(self, root: Path, python: str, variables: Mapping[str, str], cache: str) -> None:
        self.python = python
        self._root = root
        self._variables = {k: v for k, v in variables.items() if not k.startswith(_NOT_INHERITED)}
        self._cache = cache
        self._waiting: dict[Role, Worker] = {}
        self.can_wait = False
        self.collecting = 0.0

    async def prepare(self, role: Role, tree: Tree, libraries: Sequence[str] = ()) -> None:
        """Start a spare worker for this role, if there is none. Errors are left for `take`."""
        if role not in self._waiting:
            with suppress(OSError):
                self._waiting[role] = await self._start(role, tree, libraries)

    def tree_of(self, role: Role) -> Tree | None:
        return self._waiting[role].tree if role in self._waiting else None

    def take_waiting(self, role: Role) -> Worker | None:
        return self._waiting.pop(role, None)

    async def take(self, role: Role, tree: Tree) -> Worker:
        """A worker, which the caller must close. Raises OSError if it cannot be started."""
        return self.take_waiting(role) or await self._start(role, tree, ())

    async def dismiss(self) -> None:
        while self._waiting:
            await self._waiting.popitem()[1].close()

    async def _start(self, role: Role, tree: Tree, libraries: Sequence[str]) -> Worker:
        log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (the worker owns it)
        with trio.CancelScope(shield=True):
            try:
                process = await trio.lowlevel.open_process(
                    [self.python, "-c", _LAUNCHER, str(Path(__file__).with_name("worker"))],
                    cwd=self._root,
                    env=self._variables,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError:
                log.close()
                raise
            worker = Worker(process, log, tree)
            await worker.send(root=str(self._root), role=role, preload=libraries, cache=self._cache)
        return worker


@asynccontextmanager
async def open_workers(
    root: Path, python: str, variables: Mapping[str, str]
) -> AsyncIterator[Workers]:
    with tempfile.TemporaryDirectory(prefix="threadnote-", ignore_cleanup_errors=True) as cache:
        workers = Workers(root, python, variables, cache)
        try:
            yield workers
        finally:
            await workers.dismiss()
