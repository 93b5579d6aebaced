"""archive, restore and forget: take a note out of use, bring it back, or erase it."""

from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations import write_hooks
from threadnote.operations.fields import Ref
from threadnote.operations.memory.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.pure.chaining import mapped
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.revision import restored
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

_MOST_WARNINGS = 5


@frozen
class Archive:
    ref: Ref


@operation(Archive, "writes")
async def archive(env: Env, request: Archive) -> Outcome[Summary, WriteProblem | StoreProblem]:
    """Take a note out of recall, keeping it and its history.

    $ threadnote archive tn_5f0c2a9be1d34c77
    """

    def store(tx: Transaction) -> Outcome[Note, WriteProblem]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        return revise(env, tx, note, evolve(note, status="archived"), "archived")

    return mapped(await env.store.write(store), summarise)


@frozen
class Restore:
    ref: Ref
    version: Annotated[
        int | None, Spec("Bring back this version's content; see history.", minimum=1)
    ] = field(default=None, kw_only=True)


@operation(Restore, "writes")
async def restore(
    env: Env, request: Restore
) -> Outcome[Summary, Invalid | WriteProblem | StoreProblem]:
    """Make a note active again, as it is or as it once was.

    Restoring is itself a new version, so it can be undone.

    $ threadnote restore tn_5f0c2a9be1d34c77 --version 2
    """

    def store(tx: Transaction) -> Outcome[Note, Invalid | WriteProblem]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        if (past := tx.notes.at(note.id, request.version or note.version)) is None:
            return invalid("version", f"must be at most {note.version}, the note's latest")
        return revise(env, tx, note, restored(note, past), "restored")

    return mapped(await env.store.write(store), summarise)


@frozen
class Forget:
    ref: Ref


@frozen(kw_only=True)
class Forgotten:
    """Nothing of what the note said. `warnings` tells of traces that may remain on disk."""

    id: str
    uri: str
    warnings: tuple[str, ...] = ()


@operation(Forget, "writes")
@fallible
async def forget(ok: Ok[NoteNotFound | StoreProblem], env: Env, request: Forget) -> Forgotten:
    """Erase a note for good, with its history.

    Nothing of it stays in the store's files. To keep it out of recall only, archive it.

    $ threadnote forget tn_5f0c2a9be1d34c77
    """

    def erase(tx: Transaction) -> Outcome[Note, NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        tx.notes.erase(note)
        return Success(note)

    note = ok(await env.store.write(erase))
    return Forgotten(id=note.id, uri=note.uri, warnings=await purge_traces(env, [note]))


async def purge_traces(env: Env, notes: Sequence[Note] = ()) -> tuple[str, ...]:
    """Finish an erasure. The notes are gone even if this fails, so a failure is only a warning."""
    warnings = (await write_hooks.erased(env, notes))[:_MOST_WARNINGS]
    if isinstance(purged := await env.store.purge(), Failure):
        problem = purged.failure()
        warnings.append(f"Traces may stay in the store's files until the next forget. {problem}")
    return tuple(warnings)
