"""Live testing under SageFs's routes, and its events as a stream."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import trio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from threadnote.effects.env import Env
from threadnote.operations.features.live import control, reports
from threadnote.operations.features.live.watcher import Watcher
from threadnote.operations.features.live.watchers import watcher_for
from threadnote.operations.operation import Operation
from threadnote.pure.encoding import encode, encode_problem, to_json
from threadnote.pure.live.query import query_of
from threadnote.pure.live.report import annotations_of
from threadnote.pure.loosening import loosen
from threadnote.pure.outcome import Outcome, Problem, Success, invalid
from threadnote.pure.shape import fields_of
from threadnote.surfaces.mcp.toolsets.live import wire
from threadnote.surfaces.web.responses import STATUSES, json_arguments, need

_ROUTES: dict[tuple[str, str], Operation[..., Any, Any]] = {
    ("POST", "enable"): control.enable_live_testing,
    ("POST", "disable"): control.disable_live_testing,
    ("POST", "policy"): control.set_run_policy,
    ("POST", "run"): control.run_tests,
    ("GET", "status"): reports.live_test_status,
    ("GET", "tests"): reports.list_tests,
    ("GET", "test-trace"): reports.test_trace,
    ("GET", "pipeline-trace"): reports.test_trace,
}
# Often enough that a client which has gone is noticed, and an idle one is not dropped.
_KEEP_ALIVE_SECONDS = 15.0


def live_routes(env: Env, cwd: Path | None) -> list[Route]:
    """Build the live testing routes, for the project at `cwd` unless a request names its own."""

    def endpoint(operation: Operation[..., Any, Any]) -> Callable[[Request], Awaitable[Response]]:
        async def call(request: Request) -> Response:
            outcome: Outcome[Any, Problem] = await json_arguments(request)
            if isinstance(outcome, Success):
                queried = _typed(operation, request.query_params)
                outcome = await operation.run(env, {"cwd": cwd, **queried, **outcome.unwrap()})
            if isinstance(outcome, Success):
                return JSONResponse(wire(outcome.unwrap()))
            problem = outcome.failure()
            body = {"success": False, "message": problem.message, "error": encode_problem(problem)}
            return JSONResponse(body, STATUSES[problem.blame])

        return call

    def folder_of(request: Request) -> Path | None:
        return Path(asked) if (asked := request.query_params.get("cwd")) else cwd

    async def annotations(request: Request) -> Response:
        if not (file := request.query_params.get("file")):
            file = need(invalid("file", "is required"))
        root, state = need(await reports.state_at(env, folder_of(request)))
        functions = annotations_of(state.suite, query_of(root, file=file).file or file)
        return JSONResponse({"functions": [encode(each) for each in functions]})

    async def events(request: Request) -> Response:
        watcher = need(await watcher_for(env, folder_of(request)))
        return StreamingResponse(_events(env, watcher), media_type="text/event-stream")

    return [
        *(
            Route(f"/api/live-testing/{name}", endpoint(operation), methods=[method])
            for (method, name), operation in _ROUTES.items()
        ),
        Route("/api/live-testing/file-annotations", annotations),
        Route("/api/live-testing/events", events),
        Route("/events", events),
    ]


def _typed(operation: Operation[..., Any, Any], query: Mapping[str, str]) -> dict[str, Any]:
    shapes = {each.name: each.shape for each in fields_of(operation.request)}
    return {k: loosen(shapes[k], v) if k in shapes else v for k, v in query.items() if v}


async def _events(env: Env, watcher: Watcher) -> AsyncIterator[str]:
    """Stream the watcher's events, with a `test_summary` first and after discovery or a verdict."""
    with watcher.subscribe() as events:
        yield await _summary(env, watcher)
        while True:
            event = None
            with trio.move_on_after(_KEEP_ALIVE_SECONDS):
                try:
                    event = await events.receive()
                except trio.EndOfChannel:
                    return
            yield ": waiting\n\n" if event is None else _message(str(event["event"]), event)
            if event and event["event"] in ("discovery", "verdict"):
                yield await _summary(env, watcher)


async def _summary(env: Env, watcher: Watcher) -> str:
    status = await reports.live_test_status(env, cwd=Path(watcher.root))
    return _message("test_summary", wire(status.unwrap())) if isinstance(status, Success) else ""


def _message(name: str, data: object) -> str:
    return f"event: {name}\ndata: {to_json(data)}\n\n"
