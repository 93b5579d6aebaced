"""An OpenViking server's REST API and MCP tools, over the http service."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import urlencode

from threadnote.effects.concurrency import retry
from threadnote.effects.http import Http, HttpRequest, HttpResponse, TransportProblem
from threadnote.effects.time import Time
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success, mapped
from threadnote.pure.schedule import exponential
from threadnote.pure.viking import answers
from threadnote.pure.viking.server import Found, Server, VikingRefused

__all__ = ["WHILE_BUSY", "OpenViking", "VikingProblem"]

VikingProblem: TypeAlias = TransportProblem | VikingRefused

# A file is busy while the server indexes it, which takes seconds.
WHILE_BUSY = exponential(0.25, longest=5.0, total=60.0, jitter=0.25)

_PAGE = 1000
_MOST_ENTRIES = 200_000
_WAIT_SECONDS = 120.0


class OpenViking:
    """A client for an OpenViking server. Writes and removals are retried while it is busy."""

    def __init__(self, http: Http, time: Time, server: Server, api_key: str | None = None) -> None:
        self.server = server
        self._http = http
        self._time = time
        given = {
            "x-openviking-user": server.user,
            "x-openviking-account": server.account,
            "x-api-key": api_key,
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        self._headers = {name: value for name, value in given.items() if value}

    async def version(self, timeout: float = 3.0) -> Outcome[str, VikingProblem]:
        """Check the server's health, and return its version."""
        answer = await self._ask("GET", "/health", timeout=timeout)
        return mapped(answer, lambda body: answers.as_text(body.get("version"))[:40])

    async def write(self, uri: str, text: str) -> Outcome[None, VikingProblem]:
        """Make or replace a file. It can be read at once, and found once `settle` returns."""
        body = {"uri": uri, "content": text, "mode": "replace", "wait": False}
        return await self._retry_while_busy("POST", "/api/v1/content/write", body)

    async def remove(self, uri: str, *, recursive: bool = False) -> Outcome[None, VikingProblem]:
        """Remove a resource. Succeeds if it is already gone."""
        query = urlencode({"uri": uri, "recursive": str(recursive).lower()})
        return await self._retry_while_busy("DELETE", f"/api/v1/fs?{query}")

    async def settle(self) -> Outcome[None, VikingProblem]:
        """Wait until all that was written has been indexed."""
        body = {"timeout": _WAIT_SECONDS}
        waited = await self._ask("POST", "/api/v1/system/wait", body, timeout=_WAIT_SECONDS + 10)
        return mapped(waited, lambda _: None)

    async def read(self, uri: str) -> Outcome[str | None, VikingProblem]:
        """A file's text, without its final line breaks, or None if there is no such file."""
        answer = await self._ask("GET", f"/api/v1/content/read?{urlencode({'uri': uri})}")
        if _is_missing(answer):
            return Success(None)
        return mapped(answer, lambda body: answers.as_text(body.get("result")))

    @fallible
    async def files(self, ok: Ok[VikingProblem], folder: str) -> list[str]:
        """The URI of every file under a folder, however deep. A missing folder has none."""
        seen: dict[str, bool] = {}
        pages = [(folder.rstrip("/"), 0)]
        while pages:
            uri, offset = pages.pop()
            query = urlencode({"uri": uri, "limit": _PAGE, "offset": offset, "output": "original"})
            answer = await self._ask("GET", f"/api/v1/fs/ls?{query}")
            if _is_missing(answer):
                continue
            listed = answers.entries(ok(answer))
            new = {k: v for k, v in listed if k not in seen and k.startswith(f"{uri}/")}
            seen |= new
            if len(seen) > _MOST_ENTRIES:
                ok.fail(VikingRefused("a long listing", f"{folder} has too many files"))
            pages += [(each.rstrip("/"), 0) for each, is_folder in new.items() if is_folder]
            if new and ok(answer).get("has_more"):
                pages.append((uri, offset + _PAGE))
        return sorted(uri for uri, is_folder in seen.items() if not is_folder)

    async def find(
        self, query: str, *, limit: int, timeout: float = 30.0
    ) -> Outcome[list[Found], VikingProblem]:
        """The user's memories that score at least `min_score`, best first."""
        body = {
            "query": query,
            "target_uri": self.server.memories,
            "limit": limit,
            "score_threshold": self.server.min_score,
            "read_content": True,
        }
        answer = await self._ask("POST", "/api/v1/search/find", body, timeout=timeout)
        return mapped(answer, lambda found: list(answers.hits(found))[:limit])

    @fallible
    async def call(self, ok: Ok[VikingProblem], tool: str, arguments: Mapping[str, Any]) -> str:
        """Call one of its MCP tools. The endpoint keeps no sessions, so one request is enough."""
        params = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        answer = ok(await self._send("POST", "/mcp", message, _WAIT_SECONDS))
        return ok(answers.tool_text(answer.status, answer.text))

    async def _retry_while_busy(
        self, method: str, path: str, body: object = None
    ) -> Outcome[None, VikingProblem]:
        attempt = partial(self._ask, method, path, body)
        return mapped(await retry(self._time, WHILE_BUSY, attempt, when=_is_busy), lambda _: None)

    @fallible
    async def _ask(
        self,
        ok: Ok[VikingProblem],
        method: str,
        path: str,
        body: object = None,
        timeout: float = 30.0,
    ) -> dict[str, Any]:
        answer = ok(await self._send(method, path, body, timeout))
        return ok(answers.envelope(answer.status, answer.text))

    async def _send(
        self, method: str, path: str, body: object, timeout: float
    ) -> Outcome[HttpResponse, TransportProblem]:
        data = b"" if body is None else json.dumps(body).encode()
        url = self.server.url + path
        return await self._http.send(HttpRequest(url, method, self._headers, data, timeout))


def _is_busy(problem: VikingProblem) -> bool:
    return isinstance(problem, VikingRefused) and problem.retryable


def _is_missing(answer: Outcome[object, VikingProblem]) -> bool:
    problem = answer.failure() if isinstance(answer, Failure) else None
    return isinstance(problem, VikingRefused) and problem.reason == "NOT_FOUND"
