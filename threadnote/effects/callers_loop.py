"""Running the user's code on the asyncio loop that called us, while our services stay on trio.

A call from the asyncio client carries its `Caller` in a context variable. From there `on_loop`
crosses to the caller's loop and `in_trio` crosses back, as often as the code needs. Each waits for
the other side, passes a cancellation on, and lets the other side clean up before it returns.
"""

from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, ContextVar, copy_context
from functools import partial, wraps
from inspect import isawaitable, iscoroutine
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import trio
from attrs import frozen

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

    from threadnote.effects.bridge import Bridge

P = ParamSpec("P")
T = TypeVar("T")

_SERVICES = frozenset({"command", "file_lock", "files", "http", "store", "time"})
# The service methods that take a callback and await it.
_CALLING_BACK = frozenset({"holding", "send_streaming", "stream"})


@frozen
class Caller:
    """The calling asyncio loop, its context variables, and the bridge that it called through."""

    loop: "AbstractEventLoop"
    context: Context
    bridge: "Bridge[Any]"


_CALLER: ContextVar[Caller | None] = ContextVar("threadnote_caller", default=None)


def called_from_asyncio() -> bool:
    """Whether this work was asked for through the asyncio client."""
    return _CALLER.get() is not None


async def in_trio(bridge: "Bridge[Any]", work: Callable[[], Awaitable[T]]) -> T:
    """From asyncio, run `work` on a bridge's trio. Any user code runs back on this loop."""
    import asyncio

    caller = Caller(asyncio.get_running_loop(), copy_context(), bridge)

    async def for_the_caller() -> T:
        _CALLER.set(caller)
        return await work()

    call = bridge.call(for_the_caller)
    return await wait_from_asyncio(call.done, call.cancel)


async def wait_from_asyncio(done: Future[T], cancel: Callable[[], None]) -> T:
    """Wait for work on trio. When cancelled, pass that on, and let the work clean up first."""
    import asyncio

    import anyio

    try:
        return await asyncio.wrap_future(done)
    except asyncio.CancelledError:
        cancel()
        # Under anyio, which most agent frameworks use, a cancellation is raised again at every
        # await.
        with anyio.CancelScope(shield=True), suppress(Exception):
            await asyncio.wrap_future(done)
        raise


async def on_loop(function: Callable[[], Any]) -> Any:
    """From trio, call a function on the caller's event loop, and await its result if awaitable.

    Work that ends in spite of a cancellation gives its result, so that it can still be stored.
    """
    if (caller := _CALLER.get()) is None:
        return await _result_of(function)
    job = _LoopJob(caller, function)
    try:
        await job.ended.wait()
    except trio.Cancelled:
        job.cancel()
        with trio.CancelScope(shield=True):
            await job.ended.wait()
        if job.task.cancelled():
            raise
    if job.task.cancelled():
        raise RuntimeError("its task was cancelled on the asyncio loop")
    return job.task.result()


async def _result_of(function: Callable[[], Any]) -> Any:
    result = function()
    return await result if isawaitable(result) else result


class _LoopJob:
    """A task on the caller's loop, started from trio. `ended` is set once it is done."""

    task: "Task[Any]"

    def __init__(self, caller: Caller, function: Callable[[], Any]) -> None:
        self.ended = trio.Event()
        self._caller = caller
        self._token = trio.lowlevel.current_trio_token()
        caller.loop.call_soon_threadsafe(self._start, function)

    def cancel(self) -> None:
        # The loop runs callbacks in order, so the task exists by then.
        self._caller.loop.call_soon_threadsafe(lambda: self.task.cancel())

    def _start(self, function: Callable[[], Any]) -> None:
        context = self._caller.context.copy()
        context.run(_CALLER.set, self._caller)
        self.task = self._caller.loop.create_task(_result_of(function), context=context)
        self.task.add_done_callback(lambda _: self._token.run_sync_soon(self.ended.set))


async def _from_either_side(work: Callable[[], Awaitable[T]]) -> T:
    caller = _CALLER.get()
    if caller is None or trio.lowlevel.in_trio_task():
        return await work()
    return await in_trio(caller.bridge, work)


def runs_on_trio(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Let user code on the caller's loop await a function of ours that needs trio."""

    @wraps(function)
    async def crossing(*args: P.args, **kwargs: P.kwargs) -> T:
        return await _from_either_side(lambda: function(*args, **kwargs))

    return crossing


@frozen
class FromLoop:
    """A proxy that lets user code on the caller's asyncio loop use a service or an Env.

    Its async methods run on trio. Callbacks (the work of `FileLock.holding`, a stream's receiver)
    run back on the caller's loop, even if they are plain functions, because the objects that they
    use belong to that loop.
    """

    _inner: Any

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._inner, name)
        if name in _SERVICES:
            return FromLoop(found)
        if name in _CALLING_BACK:
            found = partial(_with_callbacks_on_loop, found)
        return partial(_call_from_loop, found) if callable(found) else found


def _call_from_loop(method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = method(*args, **kwargs)
    return _from_either_side(lambda: result) if iscoroutine(result) else result


def _with_callbacks_on_loop(method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    named = {name: _calling_back(each) for name, each in kwargs.items()}
    return method(*map(_calling_back, args), **named)


def _calling_back(argument: Any) -> Any:
    if not callable(argument):
        return argument
    return lambda *args: on_loop(partial(argument, *args))
