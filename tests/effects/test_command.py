import os
import signal
import subprocess
import sys

import pytest
import trio

from threadnote.effects.command import (
    CommandFailed,
    CommandNotFound,
    CommandTimedOut,
    Completed,
    LiveCommand,
    OutputTooLarge,
)
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.command import FakeCommand
from threadnote.testing.contracts import CommandContract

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


class TestContract(CommandContract):
    @pytest.fixture
    def command(self):
        return LiveCommand()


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
