"""The parts of a transaction that sees only some projects.

The parts run their usual queries on a `NarrowedSql`, which replaces each table with a filtered view
and refuses every change. The few changes that are allowed are checked here and passed to the
unrestricted transaction. So a query that is added later is narrowed automatically, and a change
that is added later is refused until it is allowed here.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from attrs import evolve

from threadnote.effects.store.index import Index
from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.notes import Notes
from threadnote.effects.store.reach import FILED_BY_PROJECT, GLOBAL, PARENTS, Reach
from threadnote.effects.store.records import Collection, RawRecord, Records, stored_name
from threadnote.effects.store.service import Transaction
from threadnote.effects.store.sql import Sql
from threadnote.pure.encoding import to_document
from threadnote.pure.memory.journal import Entry, blanked, patches_between, replay
from threadnote.pure.memory.note import Note
from threadnote.pure.search.view import Scope, View, narrowed

if TYPE_CHECKING:
    from threadnote.effects.store.vectors_memory import VectorMemory

T = TypeVar("T")

_ELSEWHERE = "[This version was written in another project.]"

# The collections that reading a note writes to. For a global note such a write is dropped silently,
# because refusing it would fail the whole batch.
_WRITTEN_BY_READS = ("knowledge.standing", "knowledge.doubt", "knowledge.link")

_ABOUT = "SELECT 1 FROM record_notes AS a WHERE a.collection = t.collection AND a.key = t.key"
_OURS = "EXISTS (SELECT 1 FROM notes AS n WHERE n.id = {}.note_id AND n.project IN (PROJECTS))"
_ONLY_ABOUT_OURS = f"NOT EXISTS ({_ABOUT} AND NOT {_OURS.format('a')})"
_BY_PARENT = " ".join(
    f"WHEN collection = '{child}' THEN EXISTS (SELECT 1 FROM records AS p "
    f"WHERE p.collection = '{parent}' AND COALESCE(p.scope, '') IN (PROJECTS) "
    f"AND substr(t.key, 1, length(p.key) + 1) = p.key || '{separator}')"
    for child, (parent, separator) in PARENTS.items()
)
_FILTERS = {
    "notes": "project IN (PROJECTS)",
    "journal": _OURS.format("t"),
    "labels": _OURS.format("t"),
    "record_notes": _ONLY_ABOUT_OURS,
    "records": f"collection IN (WHOLE) OR ({_ONLY_ABOUT_OURS} AND CASE WHEN collection IN (FILED) "
    f"THEN COALESCE(scope, '') IN (PROJECTS) {_BY_PARENT} ELSE EXISTS ({_ABOUT}) END)",
}
_SOURCE = re.compile(r"\b(FROM|JOIN)\s+(?!\()(\S+?)(?=[\s),]|$)", re.IGNORECASE)
_TABLE = re.compile(rf"\b({'|'.join(_FILTERS)})\b(?!\.)", re.IGNORECASE)
_LIST = re.compile("PROJECTS|WHOLE|FILED")


class AccessDenied(Exception):
    """Aborts a transaction that exceeded its access. The arguments are the reason and advice."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise AccessDenied("This needs access to all projects.")


class NarrowedSql:
    def __init__(self, whole: Transaction, reach: Reach) -> None:
        self._sql = whole.sql
        self._lists = {
            "PROJECTS": sorted(reach.seen),
            "WHOLE": [stored_name(name, whole.home) for name in reach.readable_collections],
            "FILED": [stored_name(name, whole.home) for name in FILED_BY_PROJECT],
        }
        self._sizes = tuple((name, len(values)) for name, values in self._lists.items())

    def rows(self, statement: str, params: Sequence[Any] = ()) -> list[Any]:
        rewritten, lists = _on_views(statement, self._sizes)
        values = [value for name in lists for value in self._lists[name]]
        return self._sql.rows(rewritten, [*values, *params])

    run = changed = many = _refuse


