"""Starting and stopping the local service, under the lock that all local servers share."""

import sys
from typing import TypeAlias

from threadnote.effects.command import CommandNotStarted
from threadnote.effects.detached import Launch
from threadnote.effects.env import Env
from threadnote.effects.http import HttpTimedOut
from threadnote.effects.store.service import StoreProblem
from threadnote.effects.time import poll
from threadnote.operations.features.ai.folder import Folder, FolderProblem, ServiceConnection
from threadnote.operations.features.ai.handshake import challenge, identify
from threadnote.operations.features.ai.local_servers import (
    LAUNCHES,
    LocalServer,
    LockProblem,
    ServerState,
    detached,
    launched,
    locked,
    log_of,
    running_launch,
    stopped,
)
from threadnote.pure.ai.installation import Identity, Installation
from threadnote.pure.ai.problems import Impostor, NoInferenceServer, NoModel, ServiceTrouble
from threadnote.pure.ai.provider import KEY
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.schedule import spaced

ServiceProblem: TypeAlias = (
    FolderProblem
    | LockProblem
    | NoModel
    | NoInferenceServer
    | ServiceTrouble
    | Impostor
    | HttpTimedOut
    | CommandNotStarted
    | StoreProblem
)

NAME = "local-ai"
START_SECONDS = 120.0

_POLL_SECONDS = 0.2
# How long to wait for a newly launched service to listen, so that it can prove its identity.
_SECONDS_TO_LISTEN = 15.0


async def wanted_server(env: Env) -> LocalServer | None:
    """Describe the service for `threadnote start` to launch. None if it is not enabled."""
    folder = Folder.of(env)
    local = (await folder.required()).value_or(None)
    return _server(env, local) if local and env.ai_is_on and await folder.is_enabled() else None


def _server(env: Env, local: ServiceConnection) -> LocalServer:
    async def answers() -> bool:
        return await challenge(env, local) == Success("ready")

    return LocalServer(
        name=NAME,
        url=local.installation.url,
        argv=[sys.executable, "-m", "threadnote.surfaces.ai.service", str(env.settings.home)],
        answers=answers,
        # Do not pass another provider's API key to the service, which does not need it.
        variables={KEY: ""},
    )


async def missing_requirement(
    env: Env, installation: Installation
) -> NoInferenceServer | ServiceTrouble | None:
    """Return the problem that would stop the service from starting, if any.

    The model's checksum is not checked here, since it was verified at installation.
    """
    if detached(env).find(installation.llama_server, env.settings.variables.get("PATH")) is None:
        return NoInferenceServer(installation.llama_server)
    model, stat = installation.active, await env.files.stat(installation.active.path)
    if isinstance(stat, Failure) or stat.unwrap().size != model.size:
        advice = "Run `threadnote local-ai install` again."
        return ServiceTrouble("start", f"{model.path} is gone, or has changed. {advice}")
    return None


@fallible
async def start_service(
    ok: Ok[ServiceProblem], env: Env, seconds: float = START_SECONDS, *, if_enabled: bool = False
) -> ServiceConnection:
    """Start the service unless it is running, and wait until it is ready.

    If the wait times out, the service is left loading.
    """
    local = ok(await locked(env, lambda: _launch_if_absent(env, if_enabled)))
    see_log = f"See {log_of(env, NAME)}."

    async def verdict() -> Outcome[ServiceConnection, ServiceTrouble] | None:
        presence = (await challenge(env, local)).value_or("absent")
        if presence == "absent" and await running_launch(env, NAME) is None:
            return Failure(ServiceTrouble("start", f"It ended early. {see_log}"))
        return Success(local) if presence == "ready" else None

    slow = ServiceTrouble("start", f"It is not ready after {seconds:g} s. {see_log}")
    ready = await poll(env.time, spaced(_POLL_SECONDS, total=seconds), verdict)
    return ok(ready.value_or(Failure(slow)))


@fallible
async def _launch_if_absent(
    ok: Ok[ServiceProblem], env: Env, if_enabled: bool
) -> ServiceConnection:
    folder = Folder.of(env)
    # Checked under the lock, so that a recall cannot undo a concurrent `disable`.
    if if_enabled and not await folder.is_enabled():
        ok.fail(NoModel())
    local = ok(await folder.required())
    if ok(await challenge(env, local)) != "absent" or await running_launch(env, NAME):
        return local
    if problem := await missing_requirement(env, local.installation):
        ok.fail(problem)
    ok(await launched(env, _server(env, local)))
    return local


@fallible
async def stop_service(ok: Ok[ServiceTrouble | StoreProblem], env: Env) -> None:
    """Stop the service if it runs. The caller holds the lock."""
    if launch := ok(await env.store.read(lambda tx: tx.records.get(LAUNCHES, NAME))):
        state = await stopped_if_ours(env, NAME, launch)
        if state.state == "failed":
            ok.fail(ServiceTrouble("stop", state.detail or ""))
    local = (await Folder.of(env).required()).value_or(None)
    if local and (stray := await identify(env, local)):
        reason = _left_alone(stray.pid, "has the token, but is not the one that was launched")
        ok.fail(ServiceTrouble("stop", reason))


async def stopped_if_ours(env: Env, name: str, launch: Launch) -> ServerState:
    """Stop the process, but only after it proves its launch id, pid, model and model path."""
    local = (await Folder.of(env).required()).value_or(None)

    async def proved_or_ended() -> bool | None:
        if not detached(env).is_running(launch):
            return True
        if local is None or isinstance(await challenge(env, local), Failure):
            return False
        model = local.installation.active
        ours = Identity(launch=launch.token, pid=launch.pid, model=model.name, path=str(model.path))
        identity = await identify(env, local)
        return None if identity is None else identity == ours

    schedule = spaced(_POLL_SECONDS, total=_SECONDS_TO_LISTEN)
    if (await poll(env.time, schedule, proved_or_ended)).value_or(False):
        return await stopped(env, name, launch)
    reason = _left_alone(launch.pid, "could not prove that it is the service")
    return ServerState(name=name, state="failed", pid=launch.pid, detail=reason)


def _left_alone(pid: int, why: str) -> str:
    return (
        f"Process {pid} {why}, so it was not signalled. "
        f"Look at it with `ps -p {pid} -o args`, and end it yourself if it is local AI."
    )
