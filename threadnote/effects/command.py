"""Running other programs, within limits, and leaving none of them behind."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import trio
from attrs import frozen

from threadnote.effects.needs import HasCommand
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.urls import without_url_credentials

__all__ = [
    "Command",
    "CommandFailed",
    "CommandNotFound",
    "CommandNotStarted",
    "CommandProblem",
    "CommandTimedOut",
    "Completed",
    "HasCommand",
    "LiveCommand",
    "OutputTooLarge",
]

DEFAULT_TIMEOUT = 60.0
DEFAULT_MAX_OUTPUT = 16 << 20

_GRACE_SECONDS = 1.0
_QUOTED_CHARACTERS = 500

# Git sets these for its hooks. Inherited, they would aim our git at the hook's repository.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_NO_PROMPTS = {
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "GIT_EDITOR": ":",
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
}


@frozen
class Completed:
    """A program that ran to its end. A negative `status` is the signal that ended it."""

    status: int = 0
    stdout_bytes: bytes = b""
    stderr_bytes: bytes = b""

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")


@frozen
class CommandProblem(Problem):
    """The base of a command's failures. Arguments may hold secrets, so none is kept."""

    program: str


class CommandNotFound(CommandProblem):
    __slots__ = ()
    code = "command_not_found"

    @property
    def message(self) -> str:
        return f"{self.program} was not found. Install it, or add its folder to PATH."


@frozen
class CommandNotStarted(CommandProblem):
    """The program could not be started: for example, it is not executable or `cwd` is missing."""

    code = "command_not_started"

    reason: str

    @property
    def message(self) -> str:
        return f"Could not start {self.program}: {self.reason}."


@frozen
class CommandFailed(CommandProblem):
    """The program exited with a status other than 0."""

    code = "command_failed"

    completed: Completed

    @property
    def message(self) -> str:
        status = self.completed.status
        ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        said = self.completed.stderr.strip() or self.completed.stdout.strip()
        quoted = without_url_credentials(said)[-_QUOTED_CHARACTERS:]
        return f"{self.program} {ending}" + (f": {quoted}" if quoted else ".")


@frozen
class CommandTimedOut(CommandProblem):
    code = "command_timed_out"

    seconds: float

    @property
    def message(self) -> str:
        return f"{self.program} was stopped after {self.seconds:g} s. Run it by hand to see why."


@frozen
class OutputTooLarge(CommandProblem):
    code = "output_too_large"

    limit: int

    @property
    def message(self) -> str:
        return f"{self.program} was stopped after printing {self.limit:,} bytes. Ask it for less."


class Command(Protocol):
    async def run(
        self,
        program: str | Path,
        /,
        *arguments: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str | None] | None = None,
        stdin: bytes | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        max_output: int = DEFAULT_MAX_OUTPUT,
        check: bool = True,
    ) -> Outcome[Completed, CommandProblem]:
        """Run a program, with no shell and none of our standard streams, and collect its output.

        `env` changes our own environment, where None removes a variable. Git is kept from
        prompting and from any repository that our environment names. `max_output` counts stdout
        and stderr together. With `check`, a status other than 0 is `CommandFailed`.

        However the call ends, cancellation included, the program's process group ends with it.
        """


def outcome_of_run(
    program: str, completed: Completed, *, max_output: int, check: bool
) -> Outcome[Completed, CommandProblem]:
    """Turn a finished run into an outcome, checking its output size and exit status."""
    if len(completed.stdout_bytes) + len(completed.stderr_bytes) > max_output:
        return Failure(OutputTooLarge(program, max_output))
    if check and completed.status != 0:
        return Failure(CommandFailed(program, completed))
    return Success(completed)


class LiveCommand:
    """Real processes. On Windows, descendants are ended only while their parent still runs."""

    async def run(
        self,
        program: str | Path,
        /,
        *arguments: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str | None] | None = None,
        stdin: bytes | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        max_output: int = DEFAULT_MAX_OUTPUT,
        check: bool = True,
    ) -> Outcome[Completed, CommandProblem]:
        name = str(program)
        try:
            process = await trio.lowlevel.open_process(
                [program, *arguments],
                cwd=cwd,
                env=_environment(env or {}),
                stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # A new session is a new process group, with no terminal to prompt on.
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Failure(_not_started(name, cwd, error))
        try:
            with trio.move_on_after(max(timeout, 0)):
                completed = await _communicate(process, stdin or b"", max_output)
                return outcome_of_run(name, completed, max_output=max_output, check=check)
            return Failure(CommandTimedOut(name, timeout))
        finally:
            with trio.CancelScope(shield=True):
                await _end(process)


def _environment(changes: Mapping[str, str | None]) -> dict[str, str]:
    merged = {**os.environ, **dict.fromkeys(_REPOSITORY_VARIABLES), **_NO_PROMPTS, **changes}
    return {name: value for name, value in merged.items() if value is not None}


def _not_started(program: str, cwd: Path | None, error: OSError | ValueError) -> CommandProblem:
    if cwd is not None and not os.path.isdir(cwd):  # noqa: PTH112 (Path.is_dir can raise)
        return CommandNotStarted(program, f"there is no folder {cwd} to run it in")
    if isinstance(error, FileNotFoundError):
        return CommandNotFound(program)
    return CommandNotStarted(program, getattr(error, "strerror", None) or str(error))


async def _communicate(process: trio.Process, stdin: bytes, max_output: int) -> Completed:
    """Feed and read a process until it exits or has printed more than `max_output`."""
    assert process.stdout is not None and process.stderr is not None
    stdout, stderr = bytearray(), bytearray()
    outputs = ((process.stdout, stdout), (process.stderr, stderr))

    def has_room() -> bool:
        return len(stdout) + len(stderr) <= max_output

    async def feed(pipe: trio.abc.SendStream) -> None:
        # A program is free to exit without reading its input.
        with suppress(trio.BrokenResourceError):
            await pipe.send_all(stdin)
        await pipe.aclose()

    async def collect(pipe: trio.abc.ReceiveStream, output: bytearray) -> None:
        async for chunk in pipe:
            output += chunk
            if not has_room():
                nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        if process.stdin is not None:
            nursery.start_soon(feed, process.stdin)
        for pipe, output in outputs:
            nursery.start_soon(collect, pipe, output)
        await process.wait()
        # A descendant may hold the pipes open for ever, so their end is not waited for.
        nursery.cancel_scope.relative_deadline = _GRACE_SECONDS if sys.platform == "win32" else 0
    if sys.platform != "win32":
        for pipe, output in outputs:
            assert isinstance(pipe, trio.lowlevel.FdStream)
            with suppress(BlockingIOError):
                while has_room() and (rest := os.read(pipe.fileno(), 1 << 16)):
                    output += rest
    return Completed(process.returncode or 0, bytes(stdout), bytes(stderr))


async def _end(process: trio.Process) -> None:
    """End the process group: SIGTERM first, which lets git remove its lock files, then SIGKILL."""
    if sys.platform == "win32":
        if process.poll() is None:
            with suppress(OSError):
                tree = ["taskkill", "/T", "/F", "/PID", str(process.pid)]
                await trio.run_process(tree, check=False, capture_stdout=True, capture_stderr=True)
            process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
            with trio.move_on_after(_GRACE_SECONDS):
                await process.wait()
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe is not None:
            await pipe.aclose()
