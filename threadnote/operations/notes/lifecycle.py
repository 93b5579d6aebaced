"""archive, restore and forget: take a note out of use, bring it back, or erase it."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations import write_hooks
from threadnote.operations.fields import Ref
from threadnote.operations.notes.seen import Seen, unchanged
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.copies import still_held
from threadnote.pure.memory.draft import Name
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.revision import restored
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Failure, Invalid, Outcome, invalid, mapped
from threadnote.pure.shape import Spec

_MOST_WARNINGS = 5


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


@frozen
class Forget:
    ref: Ref
    with_copies: Annotated[
        bool, Spec("Also erase the notes and proposals that hold its words.")
    ] = field(default=False, kw_only=True)
    copies: Annotated[
        Sequence[Name], Spec("With with_copies: erase only this one.", maximum=1000)
    ] = field(default=(), kw_only=True)
    seen: Seen = field(default=(), kw_only=True)


@frozen(kw_only=True)
class Forgotten:
    """Nothing of what the note said. `erased` are its copies that went too.

    `copies` still hold its words. `warnings` name those, and any traces that may remain on disk.
    """

    id: str
    uri: str
    warnings: tuple[str, ...] = ()
    erased: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()


@operation(Forget, "writes")
@fallible
async def forget(ok: Ok[LifecycleProblem | StoreProblem], env: Env, request: Forget) -> Forgotten:
    """Erase a note for good, with its history.

    It names what else holds its words, as after a merge. A proposal's id erases that proposal. To
    keep a note out of recall only, archive it.

    $ threadnote forget tn_5f0c2a9be1d34c77 --with-copies
    """

    @fallible
    def erase(ok: Ok[LifecycleProblem], tx: Transaction) -> tuple[list[Note], Forgotten]:
        if (note := tx.notes.find(request.ref)) is None:
            if write_hooks.erase_proposals(tx, [request.ref]):
                return [], Forgotten(id=request.ref, uri=request.ref)
            ok.fail(NoteNotFound(request.ref))
        ok(unchanged(tx, request.seen))
        found = write_hooks.copies_of(tx, note)
        erasable = [it.id for it in found if it.kind != "record" and request.with_copies]
        going = [each for each in erasable if each in (request.copies or erasable)]
        left = [each for each in found if each.id not in going]
        notes = [note, *tx.notes.get_many(going).values()]
        write_hooks.erase_proposals(tx, going)
        tx.notes.erase(*notes)
        return notes, Forgotten(
            id=note.id,
            uri=note.uri,
            warnings=tuple(still_held(left)),
            erased=tuple(going),
            copies=tuple(each.id for each in left),
        )

    notes, done = ok(await env.store.write(erase))
    return evolve(done, warnings=(*done.warnings, *await purge_traces(env, notes)))


async def purge_traces(env: Env, notes: Sequence[Note] = ()) -> tuple[str, ...]:
    """Finish an erasure. The notes are gone even if this fails, so a failure is only a warning."""
    warnings = (await write_hooks.erased(env, notes))[:_MOST_WARNINGS]
    if isinstance(purged := await env.store.purge(), Failure):
        problem = purged.failure()
        warnings.append(f"Traces may stay in the store's files until the next forget. {problem}")
    return tuple(warnings)
