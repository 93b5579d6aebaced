"""Making a call to a service fail or take its time, and cancelling work at any checkpoint."""

import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any, TypeAlias

import trio
from attrs import define, frozen

from threadnote.effects.command import CommandNotStarted
from threadnote.effects.file_problems import FileFailed, FileProblem
from threadnote.effects.http import Unreachable
from threadnote.effects.log import Log
from threadnote.effects.store.service import StoreUnavailable
from threadnote.effects.time import Time
from threadnote.pure.outcome import Failure, Outcome, Problem, Success

__all__ = ["Faults", "Interrupted", "cancelled_at"]

_REASON = "a test injected this fault"

# The possible targets: each service's methods. Below them is each service's default failure, built
# from a call's first argument.
_METHODS = {
    "store": "read write reserve purge examine reindex copy_to destroy",
    "files": "read_bytes write_bytes open_reader read open_writer write publish "
    "stat stat_many walk make_folder remove resolve",
    "file_lock": "holding",
    "command": "run",
    "http": "send send_streaming status text json stream",
    "model": "complete",
    "reader": "read",
}
_USUAL_PROBLEM: dict[str, Callable[[Any], Problem]] = {
    "store": lambda _: StoreUnavailable("the store", _REASON),
    "files": lambda path: FileFailed(path, _REASON),
    "file_lock": lambda path: FileFailed(path, _REASON),
    "command": lambda program: CommandNotStarted(str(program), _REASON),
    "http": lambda request: Unreachable(getattr(request, "url", request), _REASON),
    "model": lambda _: Unreachable("the model", _REASON),
    "reader": lambda _: Unreachable("the reader", _REASON),
}

# A fault's action. Given the call's default problem, it waits, cancels, or returns the problem to
# fail with.
_Effect: TypeAlias = Callable[[Problem], Awaitable[Problem | None]]

_operation: ContextVar[trio.CancelScope | None] = ContextVar("operation", default=None)


@frozen
class Interrupted(Problem):
    """What the caller gets from an operation that `Faults.cancel` cancelled."""

    code = "interrupted"

    operation: str

    @property
    def message(self) -> str:
        return f"A test cancelled {self.operation}. What it was writing may have been stored."


@define
class _Fault:
    target: str
    effect: _Effect
    after: bool
    to_skip: int
    to_hit: float


class Faults:
    """Faults to inject into the service calls of a sandbox.

    A target is a service, `"http"`, or one of its methods, `"store.write"`. Calls are counted
    from 1, from when the fault is staged. With `after`, the call is carried out first and its
    answer is lost, which is the case that retries get wrong.

    `calls` names every call so far, and so shows the possible targets.
    """

    def __init__(self, time: Time) -> None:
        self.calls: list[str] = []
        self._time = time
        self._staged: list[_Fault] = []
        self._lock = threading.Lock()

    def fail(
        self,
        target: str,
        problem: Problem | None = None,
        *,
        nth: int = 1,
        times: int | None = 1,
        after: bool = False,
    ) -> None:
        """Fail `times` calls from the nth on, or every call from then on if `times` is None.

        They fail with `problem`, by default a typical failure of that service.
        """

        async def effect(usual: Problem) -> Problem:
            await trio.lowlevel.checkpoint()
            return usual if problem is None else problem

        self._stage(target, effect, nth, times, after)

    def delay(self, target: str, seconds: float, *, nth: int = 1, times: int | None = 1) -> None:
        """Hold calls up on the sandbox's clock, so that deadlines pass without any real wait."""
        self._stage(target, lambda _: self._time.sleep(seconds), nth, times, after=False)

    def cancel(
        self,
        target: str,
        *,
        nth: int = 1,
        after: bool = False,
        scope: trio.CancelScope | None = None,
    ) -> None:
        """Cancel the operation that makes the nth call. It cleans up and fails as `Interrupted`.

        Trio code can give a `scope` of its own to be cancelled instead, and must for a workflow.
        """

        async def effect(_: Problem) -> None:
            if (around := scope or _operation.get()) is None:
                raise RuntimeError(f"{target} was called outside an operation: give cancel a scope")
            around.cancel()
            await trio.lowlevel.checkpoint()

        self._stage(target, effect, nth, 1, after)

    @property
    def pending(self) -> list[str]:
        """The targets of the faults that have not happened yet. Assert that it is empty."""
        return [fault.target for fault in self._staged]

    def clear(self) -> None:
        """Withdraw every fault."""
        with self._lock:
            self._staged = []

    def _stage(
        self, target: str, effect: _Effect, nth: int, times: int | None, after: bool
    ) -> None:
        service, dot, method = target.partition(".")
        if service not in _METHODS:
            raise ValueError(f"{service!r} is not one of the services {', '.join(_METHODS)}")
        if dot and method not in _METHODS[service].split():
            raise ValueError(f"{method!r} is not one of {service}'s methods: {_METHODS[service]}")
        if nth < 1 or (times is not None and times < 1):
            raise ValueError("nth and times count from 1")
        with self._lock:
            self._staged.append(_Fault(target, effect, after, nth - 1, times or float("inf")))

    def _due(self, service: str, method: str) -> list[_Fault]:
        """Count a call, and give the faults that strike it."""
        due = []
        with self._lock:
            self.calls.append(name := f"{service}.{method}")
            # Every HTTP method sends a request, so each also matches "http.send".
            targets = (service, name, *(["http.send"] if service == "http" else []))
            for fault in self._staged:
                if fault.target not in targets:
                    continue
                if fault.to_skip:
                    fault.to_skip -= 1
                else:
                    fault.to_hit -= 1
                    due.append(fault)
            self._staged = [fault for fault in self._staged if fault.to_hit]
        return due


