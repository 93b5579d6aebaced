import subprocess
import sys
from functools import partial

import pytest
import trio

from threadnote.effects.file_lock import LiveFileLock, LockTimedOut
from threadnote.effects.files import IsAFolder
from threadnote.effects.time import LiveTime
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.contracts import FileLockContract
from threadnote.testing.services import FakeFileLock
from threadnote.testing.time import FakeTime


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "lock"


async def done():
    return Success("done")


class TestContract(FileLockContract):
    @pytest.fixture(params=[LiveFileLock, FakeFileLock])
    def file_lock(self, request):
        return request.param(FakeTime())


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
