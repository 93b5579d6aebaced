"""The one place where the executables enter trio."""

import signal
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import trio

from threadnote.effects.console import LiveConsole
from threadnote.effects.env import Env, find_settings, open_env
from threadnote.effects.log import DailyLog
from threadnote.effects.time import LiveTime
from threadnote.surfaces.cli.signals import INTERRUPTED, TERMINATED, ending_signals

T = TypeVar("T")


def run(work: Callable[[Env], Awaitable[T]], home: Path | None = None) -> T:
    """Run a command's work on live services. A signal cancels it, and lets it clean up."""
    meta: dict[str, Any] = {"home": home} if home else click.get_current_context().meta
    settings = find_settings(meta.get("home"), meta.get("variables"))
    log = DailyLog(settings.home, LiveTime())

    async def serve() -> T:
        async with trio.open_nursery() as nursery:
            await nursery.start(_exit_when_terminated)
            async with open_env(settings, console=LiveConsole(), log=log) as env:
                result = await work(env)
            nursery.cancel_scope.cancel()
        return result

    try:
        return trio.run(serve)
    except BaseExceptionGroup as group:
        raise _unwrapped(group) from None
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None


async def until_interrupted() -> None:
    """Wait for Ctrl-C and raise it in this task, since a request's task might swallow it."""
    with trio.open_signal_receiver(signal.SIGINT) as signals:
        async for _ in signals:
            raise KeyboardInterrupt


def _unwrapped(group: BaseExceptionGroup[BaseException]) -> BaseException:
    """Unwrap a lone exception from its groups. Nurseries wrap everything, even SystemExit."""
    if group.subgroup(KeyboardInterrupt):
        return SystemExit(INTERRUPTED)
    error: BaseException = group
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


async def _exit_when_terminated(task_status: trio.TaskStatus[None]) -> None:
    with trio.open_signal_receiver(*ending_signals()) as signals:
        task_status.started()
        async for _ in signals:
            raise SystemExit(TERMINATED)
