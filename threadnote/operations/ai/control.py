"""local-ai status, start, stop, enable and disable."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.operations.ai import service
from threadnote.operations.ai.folder import Folder
from threadnote.operations.ai.handshake import challenge
from threadnote.operations.ai.local_servers import locked, log_of, running_launch
from threadnote.operations.ai.provider import InstalledModel, model_in_use
from threadnote.operations.operation import operation
from threadnote.pure.ai.installation import ModelFile
from threadnote.pure.ai.problems import NoModel
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.shape import Spec

State: TypeAlias = Literal["running", "loading", "stopped", "unverified"]
_STATES: dict[str, State] = {"ready": "running", "loading": "loading", "absent": "stopped"}


@frozen(kw_only=True)
class LocalAiStatus:
    """`unverified` means that what listens on the port has not proved that it is ours.

    `provider` is the model that this process would use, which its variables may have chosen.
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
    problems = [await service.lacking(env, installation)]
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


async def status_after(env: Env, done: Outcome[object, Problem]) -> Outcome[LocalAiStatus, Problem]:
    return done if isinstance(done, Failure) else Success(await current_status(env))


@frozen
class NoOptions:
    pass


@operation(NoOptions, "reads", local=True)
async def status(env: Env, request: NoOptions) -> Outcome[LocalAiStatus, Problem]:
    """Show what is installed, whether it runs, and which model is in use.

    $ threadnote local-ai status
    """
    return Success(await current_status(env))


@frozen(kw_only=True)
class StartLocalAi:
    timeout: Annotated[
        float, Spec("Seconds to wait for the model to load.", minimum=0, maximum=3600)
    ] = 120


@operation(StartLocalAi, "executes")
async def start(env: Env, request: StartLocalAi) -> Outcome[LocalAiStatus, Problem]:
    """Start the service now, so that no recall has to.

    $ threadnote local-ai start
    """
    return await status_after(env, await service.start_service(env, request.timeout))


@operation(NoOptions, "executes")
async def stop(env: Env, request: NoOptions) -> Outcome[LocalAiStatus, Problem]:
    """Stop the service. While it is enabled, the next weak recall starts it again.

    A process that cannot prove that it is the service is left alone.

    $ threadnote local-ai stop
    """
    return await status_after(env, await locked(env, lambda: service.stop_service(env)))


@operation(NoOptions, "writes", local=True)
async def enable(env: Env, request: NoOptions) -> Outcome[LocalAiStatus, Problem]:
    """Let recall, enrichment and consolidation use the installed model.

    $ threadnote local-ai enable
    """

    async def switch_on() -> Outcome[None, Problem]:
        found = await Folder.of(env).required()
        return found if isinstance(found, Failure) else await Folder.of(env).set_enabled(True)

    return await status_after(env, await locked(env, switch_on))


@operation(NoOptions, "executes")
async def disable(env: Env, request: NoOptions) -> Outcome[LocalAiStatus, Problem]:
    """Stop the service and stop using it. Its models and settings are kept.

    $ threadnote local-ai disable
    """
    return await status_after(env, await locked(env, lambda: switch_off(env)))


async def switch_off(env: Env) -> Outcome[None, Problem]:
    """The caller holds the lock. AI is off even if its process cannot be stopped."""
    done = await Folder.of(env).set_enabled(False)
    return done if isinstance(done, Failure) else await service.stop_service(env)
