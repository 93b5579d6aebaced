"""Verifying that the process on local AI's port is our service, before sending it any data."""

from typing import Literal, Protocol, TypeAlias

from threadnote.effects.http import HttpTimedOut, Unreachable
from threadnote.effects.needs import HasHttp, HasIds
from threadnote.operations.features.ai.folder import ServiceConnection
from threadnote.pure.ai.installation import Identity, proof
from threadnote.pure.ai.problems import Impostor
from threadnote.pure.credentials import same_secret
from threadnote.pure.decoding import decode
from threadnote.pure.outcome import Failure, Outcome, Success

Presence: TypeAlias = Literal["ready", "loading", "absent"]

_SECONDS = 4.0
_LONGEST_ANSWER = 16_384


class _Needs(HasHttp, HasIds, Protocol): ...


async def challenge(
    env: _Needs, local: ServiceConnection
) -> Outcome[Presence, Impostor | HttpTimedOut]:
    """Challenge the process on the port to prove that it knows the token.

    Only a nonce is sent. The result is "ready" or "loading" only if the proof is valid.
    """
    port, nonce = local.installation.port, env.ids.hex(32)
    url = f"{local.installation.url}/health?challenge={nonce}"
    match await env.http.json(url, timeout=_SECONDS, max_body=_LONGEST_ANSWER):
        case Success({"proof": str(given), "ready": bool(ready)}):
            if same_secret(given, proof(local.token, nonce, port)):
                return Success("ready" if ready else "loading")
        case Failure(Unreachable()):
            return Success("absent")
        case Failure(HttpTimedOut() as silence):
            return Failure(silence)
    return Failure(Impostor(port))


async def identify(env: _Needs, local: ServiceConnection) -> Identity | None:
    """Ask the service for its identity. The token is sent only after it passes a challenge."""
    if (await challenge(env, local)).value_or("absent") == "absent":
        return None
    answer = await env.http.json(
        f"{local.installation.url}/identity",
        headers={"authorization": f"Bearer {local.token}"},
        timeout=_SECONDS,
        max_body=_LONGEST_ANSWER,
    )
    return decode(Identity, answer.value_or(None)).value_or(None)
