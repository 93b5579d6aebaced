"""Querying the OpenViking server during a recall or a read."""

from collections.abc import Callable, Sequence

from attrs import define, evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import HasTime
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.viking.link import LINKS, client_for, connected, server_in
from threadnote.operations.project_names import spelling_of
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure
from threadnote.pure.redaction import redact
from threadnote.pure.search.adjustment import Nomination
from threadnote.pure.viking.memories import unstored_note
from threadnote.pure.viking.ranking import nomination
from threadnote.pure.viking.server import Found, Server, is_viking_uri

# How long a recall waits for the server, and how long it then skips a server that failed.
PATIENCE_SECONDS = 1.5
REST_SECONDS = 30.0
# Independent of the request's `limit`, because the confidence must not depend on that.
_HITS = 20
_MAX_QUERY_CHARS = 2000


@frozen(kw_only=True)
class ServerHits:
    """The server's hits. `nominations` are stored locally, and `outsiders` only on the server."""

    nominations: Sequence[Nomination] = ()
    outsiders: Sequence[tuple[Note, float]] = ()
    warning: str | None = None


@define
class _Outage:
    until: float = float("-inf")
    warning: str = ""


async def consult(env: Env, query: str, admits: Callable[[Note], bool]) -> ServerHits:
    """Search the OpenViking server, unless it failed recently.

    `admits` is the recall's filter, for notes that our index cannot filter.
    """
    if (server := (await env.store.read(server_in)).value_or(None)) is None:
        return ServerHits()
    outage = env.shared((_Outage, server), _Outage)
    if env.time.monotonic() < outage.until:
        return ServerHits(warning=outage.warning)
    asked = redact(query)[0][:_MAX_QUERY_CHARS]
    found = await client_for(env, server).find(asked, limit=_HITS, timeout=PATIENCE_SECONDS)
    if isinstance(found, Failure):
        outage.until = env.time.monotonic() + REST_SECONDS
        outage.warning = f"OpenViking was left out of this search. {found.failure()}"
        return ServerHits(warning=outage.warning)
    advice = await env.store.read(lambda tx: _classify(env, tx, server, found.unwrap(), admits))
    return advice.value_or(ServerHits())


def _classify(
    env: HasTime,
    tx: Transaction,
    server: Server,
    hits: Sequence[Found],
    admits: Callable[[Note], bool],
) -> ServerHits:
    nominations, outsiders = [], []
    for hit in {each.uri: each for each in hits}.values():
        # If our note is archived or forgotten, recall drops it: the server's copy stays hidden.
        if link := tx.records.get(LINKS, server.key(hit.uri)):
            nominations.append(nomination(link.note_id, hit.score))
        elif note := unstored_note(hit.uri, hit.text, env.time.now()).value_or(None):
            note = evolve(note, project=note.project and spelling_of(tx, note.project))
            if copies := tx.notes.with_text(note.project, note.topic, note.text):
                nominations += [nomination(copy.id, hit.score) for copy in copies]
            elif admits(note):
                outsiders.append((note, hit.score))
    return ServerHits(nominations=nominations, outsiders=outsiders)


async def read_outside(env: Env, ref: str) -> Note | None:
    """Read the memory at a `viking://` URI from a recall. None if it is missing or unreachable."""
    if not is_viking_uri(ref) or isinstance(linked := await connected(env), Failure):
        return None
    viking = linked.unwrap()
    link = await env.store.read(lambda tx: tx.records.get(LINKS, viking.server.key(ref)))
    if ours := link.value_or(None):
        return (await env.store.read(lambda tx: tx.notes.get(ours.note_id))).value_or(None)
    text = (await viking.read(ref)).value_or(None)
    return unstored_note(ref, text, env.time.now()).value_or(None) if text else None
