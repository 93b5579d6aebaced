"""Run pure jobs one step ahead in a helper process, so that a large import uses two cores.

At 80,000 notes this takes about a third of the work off the importing process. `multiprocessing`
is not used because it would run the main module of a program that embeds us a second time.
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
    """Runs each job in the helper process while the caller uses the previous job's result.

    The first job runs in this process, so a single job starts no helper. If the helper fails, the
    remaining jobs run here too, which is also how a bug in a job comes to be raised.
    """

    def __init__(self) -> None:
        self._helper: subprocess.Popen[bytes] | None = None
        self._usable = (os.cpu_count() or 1) > 1 and not hasattr(sys, "frozen")
        self._job: Callable[[], T] | None = None

    async def swap(self, job: Callable[[], T] | None) -> T | None:
        """Start a job, and return the previous job's result. Pass None to collect the last."""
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
