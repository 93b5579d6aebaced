"""The `doctor` check of the OpenViking connection."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.operations.features.viking.link import client_for, server_in
from threadnote.operations.features.viking.servers import openviking
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.setup.reports import Check


async def check_openviking(env: Env) -> Sequence[Check]:
    server = (await env.store.read(server_in)).value_or(None)
    installed = await openviking(env) is not None
    if server is None:
        idle = Check(
            "openviking", "ok", "installed, and not in use: see `threadnote viking connect`"
        )
        return [idle] if installed else []
    match await client_for(env, server).version():
        case Success(version):
            return [Check("openviking", "ok", f"{version} at {server.url}")]
        case Failure(problem):
            remedy = "Run `threadnote start`" if installed else "Start it"
            advice = f"Recall goes on without it. {remedy}, or run `threadnote viking disconnect`."
            return [Check("openviking", "warning", problem.message, advice)]
