import subprocess
import sys
from functools import partial

import pytest
import trio

from threadnote.effects.concurrency import gather
from threadnote.effects.file_lock import LiveFileLock, LockTimedOut
from threadnote.effects.files import IsAFolder
from threadnote.effects.time import LiveTime
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.file_lock import FakeFileLock
from threadnote.testing.time import FakeTime


@pytest.fixture(params=[LiveFileLock, FakeFileLock])
def lock(request):
    return request.param(FakeTime())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "lock"


async def done():
    return Success("done")


async def test_tasks_take_turns(lock, path):
    inside = []

    async def work():
        inside.append(1)
        await trio.sleep(0.001)
        crowd = len(inside)
        inside.pop()
        return Success(crowd)

    turn = partial(lock.holding, path, work, timeout=float("inf"))
    assert await gather([turn] * 5) == Success((1,) * 5)


@pytest.mark.parametrize("timeout", [0, 2])
async def test_a_waiter_gives_up_without_working(lock, path, timeout):
    waiter = partial(lock.holding, path, pytest.fail, timeout=timeout)
    assert await lock.holding(path, waiter) == Failure(LockTimedOut(path, timeout))


async def test_a_bug_releases_the_lock_and_is_not_taken_for_a_file_problem(lock, path):
    async def bug():
        raise OSError("bug")

    with pytest.raises(OSError, match="bug"):
        await lock.holding(path, bug)
    assert await lock.holding(path, done, timeout=0) == Success("done")


async def test_holding_and_waiting_are_cancellable(lock, path):
    with trio.move_on_after(0.02) as scope:
        await lock.holding(path, partial(lock.holding, path, pytest.fail, timeout=float("inf")))
    assert scope.cancelled_caught
    assert await lock.holding(path, done, timeout=0) == Success("done")


async def test_other_threads_are_excluded_and_the_file_is_private(path):
    rival = partial(LiveFileLock(LiveTime()).holding, path, done, timeout=0)
    in_thread = partial(trio.to_thread.run_sync, trio.run, rival)
    assert await LiveFileLock(LiveTime()).holding(path, in_thread) == Failure(LockTimedOut(path, 0))
    assert [p.stat().st_mode & 0o777 for p in (path, path.parent)] == [0o600, 0o700]


async def test_an_unusable_path_is_a_failure(tmp_path):
    assert await LiveFileLock(FakeTime()).holding(tmp_path, done) == Failure(IsAFolder(tmp_path))


# Its two children, one spawned and one forked, live until the test closes their stdin.
HOLDER = """
import os, pathlib, subprocess, sys, trio
from threadnote.effects.file_lock import LiveFileLock
from threadnote.effects.time import LiveTime

async def work():
    subprocess.Popen(["cat"], close_fds=False)
    if os.fork() == 0:
        print("held", flush=True)
        os.read(0, 1)
        os._exit(0)
    await trio.sleep_forever()

trio.run(LiveFileLock(LiveTime()).holding, pathlib.Path(sys.argv[1]), work)
"""


async def test_the_lock_ends_with_its_holder_though_children_live_on(path):
    lock = LiveFileLock(LiveTime())
    argv = [sys.executable, "-c", HOLDER, path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline() == b"held\n"
            assert await lock.holding(path, done, timeout=0) == Failure(LockTimedOut(path, 0))
        finally:
            holder.kill()
            holder.wait()
        assert await lock.holding(path, done, timeout=10) == Success("done")
