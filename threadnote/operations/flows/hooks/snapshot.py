"""The handoff that is taken unasked, when an agent's context is compacted or ends."""

from pathlib import Path
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.effects.needs import HasFiles
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.operations.fields import Cwd
from threadnote.operations.flows.handoff import HandedOff, Handoff, HandoffProblem, store_handoff
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.handoff.text import SNAPSHOT_TOPIC, Progress, is_snapshot
from threadnote.pure.handoff.transcript import progress_in, requests_in
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import mark_of
from threadnote.pure.outcome import Failure
from threadnote.pure.shape import Spec

MAX_TAIL_BYTES = 8 * 1024 * 1024
MAX_SNAPSHOTS = 10


@frozen(kw_only=True)
class Snapshot:
    transcript: Annotated[Path | None, Spec("An agent's transcript.")] = None
    session: Annotated[str | None, Spec("The conversation's id.", maximum=limits.MAX_NAME)] = None
    cwd: Cwd = None


@fallible
async def take_snapshot(
    ok: Ok[HandoffProblem], env: Env, request: Snapshot, client: str, *, always: bool
) -> list[str]:
    """Gives what the user typed. Unless `always`, a conversation with no task leaves nothing."""
    transcript = await _transcript(env, request)
    if (progress := progress_in(transcript)).task or always:
        ok(await _store(env, request, client, progress))
    return requests_in(transcript)


@fallible
async def _store(
    ok: Ok[HandoffProblem], env: Env, request: Snapshot, client: str, progress: Progress
) -> HandedOff:
    repository = env.repository

    def earlier(tx: Transaction) -> list[Note]:
        selection = Selection(
            projects=[project_of(tx, None, repository)], kind="handoff", statuses=["active"]
        )
        return [*filter(is_snapshot, tx.notes.newest(selection, 10 * MAX_SNAPSHOTS))]

    known = ok(await env.store.read(earlier))
    own = next((note for note in known if note.session == request.session), None)
    # Programs know the plain topic, so the first conversation has it.
    topic = SNAPSHOT_TOPIC
    if own or len(known) >= MAX_SNAPSHOTS:
        topic = (own or known[-1]).topic or topic
    elif any(note.topic == topic for note in known):
        topic = f"{topic}-{mark_of(request.session or '')}"
    where = Handoff(topic=topic, session=request.session, source=client, cwd=request.cwd)
    return ok(await store_handoff(env, where, progress))


async def _transcript(env: HasFiles, request: Snapshot) -> str:
    return decode_anyway(await _tail(env, request.transcript)) if request.transcript else ""


async def _tail(env: HasFiles, path: Path) -> bytes:
    stat = await env.files.stat(path)
    # A pipe or a device might never end.
    if isinstance(stat, Failure) or stat.unwrap().kind is not FileKind.FILE:
        return b""
    tail = bytearray()
    async with env.files.open_reader(path) as opened:
        if isinstance(opened, Failure):
            return b""
        while chunk := (await opened.unwrap().read()).value_or(b""):
            tail += chunk
            del tail[:-MAX_TAIL_BYTES]
    return bytes(tail)
