"""The part of a recall that runs inside its one read transaction."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import partial

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.baselines import BASELINES, anchored_ids
from threadnote.operations.doubt.judge import NoteRecords, look_up
from threadnote.operations.notes.links import LINKS, weigh_links
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import versions_in_force
from threadnote.operations.search.installation import installation_in
from threadnote.operations.search.request import Question, Recall
from threadnote.operations.search.semantic import Semantic, search_by_meaning
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository, paths_from_root
from threadnote.pure.memory.uri import SCHEME, folder_prefix
from threadnote.pure.search import written
from threadnote.pure.search.adjustment import Adjustment, Nomination
from threadnote.pure.search.fusion import fuse
from threadnote.pure.search.query import Query, parse
from threadnote.pure.search.shortlist import JUDGED, Candidate, Shortlist, newest, shortlist
from threadnote.pure.search.terms import label
from threadnote.pure.search.tuning import Tuning
from threadnote.pure.search.view import (
    Scope,
    View,
    at_versions,
    narrowed,
    seeded_slots,
    slots_with,
    without_seeds,
)
from threadnote.pure.seeding.addresses import RESOURCES
from threadnote.pure.trust.ranking import by_records

# Candidates beyond the limit, which can move up when hits are marked down.
_SPARE = 4
_FEW_HITS = 25
_MOST_FILES = 200


@frozen
class Search:
    """A request, and what was found out about it before the transaction.

    `among` holds the ids of the only notes to search, if the request is about a file. `versions`
    gives, by id, the earlier version of each note that is still in force on this branch. If `seeds`
    is false, seeded notes are left out.
    """

    request: Recall
    repository: Repository | None
    now: datetime
    among: frozenset[str] | None
    tuning: Tuning
    versions: Mapping[str, int]
    seeds: bool = True


@frozen(kw_only=True)
class Candidates:
    """Everything that ranking needs from the store."""

    question: Question
    query: Query
    shortlist: Shortlist
    notes: Mapping[str, Note]
    recorded: NoteRecords
    adjustments: Sequence[Adjustment]
    semantic: Semantic


def is_light(search: Search, tx: Transaction) -> bool:
    """Whether gathering will run no model, replay no history and read few notes."""
    request = search.request
    if request.limit > _FEW_HITS or request.as_of:
        return False
    return request.mode == "lexical" or installation_in(tx) is None


def question_of(tx: Transaction, search: Search) -> Question:
    """Resolve the projects that a search is about."""
    projects = _projects(tx, search.request, search.repository)
    return Question(
        query=search.request.query,
        projects=projects,
        project=next(iter(projects)) if projects and len(projects) == 1 else None,
        now=search.now,
        as_of=search.request.as_of,
        among=search.among,
        versions=search.versions,
    )


def gather(
    env: Env, tx: Transaction, search: Search, question: Question, nominated: Sequence[Nomination]
) -> Candidates:
    """Find the best candidates by words and meaning, with their notes and what is stored on them.

    `nominated` notes are candidates whether or not they share a word with the query.
    """
    request, now, projects = search.request, search.now, question.projects
    reader = tx.index.whole_reader()
    scope = Scope(
        projects=projects,
        kind=request.kind,
        include_archived=request.include_archived,
        as_of=to_microseconds(request.as_of) if request.as_of else None,
    )
    view = reader.view(scope, to_microseconds(now))
    if search.versions:
        view = at_versions(view, reader, search.versions)
    view = _filtered(tx, reader, view, request, question)
    if not search.seeds:
        view = without_seeds(view, reader)
    query = parse(request.query, (request.as_of or now).date())
    semantic = search_by_meaning(env, tx, reader, view, query, request.mode)
    written_leads = False
    if query.words:
        files = _notes_by_file(tx, request, search.repository) if request.files else None
        fused = fuse(reader, view, query, semantic.meaning, search.tuning, files)
        if len(seeded := seeded_slots(reader)):
            reordered = written.written_first(fused, view, seeded, search.tuning)
            fused, written_leads = reordered or fused, reordered is not None
        best = partial(shortlist, reader, view, fused, nominations=nominated)
    else:
        best = partial(newest, reader, view)
    size = request.limit * (3 if request.budget else 1)
    found, notes, recorded, adjustments = _weighed(tx, question, best, size)
    if written_leads:
        # Leave seeded text out of the count of notes searched. Otherwise a thousand seeded sections
        # would lower the confidence in an answer from one of fifty written notes.
        found = evolve(found, searched=found.searched - int(view.visible[seeded].sum()))
        adjustments += _keep_seeds_below(notes.values())
    return Candidates(
        question=question,
        query=query,
        shortlist=found,
        notes=notes,
        recorded=recorded,
        adjustments=adjustments,
        semantic=semantic,
    )


def _notes_by_file(
    tx: Transaction, request: Recall, repository: Repository | None
) -> dict[str, list[str]]:
    """Map each file in the request to the ids of the notes that are anchored in it."""
    paths = paths_from_root(request.files[:_MOST_FILES], repository)
    return {path: sorted(anchored_ids(tx, f"{path}\t")) for path in paths}


def _weighed(
    tx: Transaction, question: Question, best: Callable[[int], Shortlist], size: int
) -> tuple[Shortlist, dict[str, Note], NoteRecords, list[Adjustment]]:
    """Shortlist the candidates, and load their notes, records and adjustments.

    Spare candidates beyond `size` are loaded only if some hit might be marked down.
    """
    found = best(size)
    notes = _notes(tx, found.candidates, question)
    held = tx.records.collections_about(notes)
    lacks_spares = size > JUDGED - _SPARE
    is_tied = BASELINES.name in held or any(note.cites for note in notes.values())
    if not (lacks_spares and is_tied):
        recorded, adjustments = _on_record(tx, question, list(notes.values()), held)
        may_fall = any(each.factor < 1 or each.bonus < 0 for each in adjustments)
        if not (lacks_spares and may_fall):
            return found, notes, recorded, adjustments
    found = best(size + _SPARE)
    notes |= _notes(tx, found.candidates[len(notes) :], question)
    held = tx.records.collections_about(notes)
    return found, notes, *_on_record(tx, question, list(notes.values()), held)


def _on_record(
    tx: Transaction, question: Question, notes: Sequence[Note], held: set[str]
) -> tuple[NoteRecords, list[Adjustment]]:
    """Read what is stored about notes. `held` names the collections that have any of it."""
    at, past = question.as_of or question.now, question.as_of is not None
    recorded = look_up(tx, notes, question.project, at, past=past, held=held)
    doubts = by_records(notes, recorded.grounds, question.query, at)
    linked = weigh_links(tx, notes, question.as_of) if LINKS.name in held else []
    return recorded, [*linked, *_make_room(notes), *doubts]


def _make_room(notes: Sequence[Note]) -> Sequence[Adjustment]:
    """Mark down all but two seeded sections, which would otherwise crowd out written notes."""
    seeded = [note for note in notes if note.source == "seed"]
    if len(seeded) == len(notes):
        return ()
    detail = "other sections of the documents rank higher"
    return [
        Adjustment(note_id=it.id, code="crowding", factor=0.8, detail=detail) for it in seeded[2:]
    ]


def _keep_seeds_below(notes: Collection[Note]) -> list[Adjustment]:
    """Make adjustments that keep seeded text below the best written note, even after reranking.

    They do not apply if that note turns out to be marked down, as a doubted note or an idle
    snapshot is.
    """
    first = next((it.id for it in notes if not it.uri.startswith(RESOURCES)), None)
    return [
        Adjustment(
            note_id=it.id, code=written.CODE, detail=written.DETAIL, below=first, if_sound=True
        )
        for it in notes
        if it.uri.startswith(RESOURCES)
    ]


def _projects(
    tx: Transaction, request: Recall, repository: Repository | None
) -> frozenset[str] | None:
    if request.all_projects:
        return None
    # A folder URI or a workset already says where to look, wherever the caller stands.
    here = None if request.uri or request.projects else repository
    others = (project_of(tx, each, None) for each in request.projects)
    names = [project_of(tx, request.project, here), *others]
    return frozenset(filter(None, names)) or None


def _filtered(
    tx: Transaction, reader: Reader, view: View, request: Recall, question: Question
) -> View:
    """Narrow a view by the request's filters. A note must have one label from each filter."""
    filters = [[label("tag", tidy_name(tag))] for tag in request.tags]
    if request.uri and (prefix := folder_prefix(request.uri)) != SCHEME:
        note = tx.notes.find(request.uri)
        filters.append([label("id", note.id) if note else label("in", prefix)])
    if question.among is not None:
        filters.append([label("id", note_id) for note_id in question.among])
    for labels in filters:
        view = narrowed(view, slots_with(reader, labels))
    return view


def _notes(tx: Transaction, candidates: Sequence[Candidate], question: Question) -> dict[str, Note]:
    """The candidates' notes, in their order; for a search of the past, as they were then."""
    current = tx.notes.get_many([each.id for each in candidates])
    notes = {}
    for each in candidates:
        note = current[each.id]
        if question.as_of and note.version != each.version:
            note = tx.notes.at(each.id, each.version) or note
        notes[each.id] = note
    if question.versions:
        return {it.id: it for it in versions_in_force(tx, list(notes.values()), question.versions)}
    return notes
