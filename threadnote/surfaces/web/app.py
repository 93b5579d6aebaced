"""The local server's routes, put together behind its guard."""

from http import HTTPStatus
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from threadnote.effects.env import Env
from threadnote.pure.diagram.svg import STYLE
from threadnote.surfaces.web.api import api_routes
from threadnote.surfaces.web.guard import Guard
from threadnote.surfaces.web.live import live_routes
from threadnote.surfaces.web.pages import page_routes
from threadnote.surfaces.web.responses import refusal
from threadnote.surfaces.web.signing_in import RequireSignIn


def build_app(env: Env, token: str, cwd: Path | None) -> ASGIApp:
    routes = [
        *live_routes(env, cwd),
        *api_routes(env, cwd),
        Route("/static/diagram.css", lambda _: Response(STYLE, media_type="text/css")),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *page_routes(env, cwd),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: as_refusal})
    return Guard(RequireSignIn(app, token))


async def as_refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
    response = refusal(error.status_code, code, error.detail)
    response.headers.update(error.headers or {})
    return response
