"""Turning a hook's request into the bytes that the hook prints."""

import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import cast

from threadnote.effects.console import printable
from threadnote.effects.env import Env
from threadnote.effects.time import move_on_after
from threadnote.operations.features.seeding.refresh import refresh_seeds
from threadnote.operations.flows.hooks.exchange import Call
from threadnote.operations.flows.hooks.respond import respond
from threadnote.operations.flows.hooks.sessions import are_off
from threadnote.operations.project_names import project_of
from threadnote.pure.hooks.events import NAMES, Moment, read_event, reply
from threadnote.pure.outcome import Failure

DEADLINE_SECONDS = 10.0
# Without a resident nothing runs in the background, so a session's start waits this long for
# seeding.
_SEEDING_SECONDS = 2.0


def call_of(request: bytes) -> Call | None:
    """Read a request: the installation, client, moment, folder and event, separated by NUL."""
    _, *header, data = request.split(b"\0", 4)
    client, moment, folder = map(os.fsdecode, header)
    if moment not in NAMES.get(client, ()):
        return None
    event = read_event(data)
    # Cursor can run Claude Code's hooks beside its own, which would say everything twice.
    if event.is_from_cursor and client != "cursor":
        return None
    # Gemini CLI's hook before a tool is only for the tool that starts a subagent.
    if (client, moment) == ("gemini", "subagent") and "prompt" not in (event.delegation or ()):
        return None
    cwd = Path(place, event.folder) if (place := event.cwd or folder) else None
    return Call(client, cast(Moment, moment), event, cwd)


async def answer(env: Env, call: Call, send: Callable[[bytes], Awaitable[bool]]) -> str:
    """Answer a call through `send`, which says whether the bytes arrived.

    Returns an error message, or "" on success.
    """

    async def deliver(text: str) -> bool:
        return await send(reply(call.client, call.moment, call.event, printable(text)))

    with move_on_after(env.time, DEADLINE_SECONDS):
        done = await respond(env, call, deliver)
        return printable(str(done.failure())) if isinstance(done, Failure) else ""
    return f"gave up after {DEADLINE_SECONDS:g} s"


async def keep_seeds_current(env: Env, call: Call) -> None:
    """Refresh the seeds of a call's repository. If that fails, recall still marks stale ones."""
    env = env.at(call.cwd)
    is_off = await env.store.read(lambda tx: are_off(tx, project_of(tx, None, env.repository)))
    if env.repository and not is_off.value_or(True):
        await refresh_seeds(env)


def answer_alone(home: str, request: bytes, *, with_seeds: bool) -> str:
    """Answer a request on stdout when no resident is running. Returns an error message or ""."""
    from threadnote.surfaces.cli.entry import run

    async def send(output: bytes) -> bool:
        sys.stdout.buffer.write(output)
        sys.stdout.flush()
        return True

    async def work(env: Env, call: Call) -> str:
        trouble = await answer(env, call, send)
        if with_seeds and call.moment == "start":
            with move_on_after(env.time, _SEEDING_SECONDS):
                await keep_seeds_current(env, call)
        return trouble

    call = call_of(request)
    return run(lambda env: work(env, call), home=Path(home)) if call else ""
