"""What every FileLock promises."""

from functools import partial
from pathlib import Path

import pytest
import trio

from threadnote.effects.concurrency import gather
from threadnote.effects.file_lock import FileLock, LockTimedOut
from threadnote.pure.outcome import Failure, Success


async def _done() -> Success[str]:
    return Success("done")


async def _never() -> Success[None]:
    pytest.fail("the work was started without the lock")


@pytest.mark.trio
class FileLockContract:
    """Needs a fixture `file_lock`."""

    @pytest.fixture
    def path(self, tmp_path: Path) -> Path:
        return tmp_path / "new" / "lock"

    async def test_tasks_take_turns(self, file_lock: FileLock, path: Path) -> None:
        inside: list[int] = []

        async def work() -> Success[int]:
            inside.append(1)
            await trio.sleep(0.001)
            crowd = len(inside)
            inside.pop()
            return Success(crowd)

        turn = partial(file_lock.holding, path, work, timeout=float("inf"))
        assert await gather([turn] * 5) == Success((1,) * 5)

    @pytest.mark.parametrize("timeout", [0, 2])
    async def test_a_waiter_gives_up_without_working(
        self, file_lock: FileLock, path: Path, timeout: float
    ) -> None:
        waiter = partial(file_lock.holding, path, _never, timeout=timeout)
        assert await file_lock.holding(path, waiter) == Failure(LockTimedOut(path, timeout))

    async def test_a_bug_releases_the_lock_and_is_not_taken_for_a_file_problem(
        self, file_lock: FileLock, path: Path
    ) -> None:
        async def bug() -> Success[None]:
            raise OSError("bug")

        with pytest.raises(OSError, match="bug"):
            await file_lock.holding(path, bug)
        assert await file_lock.holding(path, _done, timeout=0) == Success("done")

    async def test_holding_and_waiting_are_cancellable(
        self, file_lock: FileLock, path: Path
    ) -> None:
        with trio.move_on_after(0.02) as scope:
            await file_lock.holding(
                path, partial(file_lock.holding, path, _never, timeout=float("inf"))
            )
        assert scope.cancelled_caught
        assert await file_lock.holding(path, _done, timeout=0) == Success("done")
