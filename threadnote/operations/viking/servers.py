"""start and stop: the local servers that threadnote can use, where they are installed."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import trio
from attrs import field, frozen

from threadnote.effects.detached import Detached, Launch, LiveDetached
from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.effects.time import poll
from threadnote.operations.operation import operation
from threadnote.operations.viking.link import client_for, server_in
from threadnote.pure.chaining import mapped
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.schedule import spaced
from threadnote.pure.shape import Spec
from threadnote.pure.viking.server import Server

State: TypeAlias = Literal["started", "running", "stopped", "failed"]

# By the server's name.
LAUNCHES = Collection("local.servers", Launch)


@frozen(kw_only=True)
class LocalServer:
    """How to start one, and how to ask whether it is ready."""

    name: str
    url: str
    argv: Sequence[str]
    answers: Callable[[], Awaitable[bool]]
    variables: Mapping[str, str] = field(factory=dict)


def detached(env: Env) -> Detached:
    return env.shared("detached", LiveDetached)


async def openviking(env: Env) -> LocalServer | None:
    known = (await env.store.read(server_in)).value_or(None)
    server = known or Server(user=slug(env.settings.user))
    search_path = env.settings.variables.get("PATH")
    program = detached(env).find(server.executable or "openviking-server", search_path)
    if program is None or (address := server.local_address) is None:
        return None

    async def answers() -> bool:
        return isinstance(await client_for(env, server).version(), Success)

    config = ["--config", server.config] if server.config else []
    argv = [program, "--host", address[0], "--port", str(address[1]), *config]
    return LocalServer(name="openviking", url=server.url, argv=argv, answers=answers)


# Each gives its server, or None where that is not installed or not wanted.
SERVERS: tuple[Callable[[Env], Awaitable[LocalServer | None]], ...] = (openviking,)


@frozen(kw_only=True)
class ServerState:
    """One that is `running` with no `pid` was started by something else."""

    name: str
    state: State
    url: str | None = None
    pid: int | None = None
    detail: str | None = None


@frozen
class Started:
    servers: tuple[ServerState, ...]

    @property
    def ok(self) -> bool:
        return all(each.state != "failed" for each in self.servers)


@frozen
class Stopped:
    servers: tuple[ServerState, ...]


@frozen(kw_only=True)
class Start:
    timeout: Annotated[
        float, Spec("Seconds to wait for each to answer.", minimum=0, maximum=3600)
    ] = 120


@operation(Start, "executes")
async def start(env: Env, request: Start) -> Outcome[Started, Problem]:
    """Start the optional local servers that are installed. threadnote itself needs none.

    $ threadnote start
    """

    async def each_in_turn() -> Outcome[Started, Problem]:
        servers = [server for find in SERVERS if (server := await find(env))]
        return Success(Started(tuple([await started(env, it, request.timeout) for it in servers])))

    return await env.file_lock.holding(_lock(env), each_in_turn, timeout=request.timeout + 30)


def _lock(env: Env) -> Path:
    return env.settings.home / "servers.lock"


async def started(env: Env, server: LocalServer, timeout: float) -> ServerState:
    """Start a server unless it runs, and wait for it. One that is merely slow is left to it."""
    log = env.settings.home / "logs" / f"{server.name}.log"
    launch = (await env.store.read(lambda tx: tx.records.get(LAUNCHES, server.name))).value_or(None)
    if launch and not detached(env).is_running(launch):
        launch = None

    def state(word: State, detail: str | None = None) -> ServerState:
        pid = launch.pid if launch and detached(env).is_running(launch) else None
        return ServerState(name=server.name, state=word, url=server.url, pid=pid, detail=detail)

    if await server.answers():
        return state("running")
    if launch is None:
        if isinstance(launched := await _launch(env, server, log), Failure):
            return state("failed", launched.failure().message)
        launch = launched.unwrap()

    async def verdict() -> ServerState | None:
        if launch is None or not detached(env).is_running(launch):
            return state("failed", f"It ended before it was ready. See {log}.")
        return state("started") if await server.answers() else None

    ready = await poll(env.time, spaced(0.25, total=timeout), verdict)
    return ready.value_or(state("failed", f"It has not answered in {timeout:g} s. See {log}."))


async def _launch(env: Env, server: LocalServer, log: Path) -> Outcome[Launch, Problem]:
    # A server that is running but was never recorded could not be stopped.
    with trio.CancelScope(shield=True):
        variables = {**env.settings.variables, **server.variables}
        launched: Outcome[Launch, Problem] = await detached(env).start(server.argv, variables, log)
        if isinstance(launched, Success):
            launch = launched.unwrap()
            kept = await env.store.write(lambda tx: _record(tx, server.name, launch))
            if isinstance(kept, Failure):
                await detached(env).stop(launch)
            launched = mapped(kept, lambda _: launch)
    return launched


def _record(tx: Transaction, name: str, launch: Launch | None) -> Outcome[None, Problem]:
    if launch:
        tx.records.put(LAUNCHES, name, launch)
    else:
        tx.records.delete(LAUNCHES, name)
    return Success(None)


@frozen
class Stop:
    pass


@operation(Stop, "executes")
async def stop(env: Env, request: Stop) -> Outcome[Stopped, Problem]:
    """Stop the servers that `start` started. No other process is ever signalled.

    $ threadnote stop
    """

    async def each_in_turn() -> Outcome[Stopped, Problem]:
        launches = await env.store.read(lambda tx: tx.records.scan(LAUNCHES))
        if isinstance(launches, Failure):
            return launches
        states = [await stopped(env, name, launch) for name, launch in launches.unwrap().items()]
        return Success(Stopped(tuple(states)))

    return await env.file_lock.holding(_lock(env), each_in_turn, timeout=150)


async def stopped(env: Env, name: str, launch: Launch) -> ServerState:
    was_running = await detached(env).stop(launch)
    await env.store.write(lambda tx: _record(tx, name, None))
    detail = None if was_running else "It had already ended."
    return ServerState(name=name, state="stopped", pid=launch.pid, detail=detail)
