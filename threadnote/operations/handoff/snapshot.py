"""The handoff that is taken unasked, before an agent's context is compacted."""

from pathlib import Path
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.effects.needs import HasFiles
from threadnote.operations.fields import Cwd
from threadnote.operations.handoff.handoff import (
    HandedOff,
    Handoff,
    HandoffProblem,
    store_handoff,
)
from threadnote.operations.operation import operation
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.handoff.text import SNAPSHOT_TOPIC
from threadnote.pure.handoff.transcript import progress_in
from threadnote.pure.memory import limits
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.shape import Spec

MAX_TAIL_BYTES = 8 * 1024 * 1024


@frozen(kw_only=True)
class Snapshot:
    transcript: Annotated[Path | None, Spec("A Claude Code transcript.")] = None
    session: Annotated[str | None, Spec("The conversation's id.", maximum=limits.MAX_NAME)] = None
    cwd: Cwd = None


@operation(Snapshot, "writes", local=True)
async def snapshot(env: Env, request: Snapshot) -> Outcome[HandedOff, HandoffProblem]:
    """Store the end of a conversation as the project's auto-precompact handoff.

    Without a transcript that can be read, the repository's state is stored alone.

    $ threadnote pre-compact-hook < event.json
    """
    tail = await _tail(env, request.transcript) if request.transcript else b""
    where = Handoff(topic=SNAPSHOT_TOPIC, session=request.session, source="claude", cwd=request.cwd)
    return await store_handoff(env, where, progress_in(decode_anyway(tail)))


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
