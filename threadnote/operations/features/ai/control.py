"""local-ai status, start, stop, enable and disable."""

from pathlib import Path
from typing import Annotated, Literal, Never, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.operations.features.ai import service
from threadnote.operations.features.ai.folder import Folder, FolderProblem
from threadnote.operations.features.ai.handshake import challenge
from threadnote.operations.features.ai.local_servers import (
    LockProblem,
    locked,
    log_of,
    running_launch,
)
from threadnote.operations.features.ai.provider import InstalledModel, model_in_use
from threadnote.operations.features.ai.service import ServiceProblem
from threadnote.operations.operation import operation
from threadnote.pure.ai.installation import ModelFile
from threadnote.pure.ai.problems import NoModel
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.shape import Spec

State: TypeAlias = Literal["running", "loading", "stopped", "unverified"]
_STATES: dict[str, State] = {"ready": "running", "loading": "loading", "absent": "stopped"}


@frozen(kw_only=True)
class LocalAiStatus:
    """The state of local AI, and the model in use.

    The state `unverified` means that the process on the port has not proved that it is our service.

    `provider` is the model that this process would use, which environment variables can override.
    """

    installed: bool = False
    enabled: bool = False
    state: State = "stopped"
    model: str | None = None
    models: tuple[ModelFile, ...] = ()
    url: str | None = None
    pid: int | None = None
    log: Path | None = None
    provider: str | None = None
    provider_is_local: bool = False
    troubles: tuple[str, ...] = ()


async def current_status(env: Env) -> LocalAiStatus:
    found = await _service_status(env)
    match await model_in_use(env):
        case Success(model):
            name = model.name if isinstance(model, InstalledModel) else model.fingerprint
            return evolve(found, provider=name, provider_is_local=model.is_local)
        case Failure(problem):
            news = not isinstance(problem, NoModel) and problem.message not in found.troubles
            return evolve(found, troubles=(*found.troubles, problem.message)) if news else found


async def _service_status(env: Env) -> LocalAiStatus:
    folder = Folder.of(env)
    if await folder.installation() == Success(None):
        return LocalAiStatus()
    found = LocalAiStatus(installed=True, enabled=await folder.is_enabled())
    if isinstance(read := await folder.required(), Failure):
        return evolve(found, troubles=(read.failure().message,))
    installation = read.unwrap().installation
    presence = await challenge(env, read.unwrap())
    launch = await running_launch(env, service.NAME)
    state = _STATES.get(presence.value_or(""), "unverified")
    problems: list[Problem | None] = [await service.missing_requirement(env, installation)]
    problems += [presence.failure()] if isinstance(presence, Failure) else []
    return evolve(
        found,
        state="loading" if launch and state == "stopped" else state,
        model=installation.model,
        models=installation.models,
        url=installation.url,
        pid=launch.pid if launch else None,
        log=log_of(env, service.NAME),
        troubles=tuple(each.message for each in problems if each),
    )


@frozen
class NoOptions:
    pass


@operation(NoOptions, "reads", local=True)
async def status(env: Env, request: NoOptions) -> Outcome[LocalAiStatus, Never]:
    """Show what is installed, whether it runs, and which model is in use.

    $ threadnote local-ai status
    """
    return Success(await current_status(env))


@frozen(kw_only=True)
class StartLocalAi:
    timeout: Annotated[
        float, Spec("Seconds to wait for the model to load.", minimum=0, maximum=3600)
    ] = 120


@operation(StartLocalAi, "executes", upkeep=True)
@fallible
async def start(ok: Ok[ServiceProblem], env: Env, request: StartLocalAi) -> LocalAiStatus:
    """Start the service now, so that no recall has to.

    $ threadnote local-ai start
    """
    ok(await service.start_service(env, request.timeout))
    return await current_status(env)


@operation(NoOptions, "executes", upkeep=True)
@fallible
async def stop(ok: Ok[ServiceProblem], env: Env, request: NoOptions) -> LocalAiStatus:
    """Stop the service. While it is enabled, the next weak recall starts it again.

    A process that cannot prove that it is the service is left alone.

    $ threadnote local-ai stop
    """
    ok(await locked(env, lambda: service.stop_service(env)))
    return await current_status(env)


@operation(NoOptions, "writes", local=True, upkeep=True)
@fallible
async def enable(
    ok: Ok[FolderProblem | LockProblem], env: Env, request: NoOptions
) -> LocalAiStatus:
    """Let recall, enrichment and consolidation use the installed model.

    $ threadnote local-ai enable
    """

    @fallible
    async def switch_on(ok: Ok[FolderProblem]) -> None:
        ok(await Folder.of(env).required())
        ok(await Folder.of(env).set_enabled(True))

    ok(await locked(env, switch_on))
    return await current_status(env)


@operation(NoOptions, "executes", upkeep=True)
@fallible
async def disable(ok: Ok[ServiceProblem], env: Env, request: NoOptions) -> LocalAiStatus:
    """Stop the service and stop using it. Its models and settings are kept.

    $ threadnote local-ai disable
    """
    ok(await locked(env, lambda: switch_off(env)))
    return await current_status(env)


@fallible
async def switch_off(ok: Ok[ServiceProblem], env: Env) -> None:
    """Disable local AI and stop its service. The caller must hold the lock.

    AI is disabled even if the process cannot be stopped.
    """
    ok(await Folder.of(env).set_enabled(False))
    ok(await service.stop_service(env))
