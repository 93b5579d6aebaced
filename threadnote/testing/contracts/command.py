"""What every Command service that runs real programs promises."""

import os
from pathlib import Path

import pytest
import trio

from threadnote.effects.command import (
    Command,
    CommandFailed,
    CommandNotFound,
    CommandNotStarted,
    CommandTimedOut,
    Completed,
    OutputTooLarge,
)
from threadnote.pure.outcome import Failure, Success


@pytest.mark.trio
class CommandContract:
    """Needs a fixture `command`, and runs sh, cat, sleep, true and yes through it."""

    async def test_arguments_stay_text_and_output_stays_bytes(
        self, command: Command, capfd: pytest.CaptureFixture[str]
    ) -> None:
        script = r'printf %s "$1"; printf "\377" >&2'
        done = (await command.run("sh", "-c", script, "sh", "$(x) ; é")).unwrap()
        assert (done.stdout, done.stderr_bytes, done.stderr) == ("$(x) ; é", b"\xff", "\ufffd")
        assert capfd.readouterr() == ("", "")

    async def test_large_input_and_output_do_not_deadlock_or_get_cut(
        self, command: Command
    ) -> None:
        data = os.urandom(3_000_000)
        assert await command.run("cat", stdin=data, max_output=len(data)) == Success(
            Completed(0, data)
        )
        assert await command.run("true", stdin=data) == Success(Completed())

    async def test_our_own_stdin_is_not_inherited(self, command: Command, tmp_path: Path) -> None:
        (tmp_path / "in").write_text("ours")
        saved = os.dup(0)
        try:
            with (tmp_path / "in").open() as ours:
                os.dup2(ours.fileno(), 0)
            assert await command.run("cat") == Success(Completed())
        finally:
            os.dup2(saved, 0)
            os.close(saved)

    async def test_an_exit_status_fails_only_when_checked(self, command: Command) -> None:
        argv = ("sh", "-c", "echo no https://me:hunter2@example.org/a >&2; exit 3")
        problem = (await command.run(*argv)).failure()
        assert isinstance(problem, CommandFailed)
        assert problem.message == "sh exited with status 3: no https://example.org/a"
        assert await command.run(*argv, check=False) == Success(problem.completed)

    async def test_reasons_for_not_starting_are_told_apart(
        self, command: Command, tmp_path: Path
    ) -> None:
        (script := tmp_path / "script").touch()
        assert await command.run("no-such-program") == Failure(CommandNotFound("no-such-program"))
        assert await command.run(script) == Failure(
            CommandNotStarted(str(script), "Permission denied")
        )
        assert "no folder" in (await command.run("true", cwd=tmp_path / "gone")).failure().message
        assert isinstance((await command.run("true", "a\0b")).failure(), CommandNotStarted)

    async def test_limits_stop_the_program(self, command: Command) -> None:
        assert await command.run("sleep", "600", timeout=0.05) == Failure(
            CommandTimedOut("sleep", 0.05)
        )
        assert await command.run("yes", max_output=1000) == Failure(OutputTooLarge("yes", 1000))

    async def test_env_adds_and_removes(
        self, command: Command, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("KEPT", "kept")
        monkeypatch.setenv("GONE", "gone")
        done = await command.run(
            "sh", "-c", "echo $KEPT $GONE $NEW", env={"NEW": "new", "GONE": None}
        )
        assert done.unwrap().stdout == "kept new\n"

    async def test_a_program_can_be_cancelled(self, command: Command) -> None:
        with trio.move_on_after(0.05) as scope:
            await command.run("sleep", "600")
        assert scope.cancelled_caught
