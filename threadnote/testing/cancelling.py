"""Cancelling trio code at each of its checkpoints in turn."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar

import trio

__all__ = ["cancelled_at"]

_watcher: ContextVar["_Countdown | None"] = ContextVar("watcher", default=None)


class _Countdown(trio.abc.Instrument):
    """A task is stepped once after each checkpoint, and the tasks it starts inherit its context."""

    def __init__(self, steps: int, scope: trio.CancelScope) -> None:
        self._steps, self._scope = steps, scope

    def after_task_step(self, task: trio.lowlevel.Task) -> None:
        if task.context.get(_watcher) is self:
            self._steps -= 1
            if self._steps == 0:
                self._scope.cancel()


async def cancelled_at(checkpoint: int, work: Callable[[], Awaitable[object]]) -> bool:
    """Run `work`, cancelling it at that checkpoint, from 0. False if it ended before getting there.

    Counting up until it gives False tries every place at which `work` can be cancelled:

        for checkpoint in itertools.count():
            async with Sandbox().open() as tn:
                if not await cancelled_at(checkpoint, lambda: agent(tn)):
                    break
                assert (await tn.list()).unwrap().total in (0, 2)
    """
    with trio.CancelScope() as scope:
        countdown = _Countdown(checkpoint, scope)
        if checkpoint == 0:
            scope.cancel()
        outer = _watcher.set(countdown)
        trio.lowlevel.add_instrument(countdown)
        try:
            await work()
        finally:
            trio.lowlevel.remove_instrument(countdown)
            _watcher.reset(outer)
    return scope.cancel_called
