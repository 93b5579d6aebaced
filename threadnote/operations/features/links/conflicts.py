"""conflicts: list, find, settle and dismiss the contradictions between notes."""

from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Ref, a_note
from threadnote.operations.notes import compare_queue, links, scope
from threadnote.operations.notes.scope import Paged
from threadnote.operations.notes.versions import Seen, as_seen, unchanged
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.claims import clauses_of
from threadnote.pure.links.links import Conflict, Link, may_conflict, pair_key
from threadnote.pure.links.rival import ConflictKind
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Blame, Invalid, Outcome, Problem, Success
from threadnote.pure.paging import next_offset

Neighbours: TypeAlias = dict[str, tuple[str, ...]]

_BATCH = 500


@frozen
class NoConflict(Problem):
    code = "no_conflict"
    blame = Blame.MISSING

    refs: tuple[str, ...]

    @property
    def message(self) -> str:
        return f"No open conflict involves {' and '.join(self.refs)}. List the conflicts."


_Refusal: TypeAlias = NoConflict | NoteChanged | Invalid


@frozen(kw_only=True)
class OpenConflict:
    """An unresolved conflict between two notes.

    Pass `seen` back with a decision, so that the decision applies only to these two texts.
    """

    older: Summary
    newer: Summary
    kind: ConflictKind
    reason: str
    overlap: float
    found_at: datetime
    seen: tuple[str, ...] = ()


@frozen(kw_only=True)
class Conflicts:
    """A page of open conflicts.

    `scanned` counts the notes that a scan went through, and `found` its new conflicts.

    `queued` notes, of any project, were written in bulk and are not compared yet.
    """

    conflicts: tuple[OpenConflict, ...]
    total: int
    next_offset: int | None
    project: str | None
    scanned: int | None = None
    found: int | None = None
    queued: int = 0


@operation(Paged, "reads")
async def conflicts(env: Env, request: Paged) -> Outcome[Conflicts, StoreProblem]:
    """List the open conflicts, the latest found first.

    $ threadnote conflicts list --all-projects
    """
    return await open_conflicts(env, request, compare_queue.MOST_COMPARED)


async def open_conflicts(env: Env, request: Paged, most: int) -> Outcome[Conflicts, StoreProblem]:
    """Compare up to `most` of the latest queued notes, then return a page of open conflicts."""

    def page(tx: Transaction, project: str | None) -> Conflicts:
        found = scope.newest_in(
            tx,
            links.CONFLICTS,
            project,
            lambda each: each.found_at,
            request.limit,
            request.offset,
        )
        notes = tx.notes.get_many({end for each in found for end in (each.older, each.newer)})
        total = scope.count_in(tx, links.CONFLICTS, project)
        return Conflicts(
            conflicts=tuple(
                OpenConflict(
                    older=summarise(notes[each.older]),
                    newer=summarise(notes[each.newer]),
                    kind=each.kind,
                    reason=each.reason,
                    overlap=each.overlap,
                    found_at=each.found_at,
                    seen=(as_seen(notes[each.older]), as_seen(notes[each.newer])),
                )
                for each in found
                if each.older in notes and each.newer in notes
            ),
            total=total,
            next_offset=next_offset(request.offset, len(found), total),
            project=project,
            queued=compare_queue.length(tx),
        )

    if most:
        await compare_queue.compare(env, env.time.now(), most)
    return await scope.read_in(env, request, page)


@operation(Paged, "writes")
@fallible
async def scan_conflicts(ok: Ok[StoreProblem], env: Env, request: Paged) -> Conflicts:
    """Look through the notes for conflicts, and list all that are open.

    Notes are compared as they are written. A scan also reaches all that a bulk write left queued.

    $ threadnote conflicts scan --project shop
    """
    seen: Neighbours = {}
    added = 0
    while True:
        ids, suspects = ok(
            await scope.read_in(env, request, partial(_scan_batch, seen, env.time.now()))
        )
        if not ids:
            break
        seen.update(ids)
        if suspects:
            added += ok(await env.store.write(partial(_confirm, suspects)))
    if ok(await env.store.read(compare_queue.length)):
        ok(await env.store.write(partial(compare_queue.discard, seen)))
    listed = ok(await conflicts.handler(env, request))
    return evolve(listed, scanned=len(seen), found=added)


