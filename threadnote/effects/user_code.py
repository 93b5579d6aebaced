"""Finding and calling the user's own Python."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

import trio
from attrs import frozen

from threadnote.effects.callers_loop import on_loop
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


@frozen
class NotImported(Problem):
    code = "not_imported"
    blame = Blame.REQUEST

    source: str
    reason: str

    @property
    def message(self) -> str:
        return f"Cannot load {self.source}: {self.reason.rstrip('.')}."


def import_object(source: str, cwd: Path | None) -> Outcome[object, NotImported]:
    """Import `package.module:name` or `path/to/file.py:name`, looking in `cwd` first.

    The folder stays on `sys.path`, as a script's does, for imports that the code makes later.
    """
    place, _, name = source.rpartition(":")
    if not place or not name:
        return Failure(NotImported(source, "write it as module:name or file.py:name"))
    folder, file = cwd, None
    if place.endswith(".py"):
        file = (cwd or Path()) / place
        if not file.is_file():
            return Failure(NotImported(source, f"there is no file {file}"))
        folder, place = file.parent, file.stem
    if folder is not None and str(folder.absolute()) not in sys.path:
        sys.path.insert(0, str(folder.absolute()))
    try:
        module = import_module(place)
        if file is not None and not file.samefile(module.__file__ or ""):
            return Failure(NotImported(source, f"another module is named {place}; rename the file"))
        return Success(attrgetter(name)(module))
    except Exception as error:
        frames = _own_frames(error)
        where = f" (at {frames[-1].filename}:{frames[-1].lineno})" if frames else ""
        return Failure(NotImported(source, describe(error) + where))


async def call(function: Callable[..., Any], *arguments: Any, abandon: bool) -> Any:
    """Call a user's function: async ones on the caller's loop, others in a thread.

    With `abandon`, a cancellation does not wait for that thread.
    """
    if inspect.iscoroutinefunction(function):
        return await on_loop(partial(function, *arguments))
    # In a list, because trio refuses a coroutine from a thread, and a lambda may well give one.
    [result] = await trio.to_thread.run_sync(
        lambda: [function(*arguments)], abandon_on_cancel=abandon
    )
    return await on_loop(lambda: result) if inspect.isawaitable(result) else result


@contextmanager
def ungrouped() -> Iterator[None]:
    """Re-raise a single exception without the ExceptionGroups that nurseries wrapped it in."""
    try:
        yield
    except BaseExceptionGroup as group:
        lone = _unwrapped(group)
    else:
        return
    raise lone


def _unwrapped(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


def describe(error: BaseException) -> str:
    error = _unwrapped(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def traceback_of(error: BaseException) -> str:
    """Format a traceback without threadnote's and trio's frames, unless it has no others."""
    report = traceback.TracebackException.from_exception(error)
    if frames := _own_frames(error):
        report.stack[:] = frames
    return "".join(report.format())


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    ours = (_PACKAGE, *trio.__path__, "<frozen", inspect.getfile(import_module))
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(ours)]
