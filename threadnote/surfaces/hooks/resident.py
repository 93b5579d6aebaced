"""The process that keeps a home's index and model loaded, so that hooks are answered at once.

A hook starts it. It ends when it has been idle, when a newer installation asks, or when its socket
is removed, which is how `stop` ends it.
"""

import os
from contextlib import suppress
from pathlib import Path

import trio

from threadnote.effects.env import Env
from threadnote.hook import installation
from threadnote.hook_protocol import ANSWERED, FOLDER, LOCK, MAX_EVENT_BYTES, OUTDATED, SOCKET
from threadnote.operations.flows.recall import answer as recall
from threadnote.operations.search.request import Recall
from threadnote.pure.outcome import Success
from threadnote.surfaces.hooks.answer import DEADLINE_SECONDS, answer

IDLE_VARIABLE = "THREADNOTE_RESIDENT_IDLE"
_IDLE_SECONDS = 900.0
_POLL_SECONDS = 0.25
# How long to wait for an outdated resident to release the lock.
_HANDOVER_SECONDS = 3.0


async def reside(env: Env) -> None:
    """Answer this home's hooks until idle. Returns if another resident already does."""
    folder = env.settings.home / FOLDER
    if isinstance(await env.files.make_folder(folder), Success):
        await env.file_lock.holding(
            folder / LOCK, lambda: _serve(env, folder), timeout=_HANDOVER_SECONDS
        )


async def _serve(env: Env, folder: Path) -> Success[None]:
    """Listen on the home's socket, until the idle time has passed or the socket is removed."""
    installed, path = os.fsencode(installation()), folder / SOCKET
    last_request = env.time.monotonic()

    async def handle(stream: trio.SocketStream) -> None:
        nonlocal last_request
        last_request = env.time.monotonic()
        # Neither a hook that has given up nor a bug may stop the resident.
        with trio.move_on_after(2 * DEADLINE_SECONDS), suppress(Exception):
            request = await _received(stream)
            if request.partition(b"\0")[0] == installed:
                await stream.send_all(ANSWERED + await answer(env, request))
            else:
                await env.files.remove(path)
                await stream.send_all(OUTDATED)

    # Until the model is loaded, hooks do better to answer by themselves than to wait.
    await recall(env, Recall("warm up", limit=1), alone=True)
    await env.files.remove(path)
    os.chdir(folder)
    listener = trio.socket.socket(trio.socket.AF_UNIX, trio.socket.SOCK_STREAM)
    mask = os.umask(0o177)
    await listener.bind(SOCKET)
    os.umask(mask)
    listener.listen()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(trio.serve_listeners, handle, [trio.SocketListener(listener)])
        while env.time.monotonic() - last_request < _idle_seconds(env):
            if not isinstance(await env.files.stat(path), Success):
                break
            await env.time.sleep(_POLL_SECONDS)
        nursery.cancel_scope.cancel()
    await env.files.remove(path)
    return Success(None)


async def _received(stream: trio.SocketStream) -> bytes:
    request = bytearray()
    async for chunk in stream:
        request += chunk
        if len(request) > 2 * MAX_EVENT_BYTES:
            break
    return bytes(request)


def _idle_seconds(env: Env) -> float:
    with suppress(ValueError):
        return float(env.settings.variables.get(IDLE_VARIABLE, ""))
    return _IDLE_SECONDS
