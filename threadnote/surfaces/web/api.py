"""`POST /api/<method>` for every operation, and the OpenAPI document that describes them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadnote.effects.env import Env
from threadnote.operations.catalog import LISTED
from threadnote.operations.listing import listed
from threadnote.pure.outcome import Failure
from threadnote.pure.schema import schema_of
from threadnote.pure.shape import fields_of
from threadnote.surfaces.web.responses import json_arguments, json_response, refusal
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
    """As in the library, no project is inferred unasked; operations on files start from `cwd`."""

    async def call(request: Request) -> Response:
        entry = LISTED.get(request.path_params["method"].replace("-", "_").rstrip("_"))
        if entry is None:
            return refusal(404, "unknown_method", "No such method. See /api/openapi.json.")
        arguments = await json_arguments(request)
        if isinstance(arguments, Failure):
            return json_response(arguments)
        operation = entry.operation
        placed = operation.local and any(
            each.name == "cwd" for each in fields_of(operation.request)
        )
        defaults = {"cwd": cwd} if placed and cwd else {}
        return json_response(await operation.run(env, defaults | arguments.unwrap()))

    @cache
    def document() -> dict[str, Any]:
        return openapi(LISTED)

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
