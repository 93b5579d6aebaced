"""archive and restore: take a note out of use, or bring it back."""

from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Ref
from threadnote.operations.notes.versions import Seen, unchanged
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.revision import restored
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Invalid, Outcome, invalid, mapped
from threadnote.pure.shape import Spec

LifecycleProblem: TypeAlias = Invalid | NoteChanged | WriteProblem


@frozen
class Archive:
    ref: Ref
    seen: Seen = field(default=(), kw_only=True)


@operation(Archive, "writes")
async def archive(env: Env, request: Archive) -> Outcome[Summary, LifecycleProblem | StoreProblem]:
    """Take a note out of recall, keeping it and its history.

    $ threadnote archive tn_5f0c2a9be1d34c77
    """

    @fallible
    def store(ok: Ok[LifecycleProblem], tx: Transaction) -> Note:
        note = tx.notes.find(request.ref) or ok.fail(NoteNotFound(request.ref))
        ok(unchanged(tx, request.seen))
        return ok(revise(env, tx, note, evolve(note, status="archived"), "archived"))

    return mapped(await env.store.write(store), summarise)


@frozen
class Restore:
    ref: Ref
    version: Annotated[
        int | None, Spec("Bring back this version's content; see history.", minimum=1)
    ] = field(default=None, kw_only=True)
    seen: Seen = field(default=(), kw_only=True)


@operation(Restore, "writes")
async def restore(env: Env, request: Restore) -> Outcome[Summary, LifecycleProblem | StoreProblem]:
    """Make a note active again, as it is or as it once was.

    Restoring is itself a new version, so it can be undone.

    $ threadnote restore tn_5f0c2a9be1d34c77 --version 2
    """

    @fallible
    def store(ok: Ok[LifecycleProblem], tx: Transaction) -> Note:
        note = tx.notes.find(request.ref) or ok.fail(NoteNotFound(request.ref))
        ok(unchanged(tx, request.seen))
        if (past := tx.notes.at(note.id, request.version or note.version)) is None:
            return ok(invalid("version", f"must be at most {note.version}, the note's latest"))
        return ok(revise(env, tx, note, restored(note, past), "restored"))

    return mapped(await env.store.write(store), summarise)
