"""This home's OpenViking connection, and the mapping from the server's files to local notes."""

from typing import Protocol, TypeAlias

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import HasHttp, HasSettings, HasTime
from threadnote.effects.openviking import OpenViking, VikingProblem
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.in_use import SERVER
from threadnote.pure.encoding import from_document
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.viking.server import NotConnected, Server

LinkProblem: TypeAlias = NotConnected | VikingProblem | StoreProblem

KEY_VARIABLE = "THREADNOTE_OPENVIKING_API_KEY"


@frozen(kw_only=True)
class Link:
    """Maps a file on the server to a local note.

    `version` is the note's version when it was copied, or 0 until the file is written.

    The record holds none of the note's text, and is kept after the note is forgotten, which stops
    the server's copy from coming back. For a pulled file, `digest` is the hash of its text.
    """

    note_id: str
    version: int
    digest: str | None = None


LINKS = Collection("local.viking.links", Link)


def server_in(tx: Transaction) -> Server | None:
    stored = tx.records.get(SERVER, "")
    return None if stored is None else from_document(Server, stored)


class CallsServer(HasHttp, HasTime, HasSettings, Protocol): ...


def client_for(env: CallsServer, server: Server) -> OpenViking:
    return OpenViking(env.http, env.time, server, env.settings.variables.get(KEY_VARIABLE))


@fallible
async def connected(ok: Ok[NotConnected | StoreProblem], env: Env) -> OpenViking:
    server = ok(await env.store.read(server_in))
    return client_for(env, server) if server else ok.fail(NotConnected())
