"""`POST /api/<method>` for every operation, and the OpenAPI document that describes them."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from attrs import fields_dict
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadnote.effects.env import Env
from threadnote.operations.catalog import LISTED
from threadnote.operations.listing import listed
from threadnote.pure.encoding import encode
from threadnote.pure.schema import schema_of
from threadnote.surfaces.web.responses import json_arguments, need, refusal
from threadnote.version import __version__

_ERROR = {
    "type": "object",
    "properties": {
        "error": {
            "type": "object",
            "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
            "required": ["code", "message"],
        }
    },
    "required": ["error"],
}


def api_routes(env: Env, cwd: Path | None) -> list[Route]:
    """Build the local API's routes.

    As in the library, no project is inferred unless asked for. Operations on files start from
    `cwd`.
    """

    async def run(name: str, request: Request) -> object:
        operation, arguments = LISTED[name].operation, need(await json_arguments(request))
        if cwd and operation.local and "cwd" in fields_dict(operation.request):
            arguments.setdefault("cwd", cwd)
        return need(await operation.run(env, arguments))

    return method_routes(LISTED, run)


def method_routes(
    offered: Mapping[str, listed[..., Any, Any]], run: Callable[[str, Request], Awaitable[object]]
) -> list[Route]:
    """The API's routes. `run` is given the name of any known operation, offered or not."""

    async def call(request: Request) -> Response:
        name = request.path_params["method"].replace("-", "_").rstrip("_")
        if name not in LISTED:
            return refusal(404, "unknown_method", "No such method. See /api/openapi.json.")
        return JSONResponse(encode(await run(name, request)))

    document = cache(lambda: openapi(offered))

    async def describe(request: Request) -> Response:
        return JSONResponse(document())

    return [
        Route("/openapi.json", describe),
        Route("/api/openapi.json", describe),
        Route("/api/{method}", call, methods=["POST"]),
    ]


def openapi(entries: Mapping[str, listed[..., Any, Any]]) -> dict[str, Any]:
    return {
        "openapi": "3.1.0",
        "info": {"title": "threadnote", "version": __version__},
        "security": [{"token": []}],
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Error": _ERROR},
        },
        "paths": {f"/api/{name}": {"post": _described(entry)} for name, entry in entries.items()},
    }


def _described(entry: listed[..., Any, Any]) -> dict[str, Any]:
    operation = entry.operation
    summary, _, description = operation.description.partition("\n\n")
    failure = _content({"$ref": "#/components/schemas/Error"})
    return {
        "operationId": entry.name,
        "tags": [entry.subject],
        "summary": summary,
        "description": description,
        "x-access": operation.access,
        "requestBody": _content(schema_of(operation.request)),
        "responses": {
            "200": {"description": "Done.", **_content(schema_of(operation.result))},
            "default": {"description": "Refused or failed.", **failure},
        },
    }


def _content(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
