"""Servers that say what a test tells them to."""

from collections.abc import Mapping
from json import dumps

import trio

from threadnote.effects.http import (
    BodyTooLarge,
    Http,
    HttpRequest,
    HttpResponse,
    TransportProblem,
    Unreachable,
)
from threadnote.pure.encoding import Json
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["FakeHttp"]


class FakeHttp(Http):
    """Answers from a script, and records `requests` with the very bytes of their bodies.

    A URL not in the script is unreachable. Redirects are not followed: script the final answer.
    """

    def __init__(self) -> None:
        self.requests: list[HttpRequest] = []
        self._script: dict[str, list[HttpResponse | TransportProblem]] = {}

    def on(
        self,
        prefix: str,
        *,
        status: int = 200,
        text: str = "",
        json: Json = None,
        headers: Mapping[str, str] | None = None,
        problem: TransportProblem | None = None,
    ) -> None:
        """Answer URLs that start with `prefix`; the longest prefix wins.

        Several answers for one prefix are given in turn, and the last is repeated.
        """
        body = (text if json is None else dumps(json)).encode()
        lowered = {name.lower(): value for name, value in (headers or {}).items()}
        self._script.setdefault(prefix, []).append(problem or HttpResponse(status, body, lowered))

    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        await trio.lowlevel.checkpoint()
        self.requests.append(request)
        prefixes = [prefix for prefix in self._script if request.url.startswith(prefix)]
        if not prefixes:
            return Failure(Unreachable(request.url, "no answer is scripted for it"))
        answers = self._script[max(prefixes, key=len)]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if isinstance(answer, TransportProblem):
            return Failure(answer)
        if len(answer.body) > request.max_body:
            return Failure(BodyTooLarge(request.url, request.max_body))
        return Success(answer)
