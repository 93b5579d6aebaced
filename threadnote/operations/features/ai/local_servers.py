"""Launching a local server detached, keeping the record of it, and ending it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

import trio
from attrs import field, frozen

from threadnote.effects.command import CommandNotStarted
from threadnote.effects.detached import Detached, Launch, LiveDetached
from threadnote.effects.env import Env
from threadnote.effects.file_lock import LockTimedOut
from threadnote.effects.files import FileProblem
from threadnote.effects.needs import HasSettings
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.time import poll
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.schedule import spaced

T = TypeVar("T")
E = TypeVar("E")
LockProblem: TypeAlias = LockTimedOut | FileProblem
State: TypeAlias = Literal["started", "running", "stopped", "failed"]

# The launch record of each server, keyed by the server's name.
LAUNCHES = Collection("local.servers", Launch)


@frozen(kw_only=True)
class LocalServer:
    """How to start a server, and how to ask whether it is ready."""

    name: str
    url: str
    argv: Sequence[str]
    answers: Callable[[], Awaitable[bool]]
    variables: Mapping[str, str] = field(factory=dict)


@frozen(kw_only=True)
class ServerState:
    """The state of a local server.

    A server that is `running` with no `pid` was started by something else.
    """

    name: str
    state: State
    url: str | None = None
    pid: int | None = None
    detail: str | None = None


def detached(env: Env) -> Detached:
    return env.shared("detached", LiveDetached)


def log_of(env: HasSettings, name: str) -> Path:
    return env.settings.home / "logs" / f"{name}.log"


async def locked(
    env: Env, work: Callable[[], Awaitable[Outcome[T, E]]], timeout: float = 150
) -> Outcome[T, E | LockProblem]:
    """Run `work` while holding the home's lock for starting and stopping servers."""
    return await env.file_lock.holding(env.settings.home / "servers.lock", work, timeout=timeout)


async def running_launch(env: Env, name: str) -> Launch | None:
    launch = (await env.store.read(lambda tx: tx.records.get(LAUNCHES, name))).value_or(None)
    return launch if launch and detached(env).is_running(launch) else None


async def started(env: Env, server: LocalServer, timeout: float) -> ServerState:
    """Start a server unless it runs, and wait for it. A slow one is left running."""
    log, launch = log_of(env, server.name), await running_launch(env, server.name)

    def state(word: State, detail: str | None = None) -> ServerState:
        pid = launch.pid if launch and detached(env).is_running(launch) else None
        return ServerState(name=server.name, state=word, url=server.url, pid=pid, detail=detail)

    if await server.answers():
        return state("running")
    if launch is None:
        if isinstance(new := await launched(env, server), Failure):
            return state("failed", new.failure().message)
        launch = new.unwrap()

    async def verdict() -> ServerState | None:
        if launch is None or not detached(env).is_running(launch):
            return state("failed", f"It ended before it was ready. See {log}.")
        return state("started") if await server.answers() else None

    ready = await poll(env.time, spaced(0.25, total=timeout), verdict)
    return ready.value_or(state("failed", f"It has not answered in {timeout:g} s. See {log}."))


@fallible
async def launched(
    ok: Ok[CommandNotStarted | StoreProblem], env: Env, server: LocalServer
) -> Launch:
    """Start a server's process and record it, without waiting for it to answer."""
    # Shield from cancellation: a server that was started but never recorded could not be stopped.
    with trio.CancelScope(shield=True):
        variables, log = {**env.settings.variables, **server.variables}, log_of(env, server.name)
        launch = ok(await detached(env).start(server.argv, variables, log))
        kept = await env.store.write(lambda tx: _record(tx, server.name, launch))
        if isinstance(kept, Failure):
            await detached(env).stop(launch)
    ok(kept)
    return launch


async def stopped(env: Env, name: str, launch: Launch) -> ServerState:
    was_running = await detached(env).stop(launch)
    await env.store.write(lambda tx: _record(tx, name, None))
    detail = None if was_running else "It had already ended."
    return ServerState(name=name, state="stopped", pid=launch.pid, detail=detail)


def _record(tx: Transaction, name: str, launch: Launch | None) -> Outcome[None, StoreProblem]:
    if launch:
        tx.records.put(LAUNCHES, name, launch)
    else:
        tx.records.delete(LAUNCHES, name)
    return Success(None)
