"""Snapshots: handoffs written automatically when an agent's context is compacted or ends."""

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
from threadnote.pure.handoff.text import (
    FOLDER_KEY,
    SNAPSHOT_TOPIC,
    Progress,
    folder_mark,
    is_snapshot,
)
from threadnote.pure.handoff.transcript import progress_in, requests_in
from threadnote.pure.memory import limits
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Failure, Success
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
    """Store a snapshot of a conversation, and return the requests that the user typed in it.

    Nothing is stored for a conversation with no task, unless `always` is set.
    """
    transcript = await _transcript(env, request)
    if (progress := progress_in(transcript)).task or always:
        ok(await _store(env, request, client, progress))
    return requests_in(transcript)


@fallible
async def _store(
    ok: Ok[HandoffProblem], env: Env, request: Snapshot, client: str, progress: Progress
) -> HandedOff:
    """Store a session's snapshot in place of its last one, and erase those beyond the limit."""

    def make_room(tx: Transaction) -> Success[str]:
        project = project_of(tx, None, env.repository)
        selection = Selection(projects=[project], kind="handoff", statuses=["active"])
        known = [*filter(is_snapshot, tx.notes.newest(selection, 10 * MAX_SNAPSHOTS))]
        if own := next((note for note in known if note.session == request.session), None):
            return Success(own.topic or SNAPSHOT_TOPIC)
        # Erase the oldest: replacing it would leave it readable in the new snapshot's history.
        if surplus := known[MAX_SNAPSHOTS - 1 :]:
            tx.notes.erase(*surplus)
        # Other programs look for the unsuffixed topic, so it is used whenever it is free.
        is_taken = any(note.topic == SNAPSHOT_TOPIC for note in known[: MAX_SNAPSHOTS - 1])
        own_topic = f"{SNAPSHOT_TOPIC}-{short_hash(request.session or '')}"
        return Success(own_topic if is_taken else SNAPSHOT_TOPIC)

    topic = ok(await env.store.write(make_room))
    where = Handoff(topic=topic, session=request.session, source=client, cwd=request.cwd)
    folder = {FOLDER_KEY: folder_mark(env.repository, request.cwd)}
    return ok(await store_handoff(env, where, progress, extra=folder))


async def _transcript(env: HasFiles, request: Snapshot) -> str:
    return decode_anyway(await tail_of(env, request.transcript)) if request.transcript else ""


async def tail_of(env: HasFiles, path: Path, since: int = 0) -> bytes:
    """Read the end of a transcript, from offset `since` at the earliest. Empty if unreadable."""
    stat = await env.files.stat(path)
    # A pipe or a device might never end.
    if isinstance(stat, Failure) or stat.unwrap().kind is not FileKind.FILE:
        return b""
    tail = bytearray()
    start = max(stat.unwrap().size - MAX_TAIL_BYTES, since)
    async with env.files.open_reader(path, start=start) as opened:
        if isinstance(opened, Failure):
            return b""
        while chunk := (await opened.unwrap().read()).value_or(b""):
            tail += chunk
            del tail[:-MAX_TAIL_BYTES]
    return bytes(tail)
