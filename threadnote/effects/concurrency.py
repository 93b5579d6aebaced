"""Running fallible work concurrently, or retrying it.

A nursery drops whatever its tasks return, failures included; these functions keep it. No task
outlives the call, and a bug in one arrives in an ExceptionGroup, as from any nursery. They work
under trio and under asyncio.
"""

# Otherwise each call would evaluate the annotations of the functions that it defines.
from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from typing import TypeVar

import trio

from threadnote.effects.time import Time, open_nursery, repeat
from threadnote.pure.outcome import Failure, Outcome, Success, expect_outcome
from threadnote.pure.schedule import Schedule

__all__ = ["gather", "race", "retry"]

T = TypeVar("T")
E = TypeVar("E")


async def gather(
    works: Iterable[Callable[[], Awaitable[Outcome[T, E]]]], *, limit: int | None = None
) -> Outcome[tuple[T, ...], E]:
    """Run functions concurrently, and return their values in order, or the first failure.

    A failure cancels the rest. The functions start in order, and at most `limit` run at once.
    """
    if limit is not None and limit < 1:
        raise ValueError("limit must be at least 1")
    numbered = list(enumerate(works))
    waiting = iter(numbered)
    values: dict[int, T] = {}
    failures: list[Failure[E]] = []

    async def take_turns() -> None:
        for position, work in waiting:
            if failures:
                return
            if trio.lowlevel.in_trio_task():
                await trio.lowlevel.checkpoint_if_cancelled()
            match expect_outcome(await work()):
                case Success(value):
                    values[position] = value
                case Failure() as failure:
                    failures.append(failure)
                    nursery.cancel_scope.cancel()

    async with open_nursery() as nursery:
        for _ in numbered[:limit]:
            nursery.start_soon(take_turns)
    return failures[0] if failures else Success(tuple(values[n] for n, _ in numbered))


async def race(
    works: Iterable[Callable[[], Awaitable[Outcome[T, E]]]],
) -> Outcome[T, tuple[E, ...]]:
    """Run functions concurrently, and return the first success, cancelling the rest.

    If all fail, the failure holds every problem, in the order given.
    """
    winners: list[Success[T]] = []
    problems: dict[int, E] = {}

    async def compete(position: int, work: Callable[[], Awaitable[Outcome[T, E]]]) -> None:
        match expect_outcome(await work()):
            case Success() as success:
                winners.append(success)
                nursery.cancel_scope.cancel()
            case Failure(problem):
                problems[position] = problem

    async with open_nursery() as nursery:
        for position, work in enumerate(works):
            nursery.start_soon(compete, position, work)
    return winners[0] if winners else Failure(tuple(problems[n] for n in sorted(problems)))


async def retry(
    time: Time,
    schedule: Schedule,
    attempt: Callable[[], Awaitable[Outcome[T, E]]],
    *,
    when: Callable[[E], bool] = lambda _: True,
) -> Outcome[T, E]:
    """Try again after each failure that satisfies `when`, and give the last outcome.

    A failed attempt may have had its effect all the same, so `attempt` must be safe to repeat. A
    failure's `retry_after`, as from an HTTP Retry-After header, sets the minimum wait.
    """

    def settled(outcome: Outcome[T, E]) -> bool:
        return isinstance(expect_outcome(outcome), Success) or not when(outcome.failure())

    def asked_pause(outcome: Outcome[T, E]) -> float:
        asked: float | datetime | None = getattr(outcome.failure(), "retry_after", None)
        return (asked - time.now()).total_seconds() if isinstance(asked, datetime) else asked or 0.0

    return await repeat(time, schedule, attempt, settled, least_pause=asked_pause)
