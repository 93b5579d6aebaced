"""The part of a recall that runs inside its one read transaction."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.service import Transaction
from threadnote.operations.projects import project_of
from threadnote.operations.search.request import Recall
from threadnote.operations.search.semantic import Semantic, search_by_meaning
from threadnote.operations.signals import Question, nominate, restrict, weigh
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.uri import SCHEME, folder_prefix
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.search.fusion import fuse
from threadnote.pure.search.query import Query, parse
from threadnote.pure.search.shortlist import Shortlist, newest, shortlist
from threadnote.pure.search.terms import label
from threadnote.pure.search.tuning import TUNING, Tuning
from threadnote.pure.search.view import Scope, View, narrowed, slots_with

# Beyond the limit, so that others can move up when a hit is marked down or repeats another.
_SPARE = 2


@frozen(kw_only=True)
class Gathered:
    """Everything that ranking needs from the store. `searched` counts the notes in scope."""

    question: Question
    query: Query
    shortlist: Shortlist
    notes: Mapping[str, Note]
    adjustments: Sequence[Adjustment]
    searched: int
    projects: frozenset[str] | None
    semantic: Semantic


def gather(
    env: Env,
    tx: Transaction,
    request: Recall,
    repository: Repository | None,
    now: datetime,
    tuning: Tuning = TUNING,
    among: frozenset[str] | None = None,
) -> Gathered:
    projects = _projects(tx, request, repository)
    question = Question(
        query=request.query,
        project=next(iter(projects)) if projects and len(projects) == 1 else None,
        repository=repository,
        now=now,
        as_of=request.as_of,
        among=among,
    )
    reader = tx.index.reader()
    scope = Scope(
        projects=projects,
        kind=request.kind,
        include_archived=request.include_archived,
        as_of=to_microseconds(request.as_of) if request.as_of else None,
    )
    view = _filtered(tx, reader, reader.view(scope, to_microseconds(now)), request, question)
    query = parse(request.query, (request.as_of or now).date())
    size = request.limit * (3 if request.budget else 1) + _SPARE
    semantic = search_by_meaning(env, tx, reader, view, query, request.mode)
    if query.words:
        fused = fuse(reader, view, query, semantic.meaning, tuning)
        found = shortlist(reader, view, fused, size, nominate(tx, question))
    else:
        found = newest(reader, view, size)
    notes = _notes(tx, found, past=request.as_of is not None)
    return Gathered(
        question=question,
        query=query,
        shortlist=found,
        notes=notes,
        adjustments=weigh(tx, question, list(notes.values())),
        searched=view.count,
        projects=projects,
        semantic=semantic,
    )


def everywhere(request: Recall) -> Recall:
    """The same request over all projects."""
    return evolve(request, all_projects=True, limit=1, budget=None)


def _projects(
    tx: Transaction, request: Recall, repository: Repository | None
) -> frozenset[str] | None:
    if request.all_projects:
        return None
    # A folder URI or a workset already says where to look, wherever the caller stands.
    here = None if request.uri or request.projects else repository
    names = [project_of(tx, request.project, here), *map(tidy_name, request.projects)]
    return frozenset(filter(None, names)) or None


def _filtered(
    tx: Transaction, reader: Reader, view: View, request: Recall, question: Question
) -> View:
    """Narrow a view by each filter in turn. A filter is labels, of which a note must have one."""
    filters = [[label("tag", tidy_name(tag))] for tag in request.tags]
    if request.uri and (prefix := folder_prefix(request.uri)) != SCHEME:
        note = tx.notes.find(request.uri)
        filters.append([label("id", note.id) if note else label("in", prefix)])
    if (ids := restrict(tx, question)) is not None:
        filters.append([label("id", note_id) for note_id in ids])
    for labels in filters:
        view = narrowed(view, slots_with(reader, labels))
    return view


def _notes(tx: Transaction, found: Shortlist, *, past: bool) -> dict[str, Note]:
    """The candidates' notes, in their order; for a search of the past, as they were then."""
    current = tx.notes.get_many([each.id for each in found.candidates])
    notes = {}
    for each in found.candidates:
        note = current[each.id]
        if past and note.version != each.version:
            note = tx.notes.at(each.id, each.version) or note
        notes[each.id] = note
    return notes
