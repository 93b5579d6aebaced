"""The security checks that every request must pass before it reaches a route.

A server on loopback can still be reached by any web page that its user visits. The Host check
stops DNS rebinding, the Origin check stops other sites' forms and scripts, and the token stops
other users of the machine.
"""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threadnote.surfaces.web.responses import refusal

# Room for a note at the size limit even if every character of it is escaped.
MAX_BODY_BYTES = 8 * 1024 * 1024
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")

_TOO_LARGE = "The body is over the limit of 8 MiB. A note's text may have up to 1 MiB."
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def bearer_token(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def unauthorised() -> Response:
    response = refusal(401, "unauthorised", "Send the token as `Authorization: Bearer <token>`.")
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


class Guard:
    """Checks Host and Origin, bounds the body, and adds safe headers where a route set none.

    `hosts` are the names that the server answers to; None is any, for one behind a proxy.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None = LOOPBACK_NAMES) -> None:
        self._app = app
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            app = self._refusal(Headers(scope=scope)) or self._app
            await app(scope, _bounded(receive), _with_headers(send))
        else:
            await send({"type": "websocket.close"})

    def _refusal(self, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._hosts is not None and host_name(host) not in self._hosts:
            return refusal(403, "wrong_host", "This server does not answer to that Host.")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "wrong_origin", "Requests from other sites are refused.")
        length = headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > MAX_BODY_BYTES):
            return refusal(413, "too_large", _TOO_LARGE)
        return None


def host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _bounded(receive: Receive) -> Receive:
    """Enforce the size limit on a body as it arrives, since a chunked body states no length."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting


def _with_headers(send: Send) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return adding
