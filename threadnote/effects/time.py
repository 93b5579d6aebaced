"""The clock, and the waiting that is built on it."""

import time as system_time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from itertools import count
from random import SystemRandom
from typing import Protocol, TypeVar, cast

import trio
from attrs import frozen

from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.schedule import Schedule

__all__ = ["LiveTime", "Time", "TimedOut", "move_on_after", "poll", "repeat", "within"]

T = TypeVar("T")
E = TypeVar("E")

_SYSTEM_RANDOM = SystemRandom().random


@frozen
class TimedOut(Problem):
    """The time allowed ran out before the work was done."""

    code = "timed_out"

    seconds: float

    @property
    def message(self) -> str:
        return f"Gave up after {self.seconds:g} s. Try again, or allow more time."


class Time(Protocol):
    """The clock. A simulated one may also have `FakeTime`'s `random` and `cancel_after`."""

    def now(self) -> datetime:
        """The current time, in UTC. It jumps when the system's clock is set."""

    def monotonic(self) -> float:
        """Seconds since an arbitrary start. It never goes back, so use it for durations."""

    async def sleep(self, seconds: float) -> None:
        """Wait, cancellably. Even a wait of zero lets other tasks run."""


class LiveTime:
    """The system's clocks. `sleep` works under trio and under asyncio."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        return system_time.monotonic()

    async def sleep(self, seconds: float) -> None:
        if trio.lowlevel.in_trio_task():
            return await trio.sleep(seconds)
        import asyncio

        await asyncio.sleep(seconds)


def open_nursery() -> AbstractAsyncContextManager[trio.Nursery]:
    """A nursery on whichever loop is running. anyio gives asyncio one that behaves as trio's."""
    if trio.lowlevel.in_trio_task():
        return trio.open_nursery()
    import anyio

    return cast(AbstractAsyncContextManager[trio.Nursery], anyio.create_task_group())


@contextmanager
def move_on_after(
    time: Time, seconds: float, *, shield: bool = False
) -> Iterator[trio.CancelScope]:
    """Trio's `move_on_after`, which also ends once a simulated clock has moved on by `seconds`.

    Use it to wait for the world outside, such as another process. Unlike `within`, it never makes
    a simulated clock jump, and it ends in real time if that clock stands still.
    """
    cancel_after = getattr(time, "cancel_after", lambda *_: nullcontext())
    with trio.move_on_after(seconds, shield=shield) as scope, cancel_after(seconds, scope):
        yield scope


async def repeat(
    time: Time,
    schedule: Schedule,
    attempt: Callable[[], Awaitable[T]],
    until: Callable[[T], bool],
    *,
    least_pause: Callable[[T], float] = lambda _: 0.0,
) -> T:
    """Make attempts until one satisfies `until` or the schedule ends, and give the last result.

    There is always one attempt, and none is interrupted: use `within` for a hard deadline.
    `least_pause` gives the seconds that a result asks us to wait.
    """
    started = time.monotonic()
    attempts = count(1)
    random = getattr(time, "random", _SYSTEM_RANDOM)
    while not until(result := await attempt()):
        elapsed = time.monotonic() - started
        pause = schedule.delay(next(attempts), elapsed, random(), least_pause(result))
        if pause is None:
            break
        await time.sleep(pause)
    return result


async def poll(
    time: Time, schedule: Schedule, probe: Callable[[], Awaitable[T | None]]
) -> Outcome[T, TimedOut]:
    """Ask `probe` until it gives something other than None, or the schedule ends."""
    started = time.monotonic()
    found = await repeat(time, schedule, probe, lambda result: result is not None)
    return Failure(TimedOut(time.monotonic() - started)) if found is None else Success(found)


async def within(
    time: Time, seconds: float, work: Callable[[], Awaitable[Outcome[T, E]]]
) -> Outcome[T, E | TimedOut]:
    """Run `work`, cancelling it after `seconds` on this clock.

    Work that completes in spite of the cancellation, such as a commit already under way in a
    thread, is reported as it turned out and not as `TimedOut`.
    """
    outcome: Outcome[T, E | TimedOut] = Failure(TimedOut(seconds))

    async def expire() -> None:
        await time.sleep(seconds)
        nursery.cancel_scope.cancel()

    async with open_nursery() as nursery:
        nursery.start_soon(expire)
        outcome = await work()
        nursery.cancel_scope.cancel()
    return outcome
