"""Serving one agent on stdin and stdout, through the SDK."""

import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, cast

import mcp_types as types
import trio
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from threadnote.surfaces.mcp.opening import PendingInput
from threadnote.surfaces.mcp.server import build_server
from threadnote.surfaces.mcp.tool import Connection, Toolset

# Room for a note at the size limit even if every character of it is escaped.
MAX_MESSAGE_BYTES = 8 * 1024 * 1024

_CHUNK = 65536
_ENDS = 256
_ESCAPE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][\da-f]{2})")
_ID = re.compile(rb'(?<!\\)"id"\s*:\s*(?:(\d{1,15})|"([\w.-]{1,100})")')
_FAREWELL_SECONDS = 10.0


async def serve_stdio(
    connection: Connection, toolsets: Sequence[Toolset], opened: PendingInput
) -> None:
    """Serve from the end of the opening until stdin ends. Calls in flight are still answered."""
    server = build_server(connection, toolsets)
    busy = _Busy()
    server.middleware.append(busy.around)

    async def refuse(ends: bytes) -> None:
        # A client may drop an error that it cannot match to a request.
        connection.env.console.say("A line over the limit of 8 MiB was refused.")
        await outgoing.send(_too_large(ends))

    async def incoming_lines() -> AsyncIterator[str]:
        async for line in _lines(opened.handshake + opened.unanswered, refuse):
            yield line
        await busy.settled()

    async with stdio_server(stdin=cast(Any, incoming_lines())) as (incoming, outgoing):
        replies: Any = _SkippingFirstResult(outgoing) if opened.handshake else outgoing
        await server.run(incoming, replies, server.create_initialization_options())


class _SkippingFirstResult(trio.abc.SendChannel[SessionMessage]):
    """A send channel that drops the SDK's reply to the handshake.

    The handshake is replayed to the SDK so that it knows the client, but was already answered.
    """

    def __init__(self, outgoing: Any) -> None:
        self._outgoing = outgoing
        self._skipped = False

    async def send(self, value: SessionMessage) -> None:
        if not self._skipped and isinstance(value.message, types.JSONRPCResponse):
            self._skipped = True
        else:
            await self._outgoing.send(value)

    async def aclose(self) -> None:
        await self._outgoing.aclose()


class _Busy:
    """Counts the requests being handled, which the SDK would cancel as soon as stdin ended."""

    def __init__(self) -> None:
        self._count = 0

    async def around(self, ctx: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
        self._count += 1
        try:
            return await call_next(ctx)
        finally:
            self._count -= 1

    async def settled(self) -> None:
        # Wait for two idle polls in a row, since a request may have been read but not yet counted.
        quiet = 0
        with trio.move_on_after(_FAREWELL_SECONDS):
            while quiet < 2:
                await trio.sleep(0.02)
                quiet = 0 if self._count else quiet + 1


async def _chunks(first: bytes) -> AsyncIterator[bytes]:
    yield first
    # The read is abandonable, or else Ctrl-C would wait for the agent's next message.
    while chunk := await trio.to_thread.run_sync(os.read, 0, _CHUNK, abandon_on_cancel=True):
        yield chunk


async def _lines(first: bytes, refuse: Callable[[bytes], Awaitable[None]]) -> AsyncIterator[str]:
    """Yield the lines of `first`, then of stdin. An overlong line's two ends go to `refuse`."""
    line, too_long = bytearray(), False
    async for chunk in _chunks(first):
        for number, piece in enumerate(chunk.split(b"\n")):
            if number:
                if too_long:
                    await refuse(bytes(line))
                elif line.strip():
                    yield _text_of(line)
                line, too_long = bytearray(), False
            line += piece
            if too_long := too_long or len(line) > MAX_MESSAGE_BYTES:
                del line[_ENDS:-_ENDS]
    if too_long:
        await refuse(bytes(line))
    elif line.strip():
        yield _text_of(line)


def _text_of(line: bytearray) -> str:
    """Decode a line, replacing each lone surrogate escape with U+FFFD.

    A client that cuts a text short can leave half of an emoji.
    """
    text = line.decode(errors="replace")
    return _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], text)


def _too_large(ends: bytes) -> SessionMessage:
    """Build the error for an oversized request, finding its id in the two ends of its line.

    Clients put the id first or last. Without it in the error, the client would wait for ever.
    """
    found = _ID.search(ends)
    request = None if found is None else int(found[1]) if found[1] else found[2].decode()
    error = types.ErrorData(
        code=types.INVALID_REQUEST,
        message="The request is over the limit of 8 MiB. A note's text may have up to 1 MiB.",
    )
    return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=request, error=error))
