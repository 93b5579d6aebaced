"""A clock on which waiting costs nothing."""

import math
from datetime import UTC, datetime, timedelta
from itertools import count

import trio
import trio.testing

__all__ = ["FakeTime"]

_START = datetime(2026, 1, 1, tzinfo=UTC)


class FakeTime:
    """Stands still until `advance` is called, or until there is nothing to do but sleep.

    With `autojump`, once every task is blocked and no worker thread is busy, the clock jumps to
    the earliest sleeper's time. A task that waits for a real socket or process looks blocked too,
    so around those pass `autojump=False` and call `advance` yourself.

    Sleepers wake one at a time, earliest first, and must all belong to one `trio.run`.
    """

    def __init__(self, start: datetime = _START, *, autojump: bool = True) -> None:
        if start.utcoffset() is None:
            raise ValueError("start needs a time zone")
        self._start = start.astimezone(UTC)
        self._autojump = autojump
        self._elapsed = 0.0
        self._tickets = count()
        self._sleepers: dict[tuple[float, int], trio.CancelScope] = {}
        self._token: trio.lowlevel.TrioToken | None = None
        self.sleeps: list[float] = []
        """The length of every sleep asked for, in order."""

    def now(self) -> datetime:
        return self._start + timedelta(seconds=self._elapsed)

    def monotonic(self) -> float:
        return self._elapsed

    def advance(self, by: float | timedelta) -> None:
        """Move forward by so many seconds, waking whoever is due. Any thread may call it."""
        seconds = by.total_seconds() if isinstance(by, timedelta) else by
        if not seconds >= 0:
            raise ValueError("time only moves forward; to set the clock back, use jump")
        self._elapsed += seconds
        if self._sleepers and self._token is not None:
            self._token.run_sync_soon(self._nudge_earliest)

    def jump(self, by: float | timedelta) -> None:
        """Set the wall clock, forward or back. Like a real one's, `monotonic` and sleeps go on."""
        self._start += by if isinstance(by, timedelta) else timedelta(seconds=by)

    async def sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("seconds must not be negative")
        self.sleeps.append(seconds)
        self._token = trio.lowlevel.current_trio_token()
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
                        self._elapsed = max(self._elapsed, due)
        finally:
            del self._sleepers[place]
            self._nudge_earliest()

    def _nudge_earliest(self) -> None:
        """Make the first in line look at the clock again. It does the same for the next."""
        if self._sleepers:
            self._sleepers[min(self._sleepers)].cancel()


async def _idle() -> None:
    await trio.testing.wait_all_tasks_blocked()
    while trio.testing.active_thread_count():
        await trio.testing.wait_all_threads_completed()
        await trio.testing.wait_all_tasks_blocked()