def with_faults(faults: Faults, services: Mapping[str, Any], log: Log) -> dict[str, Any]:
    """The services, wrapped so that their calls go through `faults`."""
    proxies = {
        name: _FaultProxy(faults, name, service)
        for name, service in services.items()
        if name in _METHODS
    }
    return {**services, **proxies, "log": _Cancellable(log)}


@frozen
class _Cancellable:
    """A log wrapper that gives each operation a cancel scope, as the log wraps every operation."""

    _log: Log

    async def around(self, operation: str, work: Awaitable[Any]) -> Any:
        if _operation.get() is not None:
            return await self._log.around(operation, work)
        with trio.CancelScope() as scope:
            outer = _operation.set(scope)
            try:
                return await self._log.around(operation, work)
            finally:
                _operation.reset(outer)
        return Failure(Interrupted(operation))


@frozen
class _FaultProxy:
    """A proxy that injects faults into calls to a service, or to its open file at `path`."""

    _faults: Faults
    _service: str
    _inner: Any
    _path: Path | None = None

    def __getattr__(self, method: str) -> Any:
        real = getattr(self._inner, method)
        if not iscoroutinefunction(real):
            return real

        async def call(*args: Any, **kwargs: Any) -> Any:
            subject = self._path or next(iter((*args, *kwargs.values())), None)
            return await self._through(method, subject, lambda: real(*args, **kwargs))

        return call

    async def stat_many(self, paths: Iterable[Path]) -> Any:
        asked = list(paths)
        answers = await self._through("stat_many", Path(), lambda: self._inner.stat_many(asked))
        return (answers,) * len(asked) if isinstance(answers, Failure) else answers

    def open_reader(self, path: Path, *, start: int = 0) -> Any:
        return self._opened("open_reader", path, start=start)

    def open_writer(self, path: Path, *, in_place: bool = False) -> Any:
        return self._opened("open_writer", path, in_place=in_place)

    @asynccontextmanager
    async def _opened(
        self, method: str, path: Path, **options: object
    ) -> AsyncIterator[Outcome[Any, FileProblem]]:
        if refused := await self._through(method, path, trio.lowlevel.checkpoint):
            yield refused
            return
        async with getattr(self._inner, method)(path, **options) as opened:
            if isinstance(opened, Success):
                opened = Success(_FaultProxy(self._faults, self._service, opened.unwrap(), path))
            yield opened

    async def _through(self, method: str, subject: Any, call: Callable[[], Awaitable[Any]]) -> Any:
        due = self._faults._due(self._service, method)

        async def struck(*, after: bool) -> Failure[Problem] | None:
            for fault in (each for each in due if each.after == after):
                problem = await fault.effect(_USUAL_PROBLEM[self._service](subject))
                if problem is not None:
                    return Failure(problem)
            return None

        if refused := await struck(after=False):
            return refused
        answer = await call()
        return await struck(after=True) or answer


_watcher: ContextVar["_Countdown | None"] = ContextVar("watcher", default=None)


class _Countdown(trio.abc.Instrument):
    """Cancels a scope after a number of checkpoints, counting those of child tasks too.

    trio steps a task once after each checkpoint, and child tasks inherit its context.
    """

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
