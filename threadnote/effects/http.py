"""HTTP requests, bounded in time and size.

Getting no answer (`TransportProblem`) is kept apart from getting an unwelcome one (`BadStatus`),
because the remedies differ. No failure holds a URL's credentials or query.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Protocol, TypedDict, Unpack

import trio
from attrs import field, frozen

from threadnote.pure.encoding import Json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, mapped
from threadnote.pure.urls import is_loopback, shown_url, without_url_credentials

if TYPE_CHECKING:
    import ssl

    import httpx2

__all__ = [
    "BadStatus",
    "BodyTooLarge",
    "Http",
    "HttpProblem",
    "HttpRequest",
    "HttpResponse",
    "HttpTimedOut",
    "LiveHttp",
    "NotJson",
    "RequestOptions",
    "TransportProblem",
    "Unreachable",
]

_MOST_REDIRECTS = 10
_QUOTED_CHARACTERS = 300


@frozen
class HttpProblem(Problem):
    """The base of every failure of a request."""

    url: str = field(converter=shown_url)


class TransportProblem(HttpProblem):
    """The base of the failures in which no complete answer arrived."""

    __slots__ = ()


@frozen
class Unreachable(TransportProblem):
    code = "unreachable"

    reason: str = field(converter=without_url_credentials)

    @property
    def message(self) -> str:
        return f"Could not reach {self.url}: {self.reason}. Check the address and the server."


@frozen
class HttpTimedOut(TransportProblem):
    code = "http_timed_out"

    seconds: float

    @property
    def message(self) -> str:
        return f"{self.url} did not answer in {self.seconds:g} s. Try again, or allow more time."


@frozen
class BodyTooLarge(TransportProblem):
    code = "body_too_large"

    limit: int

    @property
    def message(self) -> str:
        return f"The answer from {self.url} is over {self.limit:,} bytes. Ask for less."


@frozen
class BadStatus(HttpProblem):
    """The server answered with a status outside 200 to 299."""

    code = "bad_status"

    status: int
    excerpt: str

    @property
    def message(self) -> str:
        return f"{self.url} answered {self.status}" + (f": {self.excerpt}" if self.excerpt else ".")


class NotJson(HttpProblem):
    __slots__ = ()
    code = "not_json"

    @property
    def message(self) -> str:
        return f"The answer from {self.url} is not JSON. Check that this is the API's address."


@frozen
class HttpRequest:
    """One request. `timeout` covers all of it, and `max_body` counts decompressed bytes."""

    url: str = field(repr=lambda url: repr(shown_url(url)))
    method: str = "GET"
    headers: Mapping[str, str] = field(factory=dict, repr=False)
    body: bytes = b""
    timeout: float = 30.0
    max_body: int = 16 << 20
    follow_redirects: bool = False


class RequestOptions(TypedDict, total=False):
    """The optional fields of `HttpRequest`, as keyword arguments."""

    method: str
    headers: Mapping[str, str]
    body: bytes
    timeout: float
    max_body: int
    follow_redirects: bool


@frozen
class HttpResponse:
    """An answer of any status. Header names are in lower case."""

    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(factory=dict)

    @property
    def text(self) -> str:
        """The body in its declared character set, or else in UTF-8."""
        declared = self.headers.get("content-type", "").lower().partition("charset=")[2]
        try:
            return self.body.decode(declared.partition(";")[0].strip('" ') or "utf-8", "replace")
        except (LookupError, ValueError):
            return self.body.decode(errors="replace")


class Http(Protocol):
    """To implement it, inherit from it and write `send`."""

    @abstractmethod
    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        """Make one request, cancellably. An answer of any status is a success."""

    async def status(
        self, url: str, **options: Unpack[RequestOptions]
    ) -> Outcome[int, TransportProblem]:
        """The status of the answer, whatever it is."""
        answer = await self.send(HttpRequest(url, **options))
        return mapped(answer, lambda it: it.status)

    async def text(
        self, url: str, **options: Unpack[RequestOptions]
    ) -> Outcome[str, TransportProblem | BadStatus]:
        """The text of a successful answer."""
        match await self.send(HttpRequest(url, **options)):
            case Failure() as failure:
                return failure
            case Success(answer):
                if 200 <= answer.status < 300:
                    return Success(answer.text)
                said = without_url_credentials(answer.text)[:_QUOTED_CHARACTERS]
                return Failure(BadStatus(url, answer.status, " ".join(said.split())))

    @fallible
    async def json(
        self,
        ok: Ok[TransportProblem | BadStatus | NotJson],
        url: str,
        payload: Json = None,
        **options: Unpack[RequestOptions],
    ) -> Json:
        """The JSON of a successful answer. A `payload` is sent as JSON, by default with POST."""
        headers = {"accept": "application/json"}
        if payload is not None:
            headers["content-type"] = "application/json"
            options["body"] = json.dumps(payload, allow_nan=False).encode()
            options.setdefault("method", "POST")
        given = options.get("headers", {})
        options["headers"] = headers | {name.lower(): value for name, value in given.items()}
        answer = ok(await self.text(url, **options))
        try:
            parsed: Json = json.loads(answer.removeprefix("\ufeff"))
            return parsed
        except (ValueError, RecursionError):
            ok.fail(NotJson(url))


class LiveHttp(Http):
    """Each request has its own connection, so there is nothing to close and no cookie is kept."""

    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        import httpx2

        try:
            with trio.move_on_after(max(request.timeout, 0)):
                return await _exchange(request)
            return Failure(HttpTimedOut(request.url, request.timeout))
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


async def _exchange(request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
    import httpx2

    url = httpx2.URL(request.url)
    if url.port is not None and not 0 < url.port < 1 << 16:
        raise httpx2.InvalidURL("port out of range")
    # What is meant for this machine must not leave it through a proxy.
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
                    return await _read(request, response)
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
    request: HttpRequest, response: "httpx2.Response"
) -> Outcome[HttpResponse, BodyTooLarge]:
    body = bytearray()
    # Cancelling unwinds the client's nested generators, which leaving the loop would abandon.
    with trio.CancelScope() as reading:
        async for chunk in response.aiter_bytes():
            body += chunk[: request.max_body + 1 - len(body)]
            if len(body) > request.max_body:
                reading.cancel()
    if len(body) > request.max_body:
        return Failure(BodyTooLarge(request.url, request.max_body))
    return Success(HttpResponse(response.status_code, bytes(body), dict(response.headers)))
