"""forget: erase notes for good, with their history and their traces."""

import re
from collections.abc import Sequence
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features import in_use
from threadnote.operations.features.erasing import purge_traces
from threadnote.operations.fields import Ref
from threadnote.operations.flows.copies import copies_of, erase_proposals
from threadnote.operations.notes.lifecycle import LifecycleProblem
from threadnote.operations.notes.merges import orphaned_by
from threadnote.operations.notes.versions import Seen, unchanged
from threadnote.operations.notes.write import revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.copies import still_held
from threadnote.pure.memory.draft import Name
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.uri import SCHEME, folder_prefix
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

_WHOLE_TREE = re.compile(rf"{SCHEME}(user/([^/]+/(memories/)?)?|resources/)?")


ForgetProblem: TypeAlias = LifecycleProblem | StoreProblem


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
    """The result of `forget`, which has none of the note's text. `erased` are its erased copies.

    `copies` still hold its words. `warnings` name those, and any traces that may remain on disk.
    `restored` had been merged into a copy that was erased, and are active again.
    """

    id: str
    uri: str
    warnings: tuple[str, ...] = ()
    erased: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()


@operation(Forget, "writes")
@fallible
async def forget(ok: Ok[ForgetProblem], env: Env, request: Forget) -> Forgotten:
    """Erase a note for good, with its history.

    It names what else holds its words, as after a merge. A proposal's id erases that proposal. To
    keep a note out of recall only, archive it.

    $ threadnote forget tn_5f0c2a9be1d34c77 --with-copies
    """

    @fallible
    def erase(ok: Ok[LifecycleProblem], tx: Transaction) -> tuple[list[Note], Forgotten]:
        if (note := tx.notes.find(request.ref)) is None:
            if erase_proposals(tx, [request.ref]):
                return [], Forgotten(id=request.ref, uri=request.ref)
            ok.fail(NoteNotFound(request.ref))
        ok(unchanged(tx, request.seen))
        found = copies_of(tx, note)
        erasable = [it.id for it in found if it.kind != "record" and request.with_copies]
        going = [each for each in erasable if each in (request.copies or erasable)]
        left = [each for each in found if each.id not in going]
        notes = [note, *tx.notes.get_many(going).values()]
        # A merge source that contains the forgotten text must not come back into recall.
        holding = {each.id for each in found}
        orphans = [it for it in orphaned_by(tx, [note.id, *going]) if it.id not in holding]
        erase_proposals(tx, going)
        _erase(tx, notes)
        restored, refusals = _restore(env, tx, orphans)
        return notes, Forgotten(
            id=note.id,
            uri=note.uri,
            warnings=(*still_held(left), *refusals),
            erased=tuple(going),
            copies=tuple(each.id for each in left),
            restored=tuple(restored),
        )

    notes, done = ok(await env.store.write(erase))
    return evolve(done, warnings=(*done.warnings, *await purge_traces(env, notes)))


def _erase(tx: Transaction, notes: Sequence[Note]) -> None:
    if in_use.proposals(tx):
        from threadnote.operations.features.review.records import detach_candidates

        detach_candidates(tx, notes)
    tx.notes.erase(*notes)


def _restore(env: Env, tx: Transaction, notes: Sequence[Note]) -> tuple[list[str], list[str]]:
    """Make notes active again. Gives their ids, and a warning for each whose topic is taken."""
    restored, warnings = [], []
    for note in notes:
        match revise(env, tx, note, evolve(note, status="active"), "restored"):
            case Failure(clash):
                warnings.append(f"{note.id} could not be restored. {clash.message}")
            case Success(_):
                restored.append(note.id)
    return restored, warnings


@frozen
class ForgetFolder:
    uri: Annotated[str, Spec("A folder URI.", minimum=1, maximum=limits.MAX_REF)]


@frozen(kw_only=True)
class FolderForgotten:
    """The notes erased from a folder.

    `warnings` report copies that a team has, and traces that may remain on disk.
    """

    uri: str
    ids: tuple[str, ...]
    warnings: tuple[str, ...] = ()


@operation(ForgetFolder, "writes")
@fallible
async def forget_folder(
    ok: Ok[Invalid | NoteNotFound | StoreProblem], env: Env, request: ForgetFolder
) -> FolderForgotten:
    """Erase every note under a folder URI for good, with its history.

    Archived notes are in folders of their own. Try it with --dry-run first.

    $ threadnote forget-folder threadnote://user/me/memories/smoke --dry-run
    """
    prefix = folder_prefix(request.uri)
    if _WHOLE_TREE.fullmatch(prefix):
        return ok(invalid("uri", "is the root of a whole tree of notes; name a folder in it"))

    def erase(tx: Transaction) -> Outcome[list[Note], NoteNotFound]:
        one = tx.notes.find(request.uri)
        folder = prefix.rstrip("/").replace("\0", " ") + "/"
        notes = [*([one] if one else []), *tx.notes.each(Selection(uri_prefix=folder))]
        if not notes:
            return Failure(NoteNotFound(request.uri))
        _erase(tx, notes)
        return Success(notes)

    notes = ok(await env.store.write(erase))
    warnings = await purge_traces(env, notes)
    return FolderForgotten(uri=prefix, ids=tuple(n.id for n in notes), warnings=warnings)
