"""The trio, blocking and asyncio clients.

All three have one method per operation, and differ only in how they wait.
"""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar, Unpack, cast

from threadnote.effects.bridge import CLOSED, Bridge, Call
from threadnote.effects.callers_loop import FromLoop, in_trio, on_loop, wait_from_asyncio
from threadnote.effects.env import Env, Replacements, find_settings, open_env
from threadnote.effects.own_services import Service, provided
from threadnote.errors import value_of
from threadnote.operations.catalog import Catalog
from threadnote.operations.listing import Awaits, Blocks, ReturnsOutcomes
from threadnote.operations.operation import Operation
from threadnote.pure.outcome import Outcome

P = ParamSpec("P")
T = TypeVar("T")
E = TypeVar("E")
Effect: TypeAlias = Callable[Concatenate[Env, P], Awaitable[Outcome[T, E]]]
Home: TypeAlias = str | os.PathLike[str] | None

_SCOPING = {"project", "global_notes", "read_only"}


class Options(Replacements, total=False):
    """The options for opening a client, in addition to replacements for the built-in services.

    `project` limits the client to that project; with `global_notes` it also reads global notes.
    `read_only` refuses every operation that writes or executes. `provide` adds the program's own
    services.
    """

    project: str | None
    global_notes: bool
    read_only: bool
    provide: Sequence[Service[Any]]


class Client(Catalog, ReturnsOutcomes):
    """The trio client. Each method returns Success or Failure. `env` holds the services."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self._closed = False

    async def run(self, fn: Effect[P, T, E], /, *args: P.args, **kwargs: P.kwargs) -> Outcome[T, E]:
        """Call `fn(env, *args, **kwargs)` on this client's services, and give its outcome."""
        if self._closed:
            raise RuntimeError(CLOSED)
        name = getattr(fn, "__name__", "run")
        return await self.env.log.around(name, fn(self.env, *args, **kwargs))

    def _method(self, operation: Operation[..., Any, Any]) -> Callable[..., Any]:
        async def method(*args: Any, **kwargs: Any) -> Any:
            if self._closed:
                raise RuntimeError(CLOSED)
            return await operation.run(self.env, operation.bind(args, kwargs))

        return method


class _Bridged:
    def __init__(self, bridge: Bridge[Client]) -> None:
        self._bridge = bridge
        self._client = bridge.opened.result()
        self._env = self._client.env

    def _begin(self, operation: Operation[..., Any, Any], args: Any, kwargs: Any) -> Call[Any]:
        arguments = operation.bind(args, kwargs)
        return self._bridge.call(lambda: operation.run(self._env, arguments))


class SyncClient(_Bridged, Catalog, Blocks):
    """The blocking client, for any thread. Methods return a value or raise ThreadnoteError."""

    def run(self, fn: Effect[P, T, Any], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call the trio function `fn(env, *args, **kwargs)` on this client's services."""
        return value_of(self._bridge.call(lambda: self._client.run(fn, *args, **kwargs)).wait())

    def _method(self, operation: Operation[..., Any, Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: value_of(self._begin(operation, args, kwargs).wait())


class AsyncioClient(_Bridged, Catalog, Awaits):
    """The asyncio client. Each method returns a value or raises ThreadnoteError."""

    @property
    def bridge(self) -> Bridge[Client]:
        """The trio run that holds this client's services, for a workflow's `Manager`."""
        return self._bridge

    async def run(self, fn: Effect[P, T, Any], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `fn(env, *args, **kwargs)` on the caller's loop, with this client's services."""
        work = partial(fn, cast(Env, FromLoop(self._env)), *args, **kwargs)
        name = getattr(fn, "__name__", "run")
        outcome = await in_trio(self._bridge, lambda: self._env.log.around(name, on_loop(work)))
        return cast(T, value_of(outcome))

    def _method(self, operation: Operation[..., Any, Any]) -> Callable[..., Any]:
        async def method(*args: Any, **kwargs: Any) -> Any:
            work = partial(operation.run, self._env, operation.bind(args, kwargs))
            return value_of(await in_trio(self._bridge, work))

        return method


def begin(client: SyncClient | AsyncioClient, work: Callable[[Env], Awaitable[T]]) -> Call[T]:
    """Start work on a client's services, for an adapter. Then `wait` for it, or use `awaited`."""
    if not isinstance(client, _Bridged):
        raise TypeError(
            f"needs a client from open_sync or open_asyncio, not {type(client).__name__}"
        )
    return client._bridge.call(lambda: work(client._env))


async def awaited(call: Call[T]) -> T:
    """Await the result of a call from asyncio."""
    return await wait_from_asyncio(call.done, call.cancel)


@asynccontextmanager
async def open(home: Home = None, **options: Unpack[Options]) -> AsyncIterator[Client]:
    """Open a home from trio, creating it if need be. Raises ThreadnoteError if it cannot be used.

    `home` is by default THREADNOTE_HOME, else the user's data folder. Notes are kept there, unless
    `store=` or THREADNOTE_STORE gives a `postgresql://` URL. Any service can be replaced by name,
    as in `open(home, time=FakeTime())`. `Options` has the rest, such as a fixed `project`.
    A cancelled write may still have been stored.

        async with threadnote.open(home) as tn:
            match await tn.recall("how do we deploy?"):
                case Success(found): ...
                case Failure(problem): ...
    """
    services: dict[str, Any] = dict(options)
    scope = {name: services.pop(name) for name in _SCOPING & services.keys()}
    settings = services.pop("settings", None) or find_settings(home)
    async with (
        provided(services.pop("provide", ())) as own,
        open_env(settings, **services, own=own) as env,
    ):
        value_of(await env.store.read(lambda _: None))
        if scope:
            from threadnote.operations.scoping import HostScope, scoped

            env = value_of(await scoped(env, HostScope(**scope)))
        client = Client(env)
        try:
            yield client
        finally:
            client._closed = True


@contextmanager
def open_sync(home: Home = None, **options: Unpack[Options]) -> Iterator[SyncClient]:
    """As `open`, for blocking code. Ctrl-C cancels the call in flight.

    with threadnote.open_sync(home) as tn:
        tn.remember("Deploys go through helm")
    """
    bridge = Bridge(lambda: open(home, **options))
    try:
        yield SyncClient(bridge)
    finally:
        bridge.close().result()


@asynccontextmanager
async def open_asyncio(
    home: Home = None, **options: Unpack[Options]
) -> AsyncIterator[AsyncioClient]:
    """As `open`, for asyncio. Cancelling a call cancels its work.

    async with threadnote.open_asyncio(home) as tn:
        await tn.remember("Deploys go through helm")
    """
    import asyncio

    # The program's own services are opened here, since they belong to its loop.
    services = options.get("provide", ())
    async with provided(services) as own:
        options["provide"] = [each.replaced_by(own[each.name]) for each in services]
        bridge = Bridge(lambda: open(home, **options))
        try:
            await asyncio.wrap_future(bridge.opened)
            yield AsyncioClient(bridge)
        finally:
            await wait_from_asyncio(bridge.close(), lambda: None)