@lru_cache(maxsize=512)
def _on_views(statement: str, sizes: tuple[tuple[str, int], ...]) -> tuple[str, list[str]]:
    """Rewrite a query to read filtered views. Also name the lists to bind before its parameters."""
    tables = [name for _, name in _SOURCE.findall(statement)]
    # A table that is named in any other way than after FROM or JOIN would escape its view.
    if not statement.startswith("SELECT ") or not tables or tables != _TABLE.findall(statement):
        _refuse()
    views = ", ".join(
        f"our_{name} AS NOT MATERIALIZED (SELECT * FROM {name} AS t WHERE {_FILTERS[name]})"
        for name in dict.fromkeys(tables)
    )
    marked = _LIST.sub(lambda name: ",".join("?" * dict(sizes)[name[0]]), views)
    query = _SOURCE.sub(r"\1 our_\2 AS \2", statement)
    return f"WITH {marked} {query}", _LIST.findall(views)


class NarrowedTransaction(Transaction):
    def __init__(self, whole: Transaction, reach: Reach) -> None:
        super().__init__(NarrowedSql(whole, reach), whole.cache, whole.home)
        self._whole = whole
        self.default_project = reach.default
        self.notes = _Notes(self.sql, whole, reach)
        self.records = _Records(self.sql, whole, reach)
        self._index = _Index(self.sql, whole, reach, self.notes)

    def vector_memory(self, model: str, dimensions: int) -> "VectorMemory":
        return self._whole.vector_memory(model, dimensions)

    def index_vectors(self, model: str, dimensions: int) -> None:
        self._whole.index_vectors(model, dimensions)


class _Notes(Notes):
    def __init__(self, sql: Sql, whole: Transaction, reach: Reach) -> None:
        super().__init__(sql, Index(sql, whole.cache), Records(sql, whole.home))
        self._whole = whole.notes
        self._reach = reach

    def is_hidden(self, ref: str) -> bool:
        note = self._whole.find(ref)
        return note is not None and (note.project or GLOBAL) not in self._reach.seen

    def journal(self, note_id: str) -> list[Entry]:
        """Read a note's journal, blanking versions written in a project that is out of reach."""
        entries = super().journal(note_id)
        versions = list(replay(entries))
        if all((it.project or GLOBAL) in self._reach.seen for it in versions):
            return entries
        shown = []
        for entry, it in zip(entries, versions, strict=True):
            is_seen = (it.project or GLOBAL) in self._reach.seen
            version = it if is_seen else blanked(it, versions[-1], _ELSEWHERE)
            shown.append(evolve(entry, patches=tuple(patches_between(None, to_document(version)))))
        return shown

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
        if any((it.project or GLOBAL) not in self._reach.projects for it in (*notes, *stored)):
            names = ", ".join(sorted(each or "no project" for each in self._reach.projects))
            raise AccessDenied(
                f"This access changes notes only in {names}, not global ones or other projects'.",
                "Name one of its projects.",
            )


