"""viking connect, status and disconnect."""

import re
from pathlib import Path
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.in_use import SERVER
from threadnote.operations.features.viking.link import LINKS, connected, server_in
from threadnote.operations.fields import as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.encoding import to_document
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.pure.viking.server import (
    DEFAULT_MIN_SCORE,
    DEFAULT_URL,
    NotConnected,
    Server,
    url_fault,
)


@frozen(kw_only=True)
class Connect:
    url: Annotated[str, Spec("The server's address.", maximum=limits.MAX_REF)] = field(
        default=DEFAULT_URL, kw_only=False
    )
    user: Annotated[Name | None, Spec("Who you are there; by default, who you are here.")] = None
    account: Annotated[Name | None, Spec("Your account there; also THREADNOTE_ACCOUNT.")] = None
    min_score: Annotated[
        float, Spec("Recall leaves out its hits below this score.", minimum=0, maximum=1)
    ] = DEFAULT_MIN_SCORE
    executable: Annotated[Path | None, Spec("For start: openviking-server, if not on PATH.")] = (
        field(default=None, converter=as_optional_path)
    )
    config: Annotated[Path | None, Spec("For start: its ov.conf, if not the usual one.")] = field(
        default=None, converter=as_optional_path
    )


@frozen(kw_only=True)
class VikingStatus:
    """The state of the connected server.

    `version` is set if it answers, and `trouble` otherwise. `pushed` and `pulled` count notes.
    """

    url: str
    memories: str
    version: str | None
    trouble: str | None
    pushed: int
    pulled: int


@operation(Connect, "writes", local=True, upkeep=True)
@fallible
async def connect(
    ok: Ok[Invalid | NotConnected | StoreProblem], env: Env, request: Connect
) -> VikingStatus:
    """Use an OpenViking server. From then on, recall sends it your queries and merges its hits.

    If it needs a key, put that in THREADNOTE_OPENVIKING_API_KEY.

    $ threadnote viking connect http://127.0.0.1:1933
    """
    if fault := url_fault(url := request.url.strip().rstrip("/")):
        return ok(invalid("url", fault))
    user = request.user or slug(env.settings.user)
    account = request.account or env.settings.variables.get("THREADNOTE_ACCOUNT") or None
    for name, value in {"user": user, "account": account}.items():
        if value and not re.fullmatch(r"\w[\w.@-]*", value, re.ASCII):
            return ok(invalid(name, "must be letters, digits, dots, @, - or _"))
    server = Server(
        url=url,
        user=user,
        account=account,
        min_score=request.min_score,
        executable=str(request.executable.absolute()) if request.executable else None,
        config=str(request.config.absolute()) if request.config else None,
    )

    def store(tx: Transaction) -> Success[None]:
        tx.records.put(SERVER, "", to_document(server))
        return Success(None)

    ok(await env.store.write(store))
    return ok(await status(env))


@frozen
class Status:
    pass


@operation(Status, "reads")
@fallible
async def status(ok: Ok[NotConnected | StoreProblem], env: Env, request: Status) -> VikingStatus:
    """Show which OpenViking server is connected, and whether it answers.

    $ threadnote viking status
    """
    viking = ok(await connected(env))
    server, version = viking.server, await viking.version()
    links = ok(await env.store.read(lambda tx: tx.records.scan(LINKS, server.key()))).values()
    return VikingStatus(
        url=server.url,
        memories=server.memories,
        version=version.value_or(None),
        trouble=version.failure().message if isinstance(version, Failure) else None,
        pushed=sum(link.digest is None for link in links),
        pulled=sum(link.digest is not None for link in links),
    )


@frozen
class Disconnect:
    pass


@frozen
class Disconnected:
    """The result of disconnecting. `url` is None if no server was connected."""

    url: str | None


@operation(Disconnect, "writes", local=True, upkeep=True)
async def disconnect(env: Env, request: Disconnect) -> Outcome[Disconnected, StoreProblem]:
    """Stop using the OpenViking server. Nothing is deleted, there or here.

    $ threadnote viking disconnect
    """

    def store(tx: Transaction) -> Outcome[Disconnected, StoreProblem]:
        server = server_in(tx)
        tx.records.delete(SERVER, "")
        return Success(Disconnected(server.url if server else None))

    return await env.store.write(store)
