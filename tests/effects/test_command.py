import os
import signal
import subprocess
import sys

import pytest
import trio

from threadnote.effects.command import (
    CommandFailed,
    CommandNotFound,
    CommandNotStarted,
    CommandTimedOut,
    Completed,
    LiveCommand,
    OutputTooLarge,
)
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.command import FakeCommand

run = LiveCommand().run


async def until(condition):
    with trio.fail_after(30):
        while not condition():  # noqa: ASYNC110 (another process cannot set an event)
            await trio.sleep(0.005)


@pytest.fixture
def witness(tmp_path):
    """Says whether the processes that opened the pipe `alive` are all gone."""
    os.mkfifo(tmp_path / "alive")
    with os.fdopen(os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as pipe:
        yield lambda: pipe.read(1) == b""


async def test_arguments_stay_text_and_output_stays_bytes(capfd):
    script = r'printf %s "$1"; printf "\377" >&2'
    done = (await run("sh", "-c", script, "sh", "$(x) ; é")).unwrap()
    assert (done.stdout, done.stderr_bytes, done.stderr) == ("$(x) ; é", b"\xff", "\ufffd")
    assert capfd.readouterr() == ("", "")


async def test_large_input_and_output_do_not_deadlock_or_get_cut():
    data = os.urandom(3_000_000)
    assert await run("cat", stdin=data, max_output=len(data)) == Success(Completed(0, data))
    assert await run("true", stdin=data) == Success(Completed())


async def test_our_own_stdin_is_not_inherited(tmp_path):
    (tmp_path / "in").write_text("ours")
    saved = os.dup(0)
    try:
        with (tmp_path / "in").open() as ours:
            os.dup2(ours.fileno(), 0)
        assert await run("cat") == Success(Completed())
    finally:
        os.dup2(saved, 0)
        os.close(saved)


async def test_an_exit_status_fails_only_when_checked():
    argv = ("sh", "-c", "echo no https://me:hunter2@example.org/a >&2; exit 3")
    problem = (await run(*argv)).failure()
    assert problem.message == "sh exited with status 3: no https://example.org/a"
    assert await run(*argv, check=False) == Success(problem.completed)


async def test_reasons_for_not_starting_are_told_apart(tmp_path):
    (script := tmp_path / "script").touch()
    assert await run("no-such-program") == Failure(CommandNotFound("no-such-program"))
    assert await run(script) == Failure(CommandNotStarted(str(script), "Permission denied"))
    assert "no folder" in (await run("true", cwd=tmp_path / "gone")).failure().message
    assert isinstance((await run("true", "a\0b")).failure(), CommandNotStarted)


async def test_limits_stop_the_program():
    assert await run("sleep", "600", timeout=0.05) == Failure(CommandTimedOut("sleep", 0.05))
    assert await run("yes", max_output=1000) == Failure(OutputTooLarge("yes", 1000))


async def test_descendants_end_when_the_leader_exits(tmp_path, witness):
    outcome = await run("sh", "-c", "exec 3>alive; trap '' TERM; sleep 600 & echo hi", cwd=tmp_path)
    assert outcome == Success(Completed(0, b"hi\n"))
    await until(witness)


@pytest.mark.parametrize(("trap", "tidied"), [(": >tidied; exit", True), ("", False)])
async def test_cancelling_asks_and_then_insists(tmp_path, witness, trap, tidied):
    script = f"exec 3>alive; trap '{trap}' TERM; sleep 600 & : >ready; wait"
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: run("sh", "-c", script, cwd=tmp_path))
        await until((tmp_path / "ready").exists)
        assert not witness()
        nursery.cancel_scope.cancel()
    await until(witness)
    assert (tmp_path / "tidied").exists() == tidied


async def test_a_daemon_that_keeps_the_pipes_does_not_hold_up_the_result():
    script = "import subprocess as s; print(s.Popen(['sleep', '90'], start_new_session=True).pid)"
    done = (await run(sys.executable, "-c", script)).unwrap()
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.status == 0


async def test_git_ignores_the_repository_of_whoever_started_us(tmp_path, monkeypatch):
    for name in ("ours", "theirs"):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "theirs" / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "theirs" / "index"))
    found = await run("git", "rev-parse", "--git-path", "index", cwd=tmp_path / "ours")
    assert found.unwrap().stdout == ".git/index\n"


async def test_git_never_prompts(tmp_path, monkeypatch):
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, "echo")
    ask = b"protocol=https\nhost=example.org\n\n"
    env = {"GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    outcome = await run("git", "credential", "fill", stdin=ask, cwd=tmp_path, env=env)
    assert "terminal prompts disabled" in outcome.failure().message


async def test_env_adds_and_removes(monkeypatch):
    monkeypatch.setenv("KEPT", "kept")
    monkeypatch.setenv("GONE", "gone")
    done = await run("sh", "-c", "echo $KEPT $GONE $NEW", env={"NEW": "new", "GONE": None})
    assert done.unwrap().stdout == "kept new\n"


async def test_the_fake_follows_its_script():
    fake = FakeCommand()
    fake.on("git", stdout="any")
    fake.on("git", "push", problem=CommandTimedOut("git", 1))
    fake.on("git", "push", status=1)
    assert await fake.run("git", "push") == Failure(CommandTimedOut("git", 1))
    assert await fake.run("git", "push") == Failure(CommandFailed("git", Completed(1)))
    assert await fake.run("git", "push", check=False) == Success(Completed(1))
    assert await fake.run("git", "log", max_output=2) == Failure(OutputTooLarge("git", 2))
    assert await fake.run("hg", stdin=b"x") == Failure(CommandNotFound("hg"))
    assert (fake.calls[-1].argv, fake.calls[-1].stdin) == (("hg",), b"x")
