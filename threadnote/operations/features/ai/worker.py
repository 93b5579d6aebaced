"""Working through the queue of new notes, one process at a time."""

from typing import TypeAlias

from threadnote.effects.env import Env
from threadnote.effects.file_lock import LockTimedOut
from threadnote.effects.http import BadStatus
from threadnote.effects.store.service import Store, StoreProblem, Transaction
from threadnote.operations.features.ai.keywords import EnrichProblem, enrich, local_model
from threadnote.operations.features.ai.local_servers import LockProblem
from threadnote.operations.features.ai.provider import ProviderProblem
from threadnote.operations.features.ai.queue import QUEUE, wants_keywords
from threadnote.pure.ai.problems import ModelIsRemote
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.outcome import Failure, Outcome, Success

_QueueProblem: TypeAlias = ProviderProblem | ModelIsRemote | EnrichProblem

# Long enough for an exiting process to release the lock. A process that holds it longer is draining
# the same queue, so it will enrich our notes too.
_LOCK_SECONDS = 2.0


async def drain(env: Env) -> Outcome[None, _QueueProblem | LockProblem]:
    lock = env.settings.home / "enriching.lock"
    done = await env.file_lock.holding(lock, lambda: _enrich_queued(env), timeout=_LOCK_SECONDS)
    busy = isinstance(done, Failure) and isinstance(done.failure(), LockTimedOut)
    return Success(None) if busy else done


@fallible
async def _enrich_queued(ok: Ok[_QueueProblem], env: Env) -> None:
    while note := ok(await env.store.write(_next)):
        # Chosen again for each note, since AI may have been turned off meanwhile.
        model = ok(await local_model(env))
        match await enrich(env, model, note):
            case Failure(NoteChanged() | NoteNotFound()):
                pass
            case Failure(BadStatus(status=400 | 413 | 500)):
                # This may be the note's fault, and it must not hold up the others for good.
                ok(await _drop(env.store, note.id))
            case Failure(problem):
                ok.fail(problem)


def _next(tx: Transaction) -> Success[Note | None]:
    while queued := tx.records.scan(QUEUE, limit=1):
        (note_id,) = queued
        if (note := tx.notes.get(note_id)) and wants_keywords(note):
            return Success(note)
        tx.records.delete(QUEUE, note_id)
    return Success(None)


async def _drop(store: Store, note_id: str) -> Outcome[bool, StoreProblem]:
    return await store.write(lambda tx: Success(tx.records.delete(QUEUE, note_id)))
