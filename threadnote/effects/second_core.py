"""Pure work done a step ahead, in another process.

`multiprocessing` would run the main module of a program that embeds us a second time.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import trio

T = TypeVar("T")

# Each message is pickled twice, so that taking it from the pipe costs neither side any work.
_HELPER = """
import gc, pickle, sys
sys.path[:] = sys.argv[1:]
gc.set_threshold(200_000)
while True:
    job = pickle.loads(pickle.load(sys.stdin.buffer))
    pickle.dump(pickle.dumps(job()), sys.stdout.buffer)
    sys.stdout.flush()
"""


class SecondCore(Generic[T]):
    """The first job is done here, so one job alone starts no process.

    So is every job once the helper has failed, which is also how a job's own bug gets raised.
    """

    def __init__(self) -> None:
        self._helper: subprocess.Popen[bytes] | None = None
        self._usable = (os.cpu_count() or 1) > 1 and not hasattr(sys, "frozen")
        self._job: Callable[[], T] | None = None

    async def swap(self, job: Callable[[], T] | None) -> T | None:
        """Start a job, and give the result of the one before. None is the end of the jobs."""
        earlier, self._job = self._job, job
        return await trio.to_thread.run_sync(self._swap, earlier, job) if earlier else None

    def close(self) -> None:
        self._usable = False
        if helper := self._helper:
            self._helper = None
            with suppress(OSError), helper:
                helper.kill()

    def _swap(self, earlier: Callable[[], T], job: Callable[[], T] | None) -> T:
        answer = None
        try:
            if self._helper and self._helper.stdout:
                answer = pickle.load(self._helper.stdout)
            if job and self._usable:
                self._send(job)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
        result: T = pickle.loads(answer) if answer else earlier()
        return result

    def _send(self, job: Callable[[], T]) -> None:
        self._helper = self._helper or subprocess.Popen(
            [sys.executable, "-P", "-c", _HELPER, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._helper.stdin
        pickle.dump(pickle.dumps(job), self._helper.stdin)
        self._helper.stdin.flush()
