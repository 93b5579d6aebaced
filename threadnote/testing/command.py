"""A fake command runner with scripted output."""

from collections.abc import Mapping
from pathlib import Path

import trio
from attrs import frozen

from threadnote.effects.command import (
    DEFAULT_MAX_OUTPUT,
    DEFAULT_TIMEOUT,
    CommandNotFound,
    CommandProblem,
    Completed,
    outcome_of_run,
)
from threadnote.pure.outcome import Failure, Outcome

__all__ = ["CommandCall", "FakeCommand"]


@frozen
class CommandCall:
    argv: tuple[str, ...]
    cwd: Path | None
    env: Mapping[str, str | None]
    stdin: bytes | None
    timeout: float


class FakeCommand:
    """Answers from a script, and records `calls`. A program not in the script is not found."""

    def __init__(self) -> None:
        self.calls: list[CommandCall] = []
        self._script: dict[tuple[str, ...], list[Completed | CommandProblem]] = {}

    def on(
        self,
        *prefix: str,
        stdout: str = "",
        stderr: str = "",
        status: int = 0,
        problem: CommandProblem | None = None,
    ) -> None:
        """Answer commands that start with `prefix`; the longest prefix wins.

        Several answers for one prefix are given in turn, and the last is repeated.
        """
        answer = problem or Completed(status, stdout.encode(), stderr.encode())
        self._script.setdefault(prefix, []).append(answer)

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
        await trio.lowlevel.checkpoint()
        argv = tuple(map(str, (program, *arguments)))
        self.calls.append(CommandCall(argv, cwd, dict(env or {}), stdin, timeout))
        prefixes = [prefix for prefix in self._script if argv[: len(prefix)] == prefix]
        if not prefixes:
            return Failure(CommandNotFound(argv[0]))
        answers = self._script[max(prefixes, key=len)]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if isinstance(answer, CommandProblem):
            return Failure(answer)
        return outcome_of_run(argv[0], answer, max_output=max_output, check=check)
