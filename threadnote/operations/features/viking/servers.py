"""start and stop: the local servers that threadnote can use, where they are installed."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem
from threadnote.hook_protocol import FOLDER, LOCK, SOCKET
from threadnote.operations.features.ai import service as local_ai
from threadnote.operations.features.ai.local_servers import (
    LAUNCHES,
    LocalServer,
    LockProblem,
    ServerState,
    detached,
    locked,
    started,
    stopped,
)
from threadnote.operations.features.viking.link import client_for, server_in
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Outcome, Success
from threadnote.pure.shape import Spec
from threadnote.pure.viking.server import Server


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


# Each function returns its server, or None if that is not installed or not enabled.
SERVERS: tuple[Callable[[Env], Awaitable[LocalServer | None]], ...] = (
    openviking,
    local_ai.wanted_server,
)
_RESIDENT_SECONDS = 15.0
# Stop functions, by server name, for servers that must prove their identity before they are
# signalled.
_STOPPERS = {local_ai.NAME: local_ai.stopped_if_ours}


@frozen
class ServerStarted:
    servers: tuple[ServerState, ...]

    @property
    def ok(self) -> bool:
        return all(each.state != "failed" for each in self.servers)


@frozen
class Stopped:
    servers: tuple[ServerState, ...]

    @property
    def ok(self) -> bool:
        return all(each.state != "failed" for each in self.servers)


@frozen(kw_only=True)
class Start:
    timeout: Annotated[
        float, Spec("Seconds to wait for each to answer.", minimum=0, maximum=3600)
    ] = 120


@operation(Start, "executes", upkeep=True)
async def start(env: Env, request: Start) -> Outcome[ServerStarted, LockProblem]:
    """Start the optional local servers that are installed. threadnote itself needs none.

    $ threadnote start
    """

    async def each_in_turn() -> Outcome[ServerStarted, LockProblem]:
        servers = [server for find in SERVERS if (server := await find(env))]
        return Success(
            ServerStarted(tuple([await started(env, it, request.timeout) for it in servers]))
        )

    return await locked(env, each_in_turn, request.timeout + 30)


@frozen
class Stop:
    pass


@operation(Stop, "executes", upkeep=True)
async def stop(env: Env, request: Stop) -> Outcome[Stopped, StoreProblem | LockProblem]:
    """Stop the servers that `start` or a hook started. No other process is ever signalled.

    $ threadnote stop
    """

    @fallible
    async def each_in_turn(ok: Ok[StoreProblem]) -> Stopped:
        launches = ok(await env.store.read(lambda tx: tx.records.scan(LAUNCHES)))
        states = [
            await _STOPPERS.get(name, stopped)(env, name, launch)
            for name, launch in launches.items()
        ]
        return Stopped((*states, *await _stop_resident(env)))

    return await locked(env, each_in_turn)


async def _stop_resident(env: Env) -> list[ServerState]:
    """Stop the hooks' resident process by removing its socket.

    The process exits when its socket is removed, and holds its lock until it has exited.
    """
    folder = env.settings.home / FOLDER

    async def free() -> Success[None]:
        return Success(None)

    if not isinstance(await env.files.stat(folder / LOCK), Success):
        return []
    was_running, began = False, env.time.monotonic()
    # Keep removing the socket, since a process that is still starting has not created it yet.
    while not isinstance(
        await env.file_lock.holding(folder / LOCK, free, timeout=0.1 if was_running else 0.0),
        Success,
    ):
        was_running = True
        await env.files.remove(folder / SOCKET)
        if env.time.monotonic() - began > _RESIDENT_SECONDS:
            return [ServerState(name="hooks", state="failed", detail="It has not left yet.")]
    return [ServerState(name="hooks", state="stopped")] if was_running else []
