"""A project's cues, kept in memory until the search index changes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.baselines import ANCHORED
from threadnote.pure.cues.index import CueIndex, NoteCues, cues_of, index_of
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.note import Note
from threadnote.pure.search.segment import CUED, VERSION
from threadnote.pure.search.view import Scope, View, slots_with, without_seeds

# Cues are derived only for this many of a project's latest notes. Notes whose writers gave cues are
# always included.
MAX_DERIVED = 5000
_PROJECTS_KEPT = 8


@frozen
class ProjectCues:
    """A project's cue index, and its notes by file.

    `tied` has, for each file, the notes that cite it, quote it or are anchored in it.
    """

    index: CueIndex
    tied: Mapping[str, frozenset[str]]


class _Kept(NamedTuple):
    state: tuple[int, ...]
    by_version: Mapping[tuple[str, int], NoteCues | None]
    cues: ProjectCues


def may_be_pushed(note: Note) -> bool:
    """Whether a note may reach an agent that did not ask for it."""
    return note.kind not in ("handoff", "smoke") and note.trust != "untrusted"


def cues_in(env: Env, tx: Transaction, project: str | None) -> ProjectCues:
    """The cues of a project's written notes and of the global ones. Only new notes are read."""
    reader = tx.index.whole_reader()
    scope = Scope(projects=frozenset([project] if project else []))
    view = reader.view(scope, to_microseconds(env.time.now()))
    state = (reader.name, reader.size, view.holds_from, tx.records.count(ANCHORED))
    projects: dict[str | None, _Kept] = env.shared(_Kept, dict)
    if (kept := projects.get(project)) and kept.state == state:
        return kept.cues
    by_version = _read(tx, reader, view, kept.by_version if kept else {})
    index = index_of(filter(None, by_version.values()))
    if len(projects) >= _PROJECTS_KEPT:
        projects.clear()
    cues = ProjectCues(index, _tied(tx, index))
    projects[project] = _Kept(state, by_version, cues)
    return cues


def _read(
    tx: Transaction, reader: Reader, view: View, known: Mapping[tuple[str, int], NoteCues | None]
) -> dict[tuple[str, int], NoteCues | None]:
    """The cues of each note by its id and version, newest first."""
    written = without_seeds(view, reader).visible
    given = slots_with(reader, [CUED])
    slots = np.union1d(written.nonzero()[0][-MAX_DERIVED:], given[written[given]])
    keys = [(note_id, row[VERSION]) for note_id, row in reader.rows(slots[::-1].tolist())]
    notes = tx.notes.get_many(key[0] for key in keys if key not in known)
    new = {note.id: cues_of(note) for note in notes.values() if may_be_pushed(note)}
    return {key: known[key] if key in known else new.get(key[0]) for key in keys}


def _tied(tx: Transaction, index: CueIndex) -> dict[str, frozenset[str]]:
    tied = defaultdict(set)
    for path, _, note_id in (key.rpartition("\t") for key in tx.records.scan(ANCHORED)):
        if path and note_id in index.notes:
            tied[path].add(note_id)
    for note in index.notes.values():
        for path in note.rests_on:
            tied[path].add(note.id)
    return {path: frozenset(ids) for path, ids in tied.items()}
