"""Serving an ASGI application for the length of a block."""

import logging
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import trio
from attrs import frozen

from threadnote.pure.outcome import Failure, Outcome, Problem, Success

LOOPBACK = "127.0.0.1"


@frozen
class PortUnavailable(Problem):
    """The address could not be bound, so nothing is being served."""

    code = "port_unavailable"

    host: str
    port: int
    detail: str

    @property
    def message(self) -> str:
        return (
            f"Cannot listen on {self.host}, port {self.port}: {self.detail}. "
            "Choose another port, or 0 for any free one."
        )


@asynccontextmanager
async def listening(
    app: Any, port: int = 0, host: str = LOOPBACK
) -> AsyncIterator[Outcome[int, PortUnavailable]]:
    """Serve an ASGI application, and yield its port once it accepts connections.

    Leaving the block cancels requests in flight.
    """
    from hypercorn.config import Config
    from hypercorn.trio import serve

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        yield Failure(PortUnavailable(host, port, reason))
        return
    bound = listener.getsockname()[1]
    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.include_server_header = False
    # Given a logger, hypercorn adds no handler of its own to the host program's logging.
    config.errorlog = logging.getLogger(__name__)

    async with trio.open_nursery() as nursery:
        await nursery.start(serve, app, config)
        try:
            yield Success(bound)
        finally:
            nursery.cancel_scope.cancel()
