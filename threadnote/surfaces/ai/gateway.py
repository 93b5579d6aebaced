"""The HTTP gateway of local AI: it proves its identity, checks the token and forwards prompts."""

from typing import Any

import trio
from attrs import define, field
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Router

from threadnote.effects.llama import Llama
from threadnote.pure.ai.installation import Identity, proof
from threadnote.pure.credentials import same_secret
from threadnote.pure.encoding import encode

_PASSED_ON = {("POST", "/v1/chat/completions"), ("GET", "/v1/models")}
_LARGEST_REQUEST = 1 << 20


@define
class Gateway:
    """An ASGI application. Until it has a `llama`, it says that the model is loading."""

    identity: Identity
    port: int
    token: str = field(repr=False)
    llama: Llama | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http":
            response = await self._answer(Request(scope, receive))
            await response(scope, receive, send)
        elif scope["type"] == "lifespan":
            await Router().lifespan(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        route = (request.method, request.scope["path"])
        if route == ("GET", "/health"):
            proved = proof(self.token, request.query_params.get("challenge", ""), self.port)
            return JSONResponse({"proof": proved, "ready": self.llama is not None})
        if not same_secret(request.headers.get("authorization", ""), f"Bearer {self.token}"):
            return _refusal(401, "This needs local AI's token.")
        if route == ("GET", "/identity"):
            return JSONResponse(encode(self.identity))
        if route not in _PASSED_ON:
            return _refusal(404, "Only /v1/chat/completions and /v1/models are served.")
        if self.llama is None:
            return _refusal(503, "The model is still loading.")
        return await _passed_on(self.llama, request)


async def _passed_on(llama: Llama, request: Request) -> Response:
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers or int(length) > _LARGEST_REQUEST:
        return _refusal(413, "A request must state its length, of at most 1 MiB.")
    response = _refusal(400, "The caller went away.")
    try:
        body = await request.body()
    except ClientDisconnect:
        return response

    # Cancel when the caller disconnects, so that the model is free for the next recall.
    async def cancel_on_hang_up() -> None:
        await request.receive()
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(cancel_on_hang_up)
        answer = await llama.send(request.method, request.scope["path"], body)
        kind = answer.headers.get("content-type", "application/json")
        response = Response(answer.body, answer.status, media_type=kind)
        nursery.cancel_scope.cancel()
    return response


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": {"message": message}}, status)
