"""An OpenViking server in memory, held to the same contract tests as the real one."""

import json
import math
import re
from collections import Counter
from fnmatch import fnmatch
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import trio

from threadnote.effects.http import Http, HttpRequest, HttpResponse, TransportProblem, Unreachable
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["FakeOpenViking"]

_BUSY = {"conflict_type": "path_busy", "retryable": True}


class FakeOpenViking(Http):
    """Pass it as `http=`, and connect to any URL. Its search compares words, not meanings.

    `files` holds the texts by URI. Set `down` to make it unreachable, or `busy[uri]` to the number
    of writes and removals of that URI to refuse as retryable.
    """

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.busy: Counter[str] = Counter()
        self.down = False
        self.requests: list[HttpRequest] = []

    async def send(self, request: HttpRequest) -> Outcome[HttpResponse, TransportProblem]:
        await trio.lowlevel.checkpoint()
        self.requests.append(request)
        if self.down:
            return Failure(Unreachable(request.url, "the connection was refused"))
        url = urlsplit(request.url)
        given = dict(parse_qsl(url.query)) | json.loads(request.body or b"{}")
        return Success(self._answer(request.method, url.path.removeprefix("/api/v1"), given))

    def _answer(self, method: str, path: str, given: dict[str, Any]) -> HttpResponse:
        uri = given.get("uri", "")
        if method != "GET" and self.busy[uri] > 0:
            self.busy[uri] -= 1
            return _error(409, "CONFLICT", f"Resource is being processed: {uri}", _BUSY)
        match method, path:
            case "GET", "/health":
                return _json({"status": "ok", "healthy": True, "version": "0.5.2"})
            case "POST", "/content/write":
                return self._write(uri, given["content"])
            case "GET", "/content/read":
                return _ok(self.files[uri].rstrip("\n")) if uri in self.files else _missing(uri)
            case "GET", "/fs/ls":
                return self._list(uri, int(given.get("offset", 0)), int(given.get("limit", 1000)))
            case "DELETE", "/fs":
                return self._remove(uri, given.get("recursive") == "true")
            case "POST", "/search/find":
                return _ok({"memories": self._find(**given)})
            case "POST", "/system/wait":
                return _ok({})
            case "POST", "/mcp":
                return self._tool(given["params"]["name"], given["params"]["arguments"])
        return _error(404, "NOT_FOUND", f"Not Found: {path}")

    def _under(self, folder: str) -> list[str]:
        return sorted(uri for uri in self.files if uri.startswith(folder.removesuffix("/") + "/"))

    def _write(self, uri: str, content: str) -> HttpResponse:
        if not uri.startswith("viking://"):
            return _error(400, "INVALID_URI", f"Invalid URI: {uri}")
        self.files[uri] = content
        return _ok({"uri": uri})

    def _list(self, folder: str, offset: int, limit: int) -> HttpResponse:
        names = {uri[len(folder) + 1 :].partition("/")[0] for uri in self._under(folder)}
        uris = [f"{folder}/{name}" for name in sorted(names)]
        page = [{"uri": uri, "isDir": uri not in self.files} for uri in uris[offset:][:limit]]
        return _ok(page, has_more=offset + limit < len(uris)) if uris else _missing(folder)

    def _remove(self, uri: str, recursive: bool) -> HttpResponse:
        if self._under(uri) and not recursive:
            return _error(400, "INVALID_ARGUMENT", f"{uri} is a directory; use recursive")
        for each in (uri, *self._under(uri)):
            self.files.pop(each, None)
        return _ok({"uri": uri})

    def _find(
        self,
        query: str,
        target_uri: str = "viking://",
        limit: int = 10,
        score_threshold: float = 0,
        **_: object,
    ) -> list[dict[str, Any]]:
        scores = {uri: _likeness(query, self.files[uri]) for uri in self._under(target_uri)}
        best = sorted(scores, key=lambda uri: -scores[uri])[:limit]
        return [
            {"uri": uri, "score": scores[uri], "content": self.files[uri]}
            for uri in best
            if scores[uri] >= score_threshold
        ]

    def _tool(self, name: str, given: dict[str, Any]) -> HttpResponse:
        inside = self._under(given.get("uri", "viking://"))
        match name:
            case "health":
                lines = ["OpenViking is healthy"]
            case "read":
                lines = [self.files.get(uri, f"Not found: {uri}") for uri in given["uris"]]
            case "list":
                lines = inside
            case "glob":
                lines = [uri for uri in inside if fnmatch(uri, given["pattern"])]
            case "grep":
                flags = re.IGNORECASE if given.get("case_insensitive") else 0
                lines = [it for it in inside if re.search(given["pattern"], self.files[it], flags)]
            case "search":
                lines = [each["uri"] for each in self._find(**given)]
            case "remember" | "add_resource" | "list_watches" | "cancel_watch":
                lines = ["Done"]
            case _:
                return _event(f"Unknown tool: {name}", is_error=True)
        return _event("\n".join(lines))


def _likeness(query: str, text: str) -> float:
    ours, theirs = (set(re.findall(r"\w+", each.lower())) for each in (query, text))
    return 0.5 + 0.5 * len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)


def _json(body: object, status: int = 200) -> HttpResponse:
    return HttpResponse(status, json.dumps(body).encode())


def _ok(result: object, **more: object) -> HttpResponse:
    return _json({"status": "ok", "result": result, **more})


def _error(status: int, code: str, message: str, details: object = None) -> HttpResponse:
    error = {"code": code, "message": message, "details": details}
    return _json({"status": "error", "error": error}, status)


def _missing(uri: str) -> HttpResponse:
    return _error(404, "NOT_FOUND", f"Not found: {uri}")


def _event(text: str, *, is_error: bool = False) -> HttpResponse:
    result = {"content": [{"type": "text", "text": text}], "isError": is_error}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "result": result})
    return HttpResponse(200, f"event: message\r\ndata: {message}\r\n\r\n".encode())
