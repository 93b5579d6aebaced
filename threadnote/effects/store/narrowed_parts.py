"""The parts of a transaction that sees only some projects.

The parts run their usual queries, on a `NarrowedSql` that puts a filtered view in the place of
each table and refuses every change. The few changes that are allowed are checked here and passed
to the whole transaction. So a query that is added later is narrowed without anyone's help, and a
change that is added later is refused until it is allowed here.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from attrs import evolve

from threadnote.effects.store.index import Index
from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.notes import Notes
from threadnote.effects.store.records import Collection, RawRecord, Records, stored_name
from threadnote.effects.store.service import Transaction
from threadnote.effects.store.sql import Sql
from threadnote.pure.memory.note import Note
from threadnote.pure.search.view import Scope, View, narrowed

if TYPE_CHECKING:
    from threadnote.effects.store.vectors_memory import VectorMemory

T = TypeVar("T")

# Records that are about no note and that every caller may read.
_SETTINGS = ("knowledge.settings", "local.embeddings.installation")
# What reading a note writes. For a global note it is dropped: refusing would fail the whole batch.
_KEPT_BY_READING = ("knowledge.standing", "knowledge.doubt", "knowledge.link")

_ABOUT = "SELECT 1 FROM record_notes AS a WHERE a.collection = t.collection AND a.key = t.key"
_OURS = "EXISTS (SELECT 1 FROM notes AS n WHERE n.id = {}.note_id AND n.project IN (PROJECTS))"
_ONLY_ABOUT_OURS = f"NOT EXISTS ({_ABOUT} AND NOT {_OURS.format('a')})"
_FILTERS = {
    "notes": "project IN (PROJECTS)",
    "journal": _OURS.format("t"),
    "labels": _OURS.format("t"),
    "record_notes": _ONLY_ABOUT_OURS,
    "records": f"collection IN (SETTINGS) OR (EXISTS ({_ABOUT}) AND {_ONLY_ABOUT_OURS})",
}
_SOURCE = re.compile(r"\b(FROM|JOIN)\s+(?!\()(\S+?)(?=[\s),]|$)", re.IGNORECASE)
_TABLE = re.compile(rf"\b({'|'.join(_FILTERS)})\b(?!\.)", re.IGNORECASE)
_LIST = re.compile("PROJECTS|SETTINGS")


class Trespass(Exception):
    """Ends a transaction that reached too far. Its arguments are what happened and what to try."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise Trespass("This needs a token for all projects.")


class NarrowedSql:
    def __init__(self, whole: Transaction, projects: frozenset[str]) -> None:
        self._sql = whole.sql
        self._lists = {
            "PROJECTS": ["", *sorted(projects)],
            "SETTINGS": [stored_name(name, whole.home) for name in _SETTINGS],
        }

    def rows(self, statement: str, params: Sequence[Any] = ()) -> list[Any]:
        rewritten, lists = _on_views(statement, len(self._lists["PROJECTS"]))
        values = [value for name in lists for value in self._lists[name]]
        return self._sql.rows(rewritten, [*values, *params])

    run = changed = many = _refuse


@lru_cache(maxsize=512)
def _on_views(statement: str, projects: int) -> tuple[str, list[str]]:
    """The query on views, and the lists whose values come before its own parameters."""
    tables = [name for _, name in _SOURCE.findall(statement)]
    # A table that is named in any other way than after FROM or JOIN would escape its view.
    if not statement.startswith("SELECT ") or not tables or tables != _TABLE.findall(statement):
        _refuse()
    views = ", ".join(
        f"our_{name} AS NOT MATERIALIZED (SELECT * FROM {name} AS t WHERE {_FILTERS[name]})"
        for name in dict.fromkeys(tables)
    )
    sizes = {"PROJECTS": projects, "SETTINGS": len(_SETTINGS)}
    marked = _LIST.sub(lambda name: ",".join("?" * sizes[name[0]]), views)
    query = _SOURCE.sub(r"\1 our_\2 AS \2", statement)
    return f"WITH {marked} {query}", _LIST.findall(views)


class NarrowedTransaction(Transaction):
    def __init__(self, whole: Transaction, projects: frozenset[str]) -> None:
        super().__init__(NarrowedSql(whole, projects), whole.cache, whole.home)
        self._whole = whole
        self.notes = _Notes(self.sql, whole, projects)
        self.records = _Records(self.sql, whole, projects)
        self._index = _Index(self.sql, whole, projects, self.notes)

    def vector_memory(self, model: str, dimensions: int) -> "VectorMemory":
        return self._whole.vector_memory(model, dimensions)

    def index_vectors(self, model: str, dimensions: int) -> None:
        self._whole.index_vectors(model, dimensions)


