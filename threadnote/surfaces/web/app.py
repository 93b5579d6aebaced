"""The local server's routes, put together behind its guard."""

from pathlib import Path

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
from threadnote.surfaces.web.responses import routed
from threadnote.surfaces.web.sign_in import RequireSignIn


def build_app(env: Env, token: str, cwd: Path | None) -> ASGIApp:
    routes = [
        *live_routes(env, cwd),
        *api_routes(env, cwd),
        Route("/static/diagram.css", lambda _: Response(STYLE, media_type="text/css")),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *page_routes(env, cwd),
    ]
    return Guard(RequireSignIn(routed(*routes), token))
