"""Working through the queue of new notes, one process at a time."""

from threadnote.effects.env import Env
from threadnote.effects.file_lock import LockTimedOut
from threadnote.effects.http import BadStatus
from threadnote.effects.store.service import Transaction
from threadnote.operations.ai.keywords import enrich, local_model
from threadnote.operations.ai.queue import QUEUE, wants_keywords
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.outcome import Failure, Outcome, Problem, Success

# Enough for a holder that is closing to let go. One that goes on will take our notes too.
_LOCK_SECONDS = 2.0


async def drain(env: Env) -> Outcome[None, Problem]:
    lock = env.settings.home / "enriching.lock"
    done = await env.file_lock.holding(lock, lambda: _each_in_turn(env), timeout=_LOCK_SECONDS)
    busy = isinstance(done, Failure) and isinstance(done.failure(), LockTimedOut)
    return Success(None) if busy else done


@fallible
async def _each_in_turn(ok: Ok[Problem], env: Env) -> None:
    while isinstance(taken := await env.store.write(_next), Success):
        if (note := taken.unwrap()) is None:
            return
        # Chosen again for each note, since AI may have been turned off meanwhile.
        model = ok(await local_model(env))
        match await enrich(env, model, note):
            case Failure(NoteChanged() | NoteNotFound()):
                pass
            case Failure(BadStatus(status=400 | 413 | 500)):
                # This may be the note's fault, and it must not hold up the others for good.
                ok(await _drop(env, note.id))
            case Failure(problem):
                ok.fail(problem)
    ok(taken)


def _next(tx: Transaction) -> Outcome[Note | None, Problem]:
    while queued := tx.records.scan(QUEUE, limit=1):
        (note_id,) = queued
        if (note := tx.notes.get(note_id)) and wants_keywords(note):
            return Success(note)
        tx.records.delete(QUEUE, note_id)
    return Success(None)


async def _drop(env: Env, note_id: str) -> Outcome[bool, Problem]:
    return await env.store.write(lambda tx: Success(tx.records.delete(QUEUE, note_id)))