class _Notes(Notes):
    def __init__(self, sql: Sql, whole: Transaction, projects: frozenset[str]) -> None:
        super().__init__(sql, Index(sql, whole.cache), Records(sql, whole.home))
        self._whole = whole.notes
        self._projects = projects

    def is_hidden(self, ref: str) -> bool:
        note = self._whole.find(ref)
        return note is not None and note.project not in (None, *self._projects)

    def add_many(self, notes: Sequence[Note], *, by: str, action: str = "created") -> None:
        self._check(notes)
        self._whole.add_many(notes, by=by, action=action)

    def save_history(self, before: Note | None, steps: Sequence[tuple[Note, str, str]]) -> None:
        self._check([*([before] if before else []), *(note for note, _, _ in steps)])
        self._whole.save_history(before, steps)

    def erase(self, *notes: Note) -> None:
        self._check(notes)
        self._whole.erase(*notes)

    def index_changes(self, analysed: Mapping[str, bytes] | None = None) -> None:
        self._whole.index_changes(analysed)

    def _check(self, notes: Sequence[Note]) -> None:
        stored = self._whole.get_many(note.id for note in notes).values()
        if any(note.project not in self._projects for note in (*notes, *stored)):
            names = ", ".join(sorted(self._projects))
            raise Trespass(
                f"This token changes notes only in {names}, not global ones or other projects'.",
                "Name one of its projects.",
            )


class _Records(Records):
    """A record is seen if it is about notes and all of them are seen."""

    def __init__(self, sql: Sql, whole: Transaction, projects: frozenset[str]) -> None:
        super().__init__(sql, whole.home)
        self._whole = whole
        self._projects = projects

    def put_raw(self, raw: RawRecord) -> None:
        if not self._may_change(raw.collection, raw.about):
            return
        if self._whole.records.body_of(raw.collection, raw.key) is not None:
            self._may_change(raw.collection, self._notes_of(raw.collection, raw.key))
        self._whole.records.put_raw(raw)

    def delete(self, collection: Collection[T], key: str) -> bool:
        return (
            self.body_of(collection.name, key) is not None
            and self._may_change(collection.name, self._notes_of(collection.name, key))
            and self._whole.records.delete(collection, key)
        )

    def _notes_of(self, collection: str, key: str) -> list[str]:
        statement = "SELECT note_id FROM record_notes WHERE collection = ? AND key = ?"
        rows = self._sql.rows(statement, (stored_name(collection, self._home), key))
        return [row[0] for row in rows]

    def _may_change(self, collection: str, about: Iterable[str]) -> bool:
        """It must be about a note of our own, and about no other project's."""
        ids = set(about)
        notes = self._whole.notes.get_many(ids)
        projects = {note.project for note in notes.values()}
        if not ids or len(notes) < len(ids) or not projects <= {None, *self._projects}:
            _refuse()
        if projects == {None} and collection not in _KEPT_BY_READING:
            _refuse()
        return projects != {None}


class _Index(Index):
    """Every search goes through a view. Vectors are derived and tell nothing, so they are whole."""

    def __init__(
        self, sql: Sql, whole: Transaction, projects: frozenset[str], notes: Notes
    ) -> None:
        super().__init__(sql, whole.cache)
        self.vectors = type(self.vectors)(whole.sql)
        self._whole = whole
        self._projects = projects
        self._notes = notes

    def reader(self) -> Reader:
        return _Reader(self._whole.index.reader(), self._projects, self._notes)

    def has_every_note(self) -> bool:
        return self._whole.index.has_every_note()


class _Reader(Reader):
    def __init__(self, whole: Reader, projects: frozenset[str], notes: Notes) -> None:
        vars(self).update(vars(whole))
        self._projects = projects
        self._notes = notes

    def view(self, scope: Scope, now: int) -> View:
        ours = self._projects if scope.projects is None else self._projects & scope.projects
        view = super().view(evolve(scope, projects=ours), now)
        if scope.as_of is None:
            return view
        # A note that was ours then may have moved to another project since.
        present = super().view(Scope(projects=self._projects, include_archived=True), now)
        slots = (view.visible & ~present.visible).nonzero()[0]
        ids = [note_id for note_id, _ in self.rows(slots.tolist())]
        kept, visible = self._notes.get_many(ids), view.visible.copy()
        visible[slots] = [note_id in kept for note_id in ids]
        return narrowed(view, visible.nonzero()[0])
