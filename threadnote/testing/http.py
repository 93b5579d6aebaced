"""A fake HTTP client with scripted responses."""

from collections.abc import Mapping, Sequence
from json import dumps

import trio
from attrs import evolve, frozen

from threadnote.effects.http import (
    BodyTooLarge,
    Http,
    HttpRequest,
    HttpResponse,
    Receiver,
    TransportProblem,
    Unreachable,
    deliver,
)
from threadnote.pure.encoding import Json
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["FakeHttp"]


@frozen
class _Answer:
    """A scripted answer. Its body comes in `pieces`, and then any `problem` cuts it off."""

    response: HttpResponse
    pieces: Sequence[bytes]
    problem: TransportProblem | None


class FakeHttp(Http):
    """Answers from a script, and records `requests` with the very bytes of their bodies.

    A URL not in the script is unreachable. Redirects are not followed: script the final answer.
    """

    def __init__(self) -> None:
        self.requests: list[HttpRequest] = []
        self._script: dict[str, list[_Answer]] = {}

    def on(
        self,
        prefix: str,
        *,
        status: int = 200,
        text: str = "",
        json: Json = None,
        headers: Mapping[str, str] | None = None,
        chunks: Sequence[str | bytes] = (),
        problem: TransportProblem | None = None,
    ) -> None:
        """Answer URLs that start with `prefix`; the longest prefix wins.

        Several answers for one prefix are given in turn, and the last is repeated. `chunks` are
        the pieces in which a body is streamed; a `problem` then comes after them.
        """
        parts = chunks or [text if json is None else dumps(json)]
        pieces = [each.encode() if isinstance(each, str) else each for each in parts if each]
        lowered = {name.lower(): value for name, value in (headers or {}).items()}
        response = HttpResponse(status, b"".join(pieces), lowered)
        self._script.setdefault(prefix, []).append(_Answer(response, pieces, problem))

    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        return await self.send_streaming(request, None)

    async def send_streaming(
        self, request: HttpRequest, receive: Receiver | None
    ) -> Outcome[HttpResponse, TransportProblem]:
        await trio.lowlevel.checkpoint()
        self.requests.append(request)
        prefixes = [prefix for prefix in self._script if request.url.startswith(prefix)]
        if not prefixes:
            return Failure(Unreachable(request.url, "no answer is scripted for it"))
        answers = self._script[max(prefixes, key=len)]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        receive = receive if answer.response.is_success else None
        size = 0
        for piece in answer.pieces:
            if (size := size + len(piece)) > request.max_body:
                return Failure(BodyTooLarge(request.url, request.max_body))
            if receive:
                await deliver(receive, piece)
                await trio.lowlevel.checkpoint()
        if answer.problem:
            return Failure(answer.problem)
        return Success(evolve(answer.response, body=b"") if receive else answer.response)
