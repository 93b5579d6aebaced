"""Real HTTP requests, through httpx2, which is imported on first use."""

from functools import cache
from typing import TYPE_CHECKING

import trio

from threadnote.effects.http import (
    BodyTooLarge,
    Http,
    HttpRequest,
    HttpResponse,
    HttpTimedOut,
    Receiver,
    TransportProblem,
    Unreachable,
    deliver,
)
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.urls import is_loopback

if TYPE_CHECKING:
    import ssl

    import httpx2

_MOST_REDIRECTS = 10


class _ReceiverFailed(Exception):
    """Wraps a receiver's exception, so that it is not caught as a network error."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class LiveHttp(Http):
    """The real HTTP client.

    Each request has its own connection, so there is nothing to close and no cookie is kept.
    """

    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        return await self.send_streaming(request, None)

    async def send_streaming(
        self, request: HttpRequest, receive: Receiver | None
    ) -> Outcome[HttpResponse, TransportProblem]:
        import httpx2

        try:
            with trio.move_on_after(max(request.timeout, 0)):
                return await _exchange(request, receive)
            return Failure(HttpTimedOut(request.url, request.timeout))
        except _ReceiverFailed as failed:
            raise failed.error from None
        # The texts of these errors quote the URL or the header, and so perhaps a secret.
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
            return Failure(Unreachable(request.url, "it is not a valid http or https URL"))
        except (httpx2.LocalProtocolError, ValueError):
            return Failure(Unreachable(request.url, "the URL or a header is malformed"))
        except (httpx2.HTTPError, OSError) as error:
            reason = str(error).rstrip(".") or type(error).__name__
            return Failure(Unreachable(request.url, reason))


@cache
def _tls() -> "ssl.SSLContext":
    import httpx2

    return httpx2.create_ssl_context()


async def _exchange(
    request: HttpRequest, receive: Receiver | None
) -> Outcome[HttpResponse, TransportProblem]:
    import httpx2

    url = httpx2.URL(request.url)
    if url.port is not None and not 0 < url.port < 1 << 16:
        raise httpx2.InvalidURL("port out of range")
    # Never send a loopback request through a proxy.
    trust_env = not is_loopback(str(url))
    async with httpx2.AsyncClient(verify=_tls(), timeout=None, trust_env=trust_env) as client:
        outgoing = client.build_request(
            request.method, url, headers=request.headers, content=request.body or None
        )
        # Redirects are followed here because the client would read their bodies without a limit.
        for _ in range(1 + _MOST_REDIRECTS):
            response = await client.send(outgoing, stream=True)
            try:
                if not request.follow_redirects or response.next_request is None:
                    return await _read(request, response, receive if response.is_success else None)
            finally:
                await response.aclose()
            outgoing = response.next_request
            if (outgoing.url.scheme, outgoing.url.netloc) != (url.scheme, url.netloc):
                # Any of the caller's headers could be a key meant for the first server alone.
                for name in request.headers:
                    if name.lower() not in ("accept", "content-type"):
                        outgoing.headers.pop(name, None)
    return Failure(Unreachable(request.url, "it redirects too many times"))


async def _read(
    request: HttpRequest, response: "httpx2.Response", receive: Receiver | None
) -> Outcome[HttpResponse, BodyTooLarge]:
    """Read a body up to its limit: into the response, or else piece by piece to `receive`."""
    body, size = bytearray(), 0
    raised: BaseException | None = None
    # Cancelling unwinds the client's nested generators, which leaving the loop would abandon.
    with trio.CancelScope() as reading:
        async for piece in response.aiter_bytes():
            size += len(piece)
            if reading.cancel_called or size > request.max_body:
                reading.cancel()
                continue
            try:
                await deliver(receive or body.extend, piece)
            except BaseException as error:
                raised = error
                reading.cancel()
    # If an outer scope was cancelled while the receiver ran, raise that cancellation here.
    await trio.lowlevel.checkpoint_if_cancelled()
    if raised is not None:
        raise _ReceiverFailed(raised)
    if size > request.max_body:
        return Failure(BodyTooLarge(request.url, request.max_body))
    return Success(HttpResponse(response.status_code, bytes(body), dict(response.headers)))
