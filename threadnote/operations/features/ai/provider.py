"""Choosing the model: the client's own, else one from the environment, else the installed one."""

from typing import Any, TypeAlias

import trio
from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.model import ChatModel, Model, Prompt
from threadnote.operations.features.ai.folder import Folder, FolderProblem, ServiceConnection
from threadnote.operations.features.ai.handshake import challenge
from threadnote.operations.features.ai.service import ServiceProblem, start_service
from threadnote.pure.ai.problems import Misconfigured, NoModel
from threadnote.pure.ai.provider import MODEL, Provider, provider_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Outcome, Problem

ProviderProblem: TypeAlias = NoModel | FolderProblem


@fallible
async def model_in_use(ok: Ok[ProviderProblem], env: Env) -> Model:
    """Return the model to use, or fail with NoModel if AI is off. Nothing is started or sent."""
    if not env.ai_is_on:
        ok.fail(NoModel())
    if env.given_model is not None:
        return env.given_model
    if provider := ok(provider_in(env.settings.variables)):
        return ChatModel(env.http, provider)
    if not await Folder.of(env).is_enabled():
        ok.fail(Misconfigured(MODEL, "must name the model, since local AI is not enabled"))
    return InstalledModel(env, ok(await Folder.of(env).required()))


@frozen
class InstalledModel:
    """The model behind the local service, which is started on demand.

    The service must pass a fresh challenge before every prompt.
    """

    env: Env
    local: ServiceConnection

    @property
    def name(self) -> str:
        return self.local.installation.model

    @property
    def is_local(self) -> bool:
        return True

    @property
    def fingerprint(self) -> str:
        return self.local.installation.active.sha256

    @fallible
    async def complete(self, ok: Ok[Problem], prompt: Prompt[Any]) -> str:
        presence = ok(await challenge(self.env, self.local))
        ready = self.local if presence == "ready" else ok(await _started(self.env))
        installation, token = ready.installation, ready.token
        provider = Provider(url=f"{installation.url}/v1", model=installation.model, key=token)
        return ok(await ChatModel(self.env.http, provider).complete(prompt))


async def _started(env: Env) -> Outcome[ServiceConnection, ServiceProblem]:
    """Start the service in another task, since a launch is shielded from our deadline."""
    send, receive = trio.open_memory_channel[Outcome[ServiceConnection, ServiceProblem]](1)

    async def start() -> None:
        send.send_nowait(await start_service(env, if_enabled=True))

    env.background(start)
    return await receive.receive()
