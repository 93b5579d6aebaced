"""compact: archive a project's notes that are no longer needed."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.feedback import pinned_notes
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.notes.write import Clash, revise
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Kind, Note
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Invalid, invalid
from threadnote.pure.review.compaction import Cause, Retirement, is_own, retirements
from threadnote.pure.review.comparison import Relation, relation
from threadnote.pure.shape import Spec

_MOST_COMPARED = 1000
_MOST_PAIRS = 50
_NEIGHBOURS = 3


@frozen(kw_only=True)
class Compact:
    project: Project = None
    topic: Annotated[str | None, Spec("Only notes on this topic.", maximum=limits.MAX_NAME)] = None
    kind: Annotated[Kind | None, Spec("Only notes of this kind.")] = None
    apply: Annotated[bool, Spec("Archive them. Without this, they are only listed.")] = False
    dry_run: Annotated[bool, Spec("Only list them, even with apply.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Retired:
    """A note to archive. `kept` is the id of the note that makes it redundant, if any."""

    note: Summary
    cause: Cause
    kept: str | None


@frozen(kw_only=True)
class Pair:
    """Two notes for a person to look at. Compacting leaves both."""

    relation: Relation
    one: Summary
    other: Summary


@frozen(kw_only=True)
class Compacted:
    """The result of compacting a project.

    `archived` lists what was archived if `applied`, and otherwise what would be.
    """

    project: str
    applied: bool
    examined: int
    archived: tuple[Retired, ...]
    to_review: tuple[Pair, ...]


@operation(Compact, "writes")
@fallible
async def compact(ok: Ok[Invalid | Clash | StoreProblem], env: Env, request: Compact) -> Compacted:
    """Archive a project's duplicates and old handoffs. A dry run by default.

    It also archives expired notes and week-old smoke notes, and lists those that nearly repeat or
    seem to contradict each other. Pinned notes stay, nothing is erased, and restore undoes it.

    $ threadnote compact --project shop --apply
    """
    repository, now = env.repository, env.time.now()
    planned = ok(
        await env.store.read(
            lambda tx: _plan(tx, request, project_of(tx, request.project, repository), now)
        )
    )
    if (plan := planned) is None:
        return ok(invalid("project", "is required outside a git repository"))
    if not request.apply or request.dry_run:
        return plan

    @fallible
    def store(ok: Ok[Clash], tx: Transaction) -> Compacted:
        # Recompute the plan, since others may have written since it was read.
        retiring = _to_archive(tx, request, plan.project, _active(tx, request, plan.project), now)
        for each in retiring:
            ok(revise(env, tx, each.note, evolve(each.note, status="archived"), "compacted"))
        return evolve(plan, applied=True, archived=tuple(map(_retired, retiring)))

    return ok(await env.store.write(store))


def _plan(
    tx: Transaction, request: Compact, project: str | None, now: datetime
) -> Compacted | None:
    if project is None:
        return None
    notes = _active(tx, request, project)
    retiring = _to_archive(tx, request, project, notes, now)
    gone = {each.note.id for each in retiring}
    staying = [n for n in notes if is_own(n) and n.kind != "handoff" and n.id not in gone]
    return Compacted(
        project=project,
        applied=False,
        examined=sum(_is_asked_for(request, note) for note in notes),
        archived=tuple(map(_retired, retiring)),
        to_review=tuple(islice(_pairs(tx, request, staying), _MOST_PAIRS)),
    )


def _active(tx: Transaction, request: Compact, project: str) -> list[Note]:
    selection = Selection(projects=[project], kind=request.kind, statuses=["active"])
    return tx.notes.newest(selection, tx.notes.count(selection))


def _is_asked_for(request: Compact, note: Note) -> bool:
    return not request.topic or note.topic == tidy_name(request.topic)


def _to_archive(
    tx: Transaction, request: Compact, project: str, notes: Sequence[Note], now: datetime
) -> list[Retirement]:
    pinned = {note.id for note in pinned_notes(tx, project)}
    return [each for each in retirements(notes, pinned, now) if _is_asked_for(request, each.note)]


def _retired(each: Retirement) -> Retired:
    return Retired(
        note=summarise(each.note), cause=each.cause, kept=each.kept.id if each.kept else None
    )


def _pairs(tx: Transaction, request: Compact, notes: Sequence[Note]) -> Iterator[Pair]:
    by_id = {note.id: note for note in notes}
    seen: set[frozenset[str]] = set()
    for note in islice((n for n in notes if _is_asked_for(request, n)), _MOST_COMPARED):
        for other in filter(None, map(by_id.get, tx.index.similar(note, _NEIGHBOURS))):
            both = frozenset((note.id, other.id))
            if both not in seen and (found := relation(note, other)):
                seen.add(both)
                yield Pair(relation=found.relation, one=summarise(note), other=summarise(other))
