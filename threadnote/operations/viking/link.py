"""This home's OpenViking server, and which of its files are notes here."""

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.openviking import OpenViking
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.viking.presence import SERVER
from threadnote.pure.encoding import from_document
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.viking.server import NotConnected, Server

KEY_VARIABLE = "THREADNOTE_OPENVIKING_API_KEY"


@frozen(kw_only=True)
class Link:
    """A file on the server that is a note here, as of its `version`; 0 before it is written.

    It says nothing of what the note says, and outlives a note that is forgotten: that is how the
    server's copy is kept from coming back. A pulled file has the `digest` of its text.
    """

    note_id: str
    version: int
    digest: str | None = None


LINKS = Collection("local.viking.links", Link)


def server_in(tx: Transaction) -> Server | None:
    stored = tx.records.get(SERVER, "")
    return None if stored is None else from_document(Server, stored)


def client_for(env: Env, server: Server) -> OpenViking:
    return OpenViking(env.http, env.time, server, env.settings.variables.get(KEY_VARIABLE))


async def connected(env: Env) -> Outcome[OpenViking, Problem]:
    if isinstance(read := await env.store.read(server_in), Failure):
        return read
    server = read.unwrap()
    return Success(client_for(env, server)) if server else Failure(NotConnected())
