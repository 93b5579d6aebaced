"""The HTTP listener that receives decisions from reasoning graphs' review pages.

A page is a file, so its posts come with the origin `null`. That alone proves nothing, and each
graph has a token of its own, which only its page holds.
"""

import trio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from threadnote.effects.env import Env
from threadnote.effects.http_server import LOOPBACK, listening
from threadnote.operations.features.reasoning.approval import Approval, cast_ballot
from threadnote.operations.features.reasoning.ballots import MAX_BALLOT_BYTES
from threadnote.pure.credentials import same_secret
from threadnote.pure.reasoning.approval import Ballot, read_ballot
from threadnote.surfaces.web.guard import Guard, bearer_token, unauthorised
from threadnote.surfaces.web.responses import json_arguments, need, refusal, routed

_FROM_A_FILE = (b"origin", b"null")


class ApprovalListener:
    """Listens on loopback from the first page until the client closes."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._tokens: dict[str, str] = {}
        self._port: int | None = None
        self._tried: trio.Event | None = None

    async def callback_for(self, graph: str) -> str | None:
        """Return the URL to which this graph's page posts, or None if no port could be bound."""
        if self._tried is None:
            self._tried = tried = trio.Event()
            self._env.background(lambda: self._listen(tried))
        await self._tried.wait()
        if self._port is None:
            return None
        token = self._tokens.setdefault(graph, self._env.ids.hex(48))
        return f"http://{LOOPBACK}:{self._port}/approval?token={token}"

    async def _listen(self, tried: trio.Event) -> None:
        routes = [Route("/approval", self._receive, methods=["POST"]), Route("/health", _health)]
        async with listening(_open_to_files(Guard(routed(*routes)))) as bound:
            self._port = bound.value_or(None)
            tried.set()
            await trio.sleep_forever()

    async def _receive(self, request: Request) -> Response:
        given = request.query_params.get("token") or bearer_token(request.headers)
        graph = next((name for name, it in self._tokens.items() if same_secret(given, it)), None)
        if graph is None:
            return unauthorised()
        body = need(await json_arguments(request))
        if len(await request.body()) > MAX_BALLOT_BYTES:
            return refusal(413, "too_large", "The review is over the limit of 1 MiB.")
        ballot = need(read_ballot(body))
        if ballot.graph != graph:
            return refusal(403, "wrong_session", "The token is for another session.")
        counted = need(await cast_ballot(self._env, ballot, "http"))
        outdated = {"outdated": it} if (it := counted.outdated) else {}
        overruled = {"standing": unlike} if (unlike := _unlike(ballot, counted)) else {}
        return JSONResponse({"status": "ok", "sessionId": graph, **outdated, **overruled})


def _unlike(ballot: Ballot, counted: Approval) -> dict[str, tuple[str, str]]:
    """Return the stored decisions that differ from the ballot's, so its page can show them."""
    standing = {each.atom: ("approved", each.comment) for each in counted.approved}
    standing |= {each.atom: ("rejected", each.comment) for each in counted.rejected}
    is_from_a_page = ballot.key is not None
    return {k: it for k, it in standing.items() if is_from_a_page and it != ballot.decisions.get(k)}


async def _health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})


def _open_to_files(app: ASGIApp) -> ASGIApp:
    """Let a local file's request past the guard's check of origins, and let it read the answer."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def allowing(message: Message) -> None:
            if message["type"] == "http.response.start":
                allowed = (b"access-control-allow-origin", b"null")
                message["headers"] = [*message["headers"], allowed]
            await send(message)

        if _FROM_A_FILE in scope.get("headers", ()):
            headers = [each for each in scope["headers"] if each != _FROM_A_FILE]
            await app({**scope, "headers": headers}, receive, allowing)
        else:
            await app(scope, receive, send)

    return serve
