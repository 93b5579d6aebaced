"""The process that keeps a home's index and model loaded, so that hooks are answered at once.

A hook starts it. It ends when it has been idle, when a newer installation asks, or when its socket
is removed, which is how `stop` ends it.
"""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from threadnote.effects.env import Env
from threadnote.hook import installation
from threadnote.hook_protocol import (
    ANSWERED,
    FOLDER,
    LOCK,
    MAX_EVENT_BYTES,
    OUTDATED,
    RECEIPT,
    SOCKET,
)
from threadnote.operations.flows.hooks.exchange import Call
from threadnote.operations.flows.recall import answer as recall
from threadnote.operations.search.request import Recall
from threadnote.pure.outcome import Success
from threadnote.surfaces.hooks.answer import DEADLINE_SECONDS, answer, call_of, keep_seeds_current

IDLE_VARIABLE = "THREADNOTE_RESIDENT_IDLE"
_IDLE_SECONDS = 900.0
_POLL_SECONDS = 0.25
# How long to wait for an outdated resident to release the lock.
_HANDOVER_SECONDS = 3.0
_RECEIPT_SECONDS = 3.0
_SEEDING_INTERVAL_SECONDS = 120.0


class _Receipt(NamedTuple):
    """A connection on which a hook waits, until it has been `answered`."""

    stream: trio.SocketStream
    answered: trio.Event


async def reside(env: Env) -> None:
    """Answer this home's hooks until idle. Returns if another resident already does."""
    folder = env.settings.home / FOLDER
    if isinstance(await env.files.make_folder(folder), Success):
        await env.file_lock.holding(
            folder / LOCK, lambda: _serve(env, folder), timeout=_HANDOVER_SECONDS
        )


class _Resident:
    """Answers hooks, waits for their receipts, and keeps their repositories' seeds current."""

    def __init__(self, env: Env, socket: Path) -> None:
        self._env, self._socket = env, socket
        self._installed = os.fsencode(installation())
        self._receipts: dict[bytes, trio.MemorySendChannel[_Receipt]] = {}
        self._seeded_at: dict[Path, float] = {}
        self._seeding = trio.Lock()
        self.last_request = env.time.monotonic()

    async def handle(self, stream: trio.SocketStream) -> None:
        self.last_request = self._env.time.monotonic()
        # Neither a hook that has given up nor a bug may stop the resident.
        with trio.move_on_after(2 * DEADLINE_SECONDS), suppress(Exception):
            request = await _received(stream)
            if request.startswith(RECEIPT):
                receipt = _Receipt(stream, trio.Event())
                await self._receipts[request.removeprefix(RECEIPT)].send(receipt)
                await receipt.answered.wait()
            elif request.partition(b"\0")[0] != self._installed:
                await self._env.files.remove(self._socket)
                await stream.send_all(OUTDATED)
            elif call := call_of(request):
                await self._answer(call, stream)
                self._seed_if_due(call)
            else:
                await stream.send_all(ANSWERED)

    async def _answer(self, call: Call, stream: trio.SocketStream) -> None:
        """Answer a call, and send any error on the connection that the hook is then waiting on."""
        waiting = _Receipt(stream, trio.Event())

        async def send(output: bytes) -> bool:
            nonlocal waiting
            receipt = await self._send(stream, output)
            waiting = receipt or waiting
            return receipt is not None

        try:
            trouble = await answer(self._env, call, send)
        except Exception as error:
            trouble = f"{type(error).__name__}; try `threadnote doctor`"
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            await waiting.stream.send_all(ANSWERED + b"\0" + trouble.encode(errors="replace"))
        waiting.answered.set()

    async def _send(self, stream: trio.SocketStream, output: bytes) -> _Receipt | None:
        """Send a hook its output, and wait for its receipt. None if the hook has given up."""
        token = self._env.ids.hex(16).encode()
        self._receipts[token], receipts = trio.open_memory_channel[_Receipt](0)
        try:
            with trio.move_on_after(_RECEIPT_SECONDS), suppress(trio.BrokenResourceError):
                await stream.send_all(ANSWERED + token + b"\0" + output)
                await stream.send_eof()
                return await receipts.receive()
            return None
        finally:
            self._receipts.pop(token).close()

    def _seed_if_due(self, call: Call) -> None:
        if (repository := self._env.at(call.cwd).repository) is None:
            return
        now, last = self._env.time.monotonic(), self._seeded_at.get(repository.root)
        if last is None or call.moment == "start" or now - last > _SEEDING_INTERVAL_SECONDS:
            self._seeded_at[repository.root] = now
            self._env.background(partial(self._seed, call))

    async def _seed(self, call: Call) -> None:
        async with self._seeding:
            with suppress(Exception):
                await keep_seeds_current(self._env, call)


async def _serve(env: Env, folder: Path) -> Success[None]:
    """Listen on the home's socket, until the idle time has passed or the socket is removed."""
    path = folder / SOCKET
    resident = _Resident(env, path)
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
        nursery.start_soon(trio.serve_listeners, resident.handle, [trio.SocketListener(listener)])
        while env.time.monotonic() - resident.last_request < _idle_seconds(env):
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
