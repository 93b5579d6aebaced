"""A trio run in a thread of its own, for callers that are not in trio."""

import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from math import inf
from typing import Any, Generic, TypeVar

import trio

T = TypeVar("T")
R = TypeVar("R")

CLOSED = "This threadnote client is closed. Use it inside its `with` block."


class Call(Generic[T]):
    """A call running on the bridge. The future `done` completes only after the work's cleanup."""

    def __init__(self, token: trio.lowlevel.TrioToken) -> None:
        self.done: Future[T] = Future()
        # Mark the future as running, so that it cannot be cancelled while the work goes on.
        self.done.set_running_or_notify_cancel()
        self._token = token
        self._scope = trio.CancelScope()
        self.begun = False

    def cancel(self) -> None:
        """Ask the work to stop. Safe from any thread."""
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._scope.cancel)

    def wait(self) -> T:
        """Block for the result. On Ctrl-C, cancel the work and let it clean up first."""
        try:
            self.done.exception()
        except BaseException:
            self.cancel()
            self.done.exception()
            raise
        return self.done.result()

    async def run(self, work: Callable[[], Awaitable[T]]) -> None:
        try:
            with self._scope:
                self.done.set_result(await work())
        except BaseException as error:
            # `ok` and `ctx.ask` exit a function by raising a BaseException, so every exception goes
            # to the caller, except the cancellation that closes the bridge.
            if trio.current_effective_deadline() == -inf and not isinstance(error, Exception):
                raise
            self.done.set_exception(error)
        finally:
            if not self.done.done():
                self.done.set_exception(RuntimeError(CLOSED))


class Bridge(Generic[R]):
    """Holds a resource open in its trio run, and runs calls on it from any thread.

    `opened` settles once the resource is ready, and `closed` once the run has ended.
    """

    def __init__(self, resource: Callable[[], AbstractAsyncContextManager[R]]) -> None:
        self.opened: Future[R] = Future()
        self.closed: Future[None] = Future()
        self.opened.set_running_or_notify_cancel()
        self.closed.set_running_or_notify_cancel()
        self._process = os.getpid()
        self._scope = trio.CancelScope()
        self._calls: trio.Nursery | None = None
        started: Future[trio.lowlevel.TrioToken] = Future()
        threading.Thread(
            target=self._run, args=(resource, started), name="threadnote", daemon=True
        ).start()
        self._token = started.result()

    def call(self, work: Callable[[], Awaitable[T]]) -> Call[T]:
        if os.getpid() != self._process:
            raise RuntimeError("A threadnote client cannot be used after fork(). Open a new one.")
        call: Call[T] = Call(self._token)
        try:
            self._token.run_sync_soon(self._start, call, work)
        except trio.RunFinishedError:
            raise RuntimeError(CLOSED) from None
        except BaseException:
            # Ctrl-C came while the work was being handed over, so it may or may not be under way.
            with suppress(trio.RunFinishedError):
                call.cancel()
                self._token.run_sync_soon(self._start, call, trio.lowlevel.checkpoint)
                call.done.exception()
            raise
        return call

    def close(self) -> Future[None]:
        """Cancel the calls in flight and release the resource. Returns a future to wait on."""
        if os.getpid() != self._process:
            # A forked child has no thread to wait for, and the resource is still its parent's.
            left: Future[None] = Future()
            left.set_result(None)
            return left
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._scope.cancel)
        return self.closed

    def _start(self, call: Call[Any], work: Callable[[], Awaitable[Any]]) -> None:
        if call.begun:
            return
        call.begun = True
        if self._calls is None:
            call.done.set_exception(RuntimeError(CLOSED))
        else:
            self._calls.start_soon(call.run, work)

    def _run(
        self,
        resource: Callable[[], AbstractAsyncContextManager[R]],
        started: Future[trio.lowlevel.TrioToken],
    ) -> None:
        async def serve() -> None:
            started.set_result(trio.lowlevel.current_trio_token())
            with self._scope:
                async with resource() as value, trio.open_nursery() as self._calls:
                    try:
                        self.opened.set_result(value)
                        await trio.sleep_forever()
                    finally:
                        self._calls = None

        try:
            trio.run(serve)
        except BaseException as error:
            # Report the error on the earliest unfinished future, which is the one being awaited.
            stages: tuple[Future[Any], ...] = (started, self.opened, self.closed)
            next(stage for stage in stages if not stage.done()).set_exception(error)
        if not self.closed.done():
            self.closed.set_result(None)
