"""A fake clock, on which sleeping takes no real time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

import trio
import trio.testing
from trio.lowlevel import TrioToken, current_trio_token

__all__ = ["FakeTime"]

_START = datetime(2026, 1, 1, tzinfo=UTC)


class FakeTime:
    """A clock that moves only when `advance` is called, or when all tasks are blocked.

    With `autojump`, once every task is blocked and no worker thread is busy, the clock jumps to
    the earliest sleeper's time. A task that waits for a real socket or process looks blocked too,
    so around those pass `autojump=False` and call `advance` yourself.

    Sleepers wake one at a time, earliest first, and must all belong to one `trio.run`. `seed`
    fixes the jitter of schedules.
    """

    def __init__(self, start: datetime = _START, *, autojump: bool = True, seed: int = 0) -> None:
        if start.utcoffset() is None:
            raise ValueError("start needs a time zone")
        self._start = start.astimezone(UTC)
        self._autojump = autojump
        self._elapsed = 0.0
        self._tickets = count()
        self._sleepers: dict[tuple[float, int], trio.CancelScope] = {}
        self._deadlines: dict[tuple[float, int], tuple[trio.CancelScope, TrioToken]] = {}
        self._token: TrioToken | None = None
        self._random = Random(seed)
        self.sleeps: list[float] = []
        """The length of every sleep asked for, in order."""

    def now(self) -> datetime:
        return self._start + timedelta(seconds=self._elapsed)

    def monotonic(self) -> float:
        return self._elapsed

    def random(self) -> float:
        """The next number, from 0 to 1, for a schedule's jitter."""
        return self._random.random()

    def advance(self, by: float | timedelta) -> None:
        """Move forward by so many seconds, waking whoever is due. Any thread may call it."""
        seconds = by.total_seconds() if isinstance(by, timedelta) else by
        if not seconds >= 0:
            raise ValueError("time only moves forward; to set the clock back, use jump")
        self._move_to(self._elapsed + seconds)
        if self._sleepers and self._token is not None:
            self._token.run_sync_soon(self._nudge_earliest)

    def jump(self, by: float | timedelta) -> None:
        """Set the wall clock forward or back, without affecting `monotonic` or sleeps."""
        self._start += by if isinstance(by, timedelta) else timedelta(seconds=by)

    @contextmanager
    def cancel_after(self, seconds: float, scope: trio.CancelScope) -> Iterator[None]:
        """Cancel `scope` if the clock moves on by `seconds` within the block. It causes no jump."""
        place = (self._elapsed + seconds, next(self._tickets))
        self._deadlines[place] = scope, current_trio_token()
        try:
            yield
        finally:
            self._deadlines.pop(place, None)

    async def sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("seconds must not be negative")
        self.sleeps.append(seconds)
        self._token = current_trio_token()
        due = self._elapsed + seconds
        place = (due, next(self._tickets))
        self._sleepers[place] = trio.CancelScope()
        try:
            await trio.lowlevel.checkpoint()
            while place != min(self._sleepers) or self._elapsed < due:
                with trio.CancelScope() as self._sleepers[place]:
                    if not (self._autojump and place == min(self._sleepers) and due < math.inf):
                        await trio.sleep_forever()
                    await _idle()
                    # An earlier sleeper that woke beside us has nudged us, and goes first.
                    if place == min(self._sleepers) and not self._sleepers[place].cancel_called:
                        # Stop at deadlines that may enclose this sleep. Stopping at later ones too
                        # would replay every round of a polling loop.
                        stops = [at for at, ticket in list(self._deadlines) if ticket < place[1]]
                        self._move_to(max(self._elapsed, min([due, *stops])))
        finally:
            del self._sleepers[place]
            self._nudge_earliest()

    def _move_to(self, elapsed: float) -> None:
        self._elapsed = elapsed
        for place, (scope, token) in sorted(self._deadlines.copy().items()):
            if place[0] <= elapsed:
                self._deadlines.pop(place, None)
                _cancel_soon(scope, token)

    def _nudge_earliest(self) -> None:
        """Wake the earliest sleeper to check the clock. When it finishes, it wakes the next."""
        if self._sleepers:
            self._sleepers[min(self._sleepers)].cancel()


def _cancel_soon(scope: trio.CancelScope, token: TrioToken) -> None:
    """Cancel a scope from any thread, and at once from its own."""
    if trio.lowlevel.in_trio_run() and current_trio_token() is token:
        scope.cancel()
    else:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(scope.cancel)


async def _idle() -> None:
    await trio.testing.wait_all_tasks_blocked()
    while trio.testing.active_thread_count():
        await trio.testing.wait_all_threads_completed()
        await trio.testing.wait_all_tasks_blocked()
