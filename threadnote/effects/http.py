"""HTTP requests, bounded in time and size.

Getting no response (`TransportProblem`) is kept apart from getting an error status (`BadStatus`),
because the remedies differ. No failure holds a URL's credentials or query.
"""

import json
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import datetime
from inspect import isawaitable
from typing import Protocol, TypeAlias, TypedDict, Unpack

from attrs import field, frozen

from threadnote.pure.encoding import Json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.instants import in_utc
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, mapped
from threadnote.pure.urls import shown_url, without_url_credentials

__all__ = [
    "BadStatus",
    "BodyTooLarge",
    "Http",
    "HttpProblem",
    "HttpRequest",
    "HttpResponse",
    "HttpTimedOut",
    "NotJson",
    "Receiver",
    "RequestOptions",
    "TransportProblem",
    "Unreachable",
]

# A callback, plain or async, that receives each chunk of a body as it arrives.
Receiver: TypeAlias = Callable[[bytes], Awaitable[object] | None]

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
    """The server answered with a status outside 200 to 299.

    `retry_after` is its Retry-After header: seconds to wait, or the time to wait for.
    """

    code = "bad_status"

    status: int
    excerpt: str
    retry_after: float | datetime | None = None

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
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        """The body in its declared character set, or else in UTF-8."""
        declared = self.headers.get("content-type", "").lower().partition("charset=")[2]
        try:
            return self.body.decode(declared.partition(";")[0].strip('" ') or "utf-8", "replace")
        except (LookupError, ValueError):
            return self.body.decode(errors="replace")


def _bad_status(url: str, answer: HttpResponse) -> BadStatus:
    said = without_url_credentials(answer.text)[:_QUOTED_CHARACTERS]
    wait = _retry_after(answer.headers.get("retry-after", "").strip())
    return BadStatus(url, answer.status, " ".join(said.split()), wait)


def _retry_after(header: str) -> float | datetime | None:
    """Parse a Retry-After header as seconds or an HTTP date. Anything else gives None."""
    if header.isdecimal():
        return float(header)
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return in_utc(parsedate_to_datetime(header))
    return None


async def deliver(receive: Receiver, piece: bytes) -> None:
    """Give a piece of a body to its receiver, and wait until that has dealt with it."""
    if isawaitable(handling := receive(piece)):
        await handling


class Http(Protocol):
    """An HTTP client. Subclass it and implement `send`, and `send_streaming` if it can stream."""

    @abstractmethod
    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        """Make one request, cancellably. An answer of any status is a success."""

    async def send_streaming(
        self, request: HttpRequest, receive: Receiver
    ) -> Outcome[HttpResponse, TransportProblem]:
        """Like `send`, but pass the body of a successful response to `receive`.

        This default implementation passes the whole body at once.
        """
        sent = await self.send(request)
        if isinstance(sent, Failure) or not (answer := sent.unwrap()).is_success:
            return sent
        await deliver(receive, answer.body)
        return Success(HttpResponse(answer.status, b"", answer.headers))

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
                if answer.is_success:
                    return Success(answer.text)
                return Failure(_bad_status(url, answer))

    @fallible
    async def stream(
        self,
        ok: Ok[TransportProblem | BadStatus],
        url: str,
        receive: Receiver,
        **options: Unpack[RequestOptions],
    ) -> HttpResponse:
        """Give `receive` each piece of a successful answer as it arrives, keeping none of them.

        The result has the status and the headers. `timeout` and `max_body` bound the whole
        stream, and a failure may come after some pieces. To stop early, cancel the call.
        """
        answer = ok(await self.send_streaming(HttpRequest(url, **options), receive))
        return answer if answer.is_success else ok.fail(_bad_status(url, answer))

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