class _Records(Records):
    """The records within reach. `reach.py` says which those are."""

    def __init__(self, sql: Sql, whole: Transaction, reach: Reach) -> None:
        super().__init__(sql, whole.home)
        self._whole = whole
        self._reach = reach

    def put_raw(self, raw: RawRecord) -> None:
        if not self._may_change(raw.collection, raw.key, raw.scope, raw.about):
            return
        if stored := self._filing(raw.collection, raw.key):
            self._may_change(raw.collection, raw.key, *stored)
        self._whole.records.put_raw(raw)

    def put_many(
        self,
        collection: Collection[T],
        records: Mapping[str, T],
        scope_of: Callable[[T], str | None] = lambda _: None,
    ) -> None:
        for key, record in records.items():
            self.put(collection, key, record, scope=scope_of(record))

    def delete(self, collection: Collection[T], key: str) -> bool:
        if self.body_of(collection.name, key) is None:
            return False
        stored = self._filing(collection.name, key)
        allowed = stored is not None and self._may_change(collection.name, key, *stored)
        return allowed and self._whole.records.delete(collection, key)

    def delete_under(self, collection: Collection[T], prefix: str) -> int:
        if collection.name in PARENTS:
            # The parent may be deleted already, which has put these records out of sight.
            self._may_change(collection.name, prefix, None, ())
            return self._whole.records.delete_under(collection, prefix)
        if collection.name not in (*FILED_BY_PROJECT, *self._reach.writable_collections):
            _refuse()
        return sum(self.delete(collection, key) for key in self.scan(collection, prefix))

    def last_number(self, collection: Collection[T]) -> int:
        # Counted in the whole store, or the next number might be another project's key.
        return self._whole.records.last_number(collection)

    def _filing(self, collection: str, key: str) -> tuple[str | None, list[str]] | None:
        """The scope and the notes of a stored record, whether or not it is within reach."""
        place = (stored_name(collection, self._home), key)
        rows = self._whole.sql.rows
        if not (found := rows("SELECT scope FROM records WHERE collection = ? AND key = ?", place)):
            return None
        notes = rows("SELECT note_id FROM record_notes WHERE collection = ? AND key = ?", place)
        return found[0][0], [row[0] for row in notes]

    def _owners_of_parent(self, collection: str, key: str) -> set[str]:
        """The projects that own a record's parent.

        A parent that is not stored counts as ours: this transaction is creating it or has deleted
        it.
        """
        parents, separator = PARENTS[collection]
        if not (parent_key := key.rpartition(separator)[0]):
            return set()
        parent = self._filing(parents, parent_key)
        return {parent[0] or GLOBAL} if parent else set(self._reach.projects)

    def _may_change(
        self, collection: str, key: str, scope: str | None, about: Iterable[str]
    ) -> bool:
        """Check that a record may be changed, and raise AccessDenied if it is out of reach.

        Returns False if the change should be dropped silently instead.
        """
        ids = set(about)
        notes = self._whole.notes.get_many(ids)
        projects = {note.project or GLOBAL for note in notes.values()}
        if len(notes) < len(ids) or not projects <= self._reach.seen:
            _refuse()
        if collection in self._reach.writable_collections:
            return True
        owners = {scope or GLOBAL} if collection in FILED_BY_PROJECT else projects
        if collection in PARENTS:
            owners = self._owners_of_parent(collection, key)
        if owners & self._reach.projects:
            return True
        if ids and collection in _WRITTEN_BY_READS:
            return False
        _refuse()


class _Index(Index):
    """An index whose views are limited to the projects within reach.

    Every search goes through a view. Vectors are not filtered: they are derived data, and are not
    shown to the caller.
    """

    def __init__(self, sql: Sql, whole: Transaction, reach: Reach, notes: Notes) -> None:
        super().__init__(sql, whole.cache)
        self.vectors = type(self.vectors)(whole.sql)
        self._whole = whole
        self._reach = reach
        self._notes = notes

    def reader(self) -> Reader:
        return _Reader(self._whole.index.reader(), self._reach, self._notes)

    def has_every_note(self) -> bool:
        return self._whole.index.has_every_note()


class _Reader(Reader):
    def __init__(self, whole: Reader, reach: Reach, notes: Notes) -> None:
        vars(self).update(vars(whole))
        self._reach = reach
        self._notes = notes

    def view(self, scope: Scope, now: int) -> View:
        named = self._reach.projects - {GLOBAL}
        within = Scope(
            projects=named, with_global=GLOBAL in self._reach.seen, include_archived=True
        )
        ours = named if scope.projects is None else named & scope.projects
        view = super().view(evolve(scope, projects=ours, with_global=within.with_global), now)
        if scope.as_of is None:
            return view
        # A note that was ours then may have moved to another project since.
        present = super().view(within, now)
        slots = (view.visible & ~present.visible).nonzero()[0]
        ids = [note_id for note_id, _ in self.rows(slots.tolist())]
        kept, visible = self._notes.get_many(ids), view.visible.copy()
        visible[slots] = [note_id in kept for note_id in ids]
        return narrowed(view, visible.nonzero()[0])