def _scan_batch(
    seen: Neighbours, now: datetime, tx: Transaction, project: str | None
) -> tuple[Neighbours, list[Conflict]]:
    """Compare the next batch of notes, in stored order, with their neighbours in the index."""
    notes = tx.notes.each(scope.active_in(project), after=next(reversed(seen), None))
    batch: Neighbours = {}
    suspects = []
    for note in islice((note for note in notes if note.id not in seen), _BATCH):
        makes_claims = may_conflict(note) and clauses_of(note.text)
        near = batch[note.id] = tuple(
            tx.index.similar(note, links.NEIGHBOURS) if makes_claims else ()
        )
        earlier = {each: seen.get(each, batch.get(each)) for each in near}
        # Most neighbours are mutual. Skip a pair that was already compared from the other note.
        fresh = [each for each, theirs in earlier.items() if note.id not in (theirs or ())]
        for other in tx.notes.get_many(fresh).values():
            first, second = (note, other) if earlier[other.id] is None else (other, note)
            if conflict := links.conflict_between(tx, first, second, now):
                suspects.append(conflict)
    return batch, suspects


def _confirm(suspects: list[Conflict], tx: Transaction) -> Outcome[int, StoreProblem]:
    """Recheck suspected conflicts under the write lock, and store the new ones that still hold."""
    added = 0
    for suspect in suspects:
        older, newer = tx.notes.get(suspect.older), tx.notes.get(suspect.newer)
        known = tx.records.get(links.CONFLICTS, pair_key(suspect.older, suspect.newer))
        if known or not (older and newer):
            continue
        if conflict := links.conflict_between(tx, older, newer, suspect.found_at):
            links.add_conflict(tx, conflict, newer.project or older.project)
            added += 1
    return Success(added)


Other = Annotated[
    str | None, a_note("The other note; by default, all that it conflicts with.", minimum=None)
]


@frozen
class SettleConflict:
    keep: Annotated[str, a_note("The note that is right.")]
    other: Other = field(default=None)
    seen: Seen = field(default=(), kw_only=True)


@frozen(kw_only=True)
class Settled:
    kept: Summary
    superseded: tuple[Summary, ...]


@operation(SettleConflict, "writes")
async def settle_conflict(
    env: Env, request: SettleConflict
) -> Outcome[Settled, _Refusal | WriteProblem | StoreProblem]:
    """Keep one note of a conflict, and retire the other as superseded.

    The retired note keeps its history, and restore brings it back.

    $ threadnote conflicts settle tn_5f0c2a9be1d34c77
    """

    @fallible
    def settle(ok: Ok[_Refusal | WriteProblem], tx: Transaction) -> Settled:
        ok(unchanged(tx, request.seen))
        kept, *others = ok(_sides(tx, request.keep, request.other))
        retired = []
        for other in others:
            done = ok(revise(env, tx, other, evolve(other, status="superseded"), "superseded"))
            link = Link(source=kept.id, target=other.id, type="supersedes", at=env.time.now())
            links.add_link(tx, link)
            retired.append(summarise(done))
        return Settled(kept=summarise(kept), superseded=tuple(retired))

    return await env.store.write(settle)


@frozen
class DismissConflict:
    ref: Ref
    other: Other = field(default=None)
    seen: Seen = field(default=(), kw_only=True)


@frozen(kw_only=True)
class Dismissed:
    note: Summary
    others: tuple[Summary, ...]


@operation(DismissConflict, "writes")
async def dismiss_conflict(
    env: Env, request: DismissConflict
) -> Outcome[Dismissed, _Refusal | NoteNotFound | StoreProblem]:
    """Say that two notes can both be right. They are not flagged again until one is edited.

    $ threadnote conflicts dismiss tn_5f0c2a9be1d34c77 tn_77c43d1eb9a2c0f5
    """

    @fallible
    def dismiss(ok: Ok[_Refusal | NoteNotFound], tx: Transaction) -> Dismissed:
        ok(unchanged(tx, request.seen))
        note, *others = ok(_sides(tx, request.ref, request.other))
        for other in others:
            key = pair_key(note.id, other.id)
            tx.records.delete(links.CONFLICTS, key)
            tx.records.delete(links.LINKS, f"{key}\tcontradicts")
            tx.records.put(links.DISMISSED, key, True, about=(note.id, other.id))
        return Dismissed(note=summarise(note), others=tuple(map(summarise, others)))

    return await env.store.write(dismiss)


@fallible
def _sides(
    ok: Ok[NoConflict | NoteNotFound], tx: Transaction, ref: str, other: str | None
) -> list[Note]:
    """A note, followed by those that it is in conflict with."""
    refs = (ref, other) if other else (ref,)
    note, *wanted = ok(scope.find_all(tx, refs))
    rivals = tx.notes.get_many(rival.id for rival in links.rivals_of(tx, note)).values()
    chosen = [rival for rival in rivals if not other or rival in wanted]
    return ([note, *chosen]) if chosen else ok.fail(NoConflict(refs))
