"""A real HTTP client, talking to our server on loopback."""

from contextlib import asynccontextmanager

import httpx2

from threadnote.effects.http_server import listening
from threadnote.surfaces.web.app import build_app

TOKEN = "the-token"


@asynccontextmanager
async def served(tn, cwd=None):
    """A client that bears the token, for a server on a trio client's services."""
    async with (
        listening(build_app(tn.env, TOKEN, cwd)) as port,
        httpx2.AsyncClient(
            base_url=f"http://127.0.0.1:{port.unwrap()}",
            headers={"Authorization": f"Bearer {TOKEN}"},
            trust_env=False,
            timeout=60,
        ) as client,
    ):
        yield client
