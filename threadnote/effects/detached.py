"""Processes that outlive us, such as local servers.

Process ids are reused, so a process is never signalled by its id alone: it must also have the start
time or the token that was recorded at launch.
"""

import os
import shutil
import signal
import subprocess
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import psutil
import trio
from attrs import frozen

from threadnote.effects import disk
from threadnote.effects.command import CommandNotStarted
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["Detached", "Launch", "LiveDetached"]

_TOKEN_VARIABLE = "THREADNOTE_LAUNCH_ID"
_POLL_SECONDS = 0.05
_AFTER_KILL_SECONDS = 5.0


@frozen(kw_only=True)
class Launch:
    """Identifies a launched process even if its id is reused. Store it to stop the process."""

    pid: int
    started: float
    token: str


class Detached(Protocol):
    def find(self, program: str, search_path: str | None) -> str | None:
        """The executable that a name or a path stands for, if it is installed."""

    async def start(
        self, argv: Sequence[str], variables: Mapping[str, str], log: Path
    ) -> Outcome[Launch, CommandNotStarted]:
        """Start a program in a session of its own, with its output replacing the private `log`."""

    def is_running(self, launch: Launch) -> bool:
        """Whether the launched process, and not another with the same id, is still running."""

    async def stop(self, launch: Launch, grace: float = 20.0) -> bool:
        """Terminate the process and its children, and kill them after `grace` seconds.

        Returns False, and sends no signal, if the process is not running.
        """


class LiveDetached:
    def find(self, program: str, search_path: str | None) -> str | None:
        return shutil.which(program, path=search_path)

    async def start(
        self, argv: Sequence[str], variables: Mapping[str, str], log: Path
    ) -> Outcome[Launch, CommandNotStarted]:
        try:
            return Success(await trio.to_thread.run_sync(_launch, argv, variables, log))
        except (OSError, ValueError, psutil.Error) as error:
            reason = getattr(error, "strerror", None) or str(error)
            return Failure(CommandNotStarted(argv[0], reason))

    def is_running(self, launch: Launch) -> bool:
        return _verified(launch) is not None

    async def stop(self, launch: Launch, grace: float = 20.0) -> bool:
        was_running = self.is_running(launch)
        for gently, seconds in ((True, grace), (False, _AFTER_KILL_SECONDS)):
            if process := _verified(launch):
                _end(process, gently=gently)
            with trio.move_on_after(seconds):
                while self.is_running(launch):  # noqa: ASYNC110 (it need not be our child)
                    await trio.sleep(_POLL_SECONDS)
        return was_running


def _launch(argv: Sequence[str], variables: Mapping[str, str], log: Path) -> Launch:
    token = os.urandom(16).hex()
    disk.make_folder(log.parent)
    with open(log, "wb", opener=lambda path, flags: os.open(path, flags, disk.PRIVATE_FILE)) as out:
        child = subprocess.Popen(
            argv,
            cwd=log.parent,
            env={**variables, _TOKEN_VARIABLE: token},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    launch = Launch(pid=child.pid, started=psutil.Process(child.pid).create_time(), token=token)
    # The child is meant to keep running. `subprocess` still reaps it once it has ended.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        del child
    return launch


def _verified(launch: Launch) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(launch.pid)
        # Setting the system's clock shifts start times, but the token still identifies the process.
        if process.status() != psutil.STATUS_ZOMBIE and (
            process.create_time() == launch.started
            or process.environ().get(_TOKEN_VARIABLE) == launch.token
        ):
            return process
    return None


def _end(process: psutil.Process, *, gently: bool) -> None:
    with suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            for each in [*process.children(recursive=True), process]:
                each.kill()
        else:
            os.killpg(process.pid, signal.SIGTERM if gently else signal.SIGKILL)
