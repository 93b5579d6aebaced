"""llama.cpp's server, as a child that only this process can talk to.

It listens on a Unix socket in a private folder, so no other user and no web page can reach it, and
it wants a key that is in its environment and in no file or command line.
"""

import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

import httpx2
import trio
from attrs import frozen

from threadnote.effects.http import HttpResponse

__all__ = ["Llama", "running_llama"]

_CONTEXT_TOKENS = 8192
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 10.0
_PR_SET_PDEATHSIG = 1


@frozen
class Llama:
    _process: subprocess.Popen[bytes]
    _client: httpx2.AsyncClient

    async def send(self, method: str, path: str, body: bytes = b"") -> HttpResponse:
        """Send a request. Cancelling closes the connection, which stops the server generating."""
        try:
            response = await self._client.request(method, path, content=body)
        except httpx2.HTTPError:
            return HttpResponse(503, b'{"error": {"message": "The model is not loaded."}}')
        return HttpResponse(response.status_code, response.content, dict(response.headers))

    async def loaded(self) -> None:
        while (await self.send("GET", "/health")).status != 200:  # noqa: ASYNC110
            await trio.sleep(_POLL_SECONDS)

    async def ended(self) -> int:
        return await trio.to_thread.run_sync(self._process.wait, abandon_on_cancel=True)


@asynccontextmanager
async def running_llama(program: str, model: str, path: str) -> AsyncIterator[Llama]:
    """Run llama.cpp's server until the block ends. Raises OSError if it cannot be started."""
    key = os.urandom(32).hex()
    with TemporaryDirectory(prefix="threadnote-") as folder:
        socket = f"{folder}/llama.sock"
        argv = [program, "--model", path, "--alias", model, "--host", socket, "--no-slots"]
        argv += ["--ctx-size", str(_CONTEXT_TOKENS), "--parallel", "1"]
        # These are environment variables so that the user can override them, and so that an older
        # build ignores them.
        defaults = {"LLAMA_ARG_REASONING": "off", "LLAMA_ARG_CACHE_RAM": "0"}
        # trio would fork in a worker thread, and the end of that thread would trigger the
        # parent-death signal.
        process = subprocess.Popen(  # noqa: ASYNC220
            argv,
            env={**defaults, **os.environ, "LLAMA_API_KEY": key},
            stdin=subprocess.DEVNULL,
            preexec_fn=_die_with_parent(),
        )
        try:
            async with httpx2.AsyncClient(
                transport=httpx2.AsyncHTTPTransport(
                    uds=socket, verify=False, limits=httpx2.Limits(max_keepalive_connections=0)
                ),
                base_url="http://localhost",
                headers={"authorization": f"Bearer {key}", "content-type": "application/json"},
                timeout=None,
                trust_env=False,
            ) as client:
                yield Llama(process, client)
        finally:
            _end(process)


def _die_with_parent() -> Callable[[], object] | None:
    """On Linux, return a `preexec_fn` that kills the child when this process dies.

    That frees the model's memory even if this process is killed.
    """
    if sys.platform != "linux":
        return None
    from ctypes import CDLL

    prctl = CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
