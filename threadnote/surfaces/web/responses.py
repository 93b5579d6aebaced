"""Outcomes as HTTP responses, and request bodies as arguments."""

import json
from http import HTTPStatus
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute

from threadnote.effects.store.narrowed import Forbidden
from threadnote.pure.encoding import encode_problem
from threadnote.pure.outcome import Blame, Failure, Invalid, Outcome, Problem, Success, invalid

T = TypeVar("T")

STATUSES = {Blame.REQUEST: 400, Blame.MISSING: 404, Blame.CONFLICT: 409, Blame.WORLD: 503}


def refusal(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"error": {"code": code, "message": message}}, status)


class Refused(Exception):
    """A failure that ends a request. Pages answer it with a page, and other routes with JSON."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def need(outcome: Outcome[T, Problem]) -> T:
    if isinstance(outcome, Failure):
        raise Refused(outcome.failure())
    return outcome.unwrap()


def routed(*routes: BaseRoute) -> Starlette:
    """An application that answers `Refused` and HTTP errors in the API's format."""
    handlers: dict[Any, Any] = dict.fromkeys((Refused, HTTPException), _error_response)
    return Starlette(routes=routes, exception_handlers=handlers)


async def _error_response(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, Refused):
        status = 403 if isinstance(error.problem, Forbidden) else STATUSES[error.problem.blame]
        return JSONResponse({"error": encode_problem(error.problem)}, status)
    assert isinstance(error, HTTPException)
    code = "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
    response = refusal(error.status_code, code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def json_arguments(request: Request) -> Outcome[dict[str, Any], Invalid]:
    """The body as an object. No body at all means no arguments."""
    try:
        arguments = json.loads(await request.body() or b"{}")
    except (ValueError, RecursionError, ClientDisconnect) as error:
        return invalid("body", f"is not JSON ({error})")
    return (
        Success(arguments) if isinstance(arguments, dict) else invalid("body", "is not an object")
    )
