"""A supervisor process that kills the worker's descendants, however the worker or host ends."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress

_SET_CHILD_SUBREAPER = 36
_LOOK_EVERY_SECONDS = 0.25


def guard() -> None:
    """Fork, and return only in the child, which gets its own process group.

    The parent stays behind to supervise. Does nothing on platforms without fork.

    SIGINT and SIGUSR1 are passed on to the child. SIGTERM, or the host's death, kills it.
    """
    if sys.platform == "win32":
        return
    host = os.getppid()
    handled = {signal.SIGINT, signal.SIGUSR1, signal.SIGTERM, signal.SIGALRM}
    signal.pthread_sigmask(signal.SIG_BLOCK, handled)
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, handled)
        return
    with suppress(OSError):
        os.setpgid(child, child)
    os.close(0)
    os.close(1)
    _adopt_orphans()

    def on_signal(number: int, _: object) -> None:
        with suppress(OSError):
            if number in (signal.SIGINT, signal.SIGUSR1):
                os.kill(child, number)
            elif number == signal.SIGTERM or os.getppid() != host:
                os.kill(child, signal.SIGKILL)

    for number in handled:
        signal.signal(number, on_signal)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, handled)
    signal.setitimer(signal.ITIMER_REAL, _LOOK_EVERY_SECONDS, _LOOK_EVERY_SECONDS)
    ended, status = os.wait()
    while ended != child:
        ended, status = os.wait()
    signal.pthread_sigmask(signal.SIG_BLOCK, handled)
    with suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    _kill_orphans()
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)


def _adopt_orphans() -> None:
    """On Linux, become a subreaper, so that even a daemon that left the group is our child."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _kill_orphans() -> None:
    with suppress(OSError):
        # This raises once there is no child at all, which is the usual case.
        while True:
            os.waitpid(-1, os.WNOHANG)
            for orphan in _children():
                os.kill(orphan, signal.SIGKILL)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found
