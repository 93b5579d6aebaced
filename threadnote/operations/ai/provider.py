"""Which model is in use: one given to the client, else the variables', else the installed one."""

from typing import Any

import trio
from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.model import ChatModel, Model, Prompt
from threadnote.operations.ai.folder import Folder, Local
from threadnote.operations.ai.handshake import challenge
from threadnote.pure.ai.problems import Misconfigured, NoModel
from threadnote.pure.ai.provider import MODEL, Provider, provider_in
from threadnote.pure.chaining import mapped
from threadnote.pure.outcome import Failure, Outcome, Problem, Success


async def model_in_use(env: Env) -> Outcome[Model, Problem]:
    """Fails with NoModel where AI is off. It starts nothing and sends nothing."""
    if not env.ai_is_on:
        return Failure(NoModel())
    if env.given_model:
        return Success(env.given_model)
    if isinstance(named := provider_in(env.settings.variables), Failure):
        return named
    if provider := named.unwrap():
        return Success(ChatModel(env.http, provider))
    if not await Folder.of(env).is_enabled():
        return Failure(Misconfigured(MODEL, "must name the model, since local AI is not enabled"))
    return mapped(await Folder.of(env).required(), lambda local: InstalledModel(env, local))


@frozen
class InstalledModel:
    """The local service, started if need be. It must meet a fresh challenge for every prompt."""

    env: Env
    local: Local

    @property
    def name(self) -> str:
        return self.local.installation.model

    @property
    def is_local(self) -> bool:
        return True

    @property
    def fingerprint(self) -> str:
        return self.local.installation.active.sha256

    async def complete(self, prompt: Prompt[Any]) -> Outcome[str, Problem]:
        if isinstance(presence := await challenge(self.env, self.local), Failure):
            return presence
        ready = Success(self.local) if presence.unwrap() == "ready" else await _started(self.env)
        if isinstance(ready, Failure):
            return ready
        installation, token = ready.unwrap().installation, ready.unwrap().token
        provider = Provider(url=f"{installation.url}/v1", model=installation.model, key=token)
        return await ChatModel(self.env.http, provider).complete(prompt)


async def _started(env: Env) -> Outcome[Local, Problem]:
    """In a task of its own: recording a launch cannot be cancelled, and our deadline must hold."""
    from threadnote.operations.ai.service import start_service

    send, receive = trio.open_memory_channel[Outcome[Local, Problem]](1)

    async def start() -> None:
        send.send_nowait(await start_service(env, if_enabled=True))

    env.background(start)
    return await receive.receive()
