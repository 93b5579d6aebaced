"""A real HTTP client, talking to our server on loopback."""

import json
import os
import runpy
import signal
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
import pytest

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


@contextmanager
def managing(cli, *words, **options):
    """A real `threadnote manage`, which must stop cleanly. Gives its `url` and `token`."""
    with cli.spawn("manage", "--json", *words, **options) as server:
        try:
            yield json.loads(server.stdout.readline())
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(timeout=60), server.stderr.read()) == (130, b"")


@contextmanager
def living_in(folder):
    """Away from the real user, for a fixture that outlasts one test. Gives its patch."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [it for it in os.environ if it.startswith(("THREADNOTE_", "XDG_", "GIT_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        yield patch


def fill_demo(home, **options):
    """The demo's home. Gives its repository, and its notes' ids by topic."""
    script = Path(__file__).parents[2] / "docs" / "examples" / "demo_home.py"
    return runpy.run_path(str(script))["fill"](home, **options)
