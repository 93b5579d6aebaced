"""Outcomes as HTTP responses, and request bodies as arguments."""

import json
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from threadnote.pure.encoding import encode, encode_problem
from threadnote.pure.outcome import Blame, Failure, Invalid, Outcome, Problem, Success, invalid

STATUSES = {Blame.REQUEST: 400, Blame.MISSING: 404, Blame.CONFLICT: 409, Blame.WORLD: 503}


def refusal(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"error": {"code": code, "message": message}}, status)


def failure_response(problem: Problem) -> JSONResponse:
    return JSONResponse({"error": encode_problem(problem)}, STATUSES[problem.blame])


def json_response(outcome: Outcome[object, Problem]) -> JSONResponse:
    if isinstance(outcome, Failure):
        return failure_response(outcome.failure())
    return JSONResponse(encode(outcome.unwrap()))


async def json_arguments(request: Request) -> Outcome[dict[str, Any], Invalid]:
    """The body as an object. No body at all means no arguments."""
    try:
        arguments = json.loads(await request.body() or b"{}")
    except (ValueError, RecursionError, ClientDisconnect) as error:
        return invalid("body", f"is not JSON ({error})")
    return (
        Success(arguments) if isinstance(arguments, dict) else invalid("body", "is not an object")
    )
