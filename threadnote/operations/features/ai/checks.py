"""The `doctor` checks and `repair` steps for local AI."""

from collections.abc import Awaitable, Callable, Sequence

from threadnote.effects.env import Env
from threadnote.operations.features.ai import service
from threadnote.operations.features.ai.control import current_status
from threadnote.operations.features.ai.folder import Folder
from threadnote.operations.features.ai.local_servers import LockProblem, locked
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup.reports import Check

_NAME = "AI"


async def check_ai(env: Env) -> Sequence[Check]:
    found = await current_status(env)
    if found.troubles and env.ai_is_on:
        return [Check(_NAME, "warning", it, "Recall goes on without it.") for it in found.troubles]
    if found.provider and found.provider != found.model:
        place = "on this machine" if found.provider_is_local else "which is sent weak queries"
        return [Check(_NAME, "ok", f"{found.provider}, {place}")]
    if found.installed:
        return [Check(_NAME, "ok", f"{found.model}, {found.state}" if found.provider else "off")]
    return []


async def local_ai_steps(
    env: Env,
) -> dict[str, Callable[[Env], Awaitable[Outcome[None, LockProblem]]]]:
    """Return the repair steps for local AI. There are none unless it is installed."""
    if await Folder.of(env).installation() == Success(None):
        return {}
    return {"make local AI's token private, and start it if it is enabled": _repair}


async def _repair(env: Env) -> Outcome[None, LockProblem]:
    """Make the token file private, and start the service if it is enabled.

    A service that will not start is reported, and does not fail the repair of the notes.
    """
    folder = Folder.of(env)
    secured = await locked(env, lambda: folder.secure_token(env.ids.hex(64)))
    if isinstance(secured, Success) and env.ai_is_on and await folder.is_enabled():
        started = await service.start_service(env, if_enabled=True)
        if isinstance(started, Failure):
            env.console.say(started.failure().message)
    return secured
