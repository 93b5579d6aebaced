"""The team server's routes. Each token has an application of its own, made on its first request."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

import trio
from attrs import evolve
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from threadnote.effects.env import Env
from threadnote.effects.store.narrowed import READ_ONLY, Forbidden, forbidden
from threadnote.operations.features.fleet.tokens import authenticate
from threadnote.pure.fleet.access import Token
from threadnote.pure.outcome import Failure, Success
from threadnote.surfaces.mcp.server import build_server
from threadnote.surfaces.mcp.tool import Connection
from threadnote.surfaces.team.guests import guest_env
from threadnote.surfaces.team.meter import Meter
from threadnote.surfaces.team.offer import implied, operations_for, toolset_for
from threadnote.surfaces.web.api import method_routes
from threadnote.surfaces.web.guard import (
    LOOPBACK_NAMES,
    MAX_BODY_BYTES,
    Guard,
    bearer_token,
    host_name,
    unauthorised,
)
from threadnote.surfaces.web.responses import json_arguments, need, refusal, routed
from threadnote.version import __version__

_HEALTH_SECONDS = 2.0
_PROMETHEUS = "text/plain; version=0.0.4"


def names_for(address: str, allowed: Collection[str]) -> set[str] | None:
    """The names that a server on `address` answers to, or None for any.

    A loopback server never accepts any name, or a web page could reach it by DNS rebinding.
    """
    if not allowed and address not in LOOPBACK_NAMES:
        return None
    return {*LOOPBACK_NAMES, *(host_name(each) or each for each in (address, *allowed))}


@asynccontextmanager
async def team_app(
    env: Env, hosts: Collection[str] | None = LOOPBACK_NAMES
) -> AsyncIterator[ASGIApp]:
    """Run the team server's ASGI application. `hosts` are the names it accepts; None is any."""
    meter = Meter(env)

    async def health(request: Request) -> Response:
        if await _store_answers(env):
            return JSONResponse({"status": "ok", "version": __version__})
        return JSONResponse({"status": "store_unavailable", "version": __version__}, 503)

    async def metrics(request: Request) -> Response:
        return Response(meter.report(store_is_up=await _store_answers(env)), media_type=_PROMETHEUS)

    async with trio.open_nursery() as nursery:
        gate = Mount("", _Gate(env, meter, nursery))
        yield Guard(routed(Route("/health", health), Route("/metrics", metrics), gate), hosts)
        nursery.cancel_scope.cancel()


async def _store_answers(env: Env) -> bool:
    with trio.move_on_after(_HEALTH_SECONDS):
        return isinstance(await env.store.read(lambda _: None), Success)
    return False


class _Gate:
    """Checks each request's token against the store, so that revoking takes effect at once."""

    def __init__(self, env: Env, meter: Meter, nursery: trio.Nursery) -> None:
        self._env = env
        self._meter = meter
        self._nursery = nursery
        self._apps: dict[Token, ASGIApp] = {}
        self._making = trio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = await self._app_for(bearer_token(Headers(scope=scope)))
        await app(scope, receive, self._meter.counting(send))

    async def _app_for(self, secret: str) -> ASGIApp:
        found = await authenticate(self._env, secret)
        if isinstance(found, Failure):
            # The caller is not yet known, and so is not told where the store is.
            return refusal(503, "store_unavailable", "The store is out of reach. Try again soon.")
        if (token := found.unwrap()) is None:
            return unauthorised()
        async with self._making:
            if token not in self._apps:
                guest = guest_env(self._env, token, self._meter)
                mcp = await self._nursery.start(_serve_mcp, guest, token)
                assert isinstance(mcp, _Mcp)
                # Without sessions there is nothing to push, so a GET would only hold a connection.
                route = Route("/mcp", mcp, methods=["POST"])
                self._apps[token] = routed(route, *_api_routes(guest, token))
        return self._apps[token]


class _Mcp:
    """The ASGI endpoint for MCP. It is a class because Starlette passes a function a Request."""

    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self._manager = manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._manager.handle_request(scope, receive, send)


async def _serve_mcp(guest: Env, token: Token, task_status: trio.TaskStatus[_Mcp]) -> None:
    """Run one token's MCP server, statelessly so that any of several servers can take a request."""
    server = build_server(Connection(env=guest, id=token.name), [toolset_for(token)])
    manager = StreamableHTTPSessionManager(
        server, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        task_status.started(_Mcp(manager))
        await trio.sleep_forever()


def _api_routes(guest: Env, token: Token) -> list[Route]:
    offered = operations_for(token)

    async def run(name: str, request: Request) -> object:
        if name not in offered:
            need(_not_offered(token, name))
        arguments = need(await json_arguments(request))
        arguments |= need(implied(token, name, arguments))
        return need(await offered[name].operation.run(guest, arguments))

    return method_routes(offered, run)


def _not_offered(token: Token, name: str) -> Failure[Forbidden]:
    if name in operations_for(evolve(token, writes=True)):
        return READ_ONLY
    if name in operations_for(evolve(token, writes=True, projects=None)):
        return forbidden("This needs a token for all projects.")
    return forbidden(f"A team server does not offer {name}.", "See /api/openapi.json.")
