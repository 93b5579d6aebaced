"""Notes and their journal, within a transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from attrs import frozen

from threadnote.effects.store.index import Index
from threadnote.effects.store.index_snapshot import IndexDamaged
from threadnote.effects.store.note_rows import (
    COLUMNS,
    ENTRY_COLUMNS,
    entry_from,
    note_from,
    patches_json,
    row_of,
    with_checksum,
)
from threadnote.effects.store.records import Records
from threadnote.effects.store.sql import Sql, check_advanced, prefix_range, rows_among
from threadnote.pure.encoding import to_document, to_json
from threadnote.pure.memory.journal import Change, Entry, patches_between, replay
from threadnote.pure.memory.labels import alias_label, digest_of, labels_of, tag_label
from threadnote.pure.memory.note import Kind, Note, Status
from threadnote.pure.memory.uri import canonical

_PAGE = 200


@frozen(kw_only=True)
class Selection:
    """A filter on notes. Every condition given must hold. In `projects`, None means global."""

    projects: Sequence[str | None] | None = None
    kind: Kind | None = None
    statuses: Sequence[Status] | None = None
    tags: Sequence[str] = ()
    labels: Sequence[str] = ()
    uri_prefix: str | None = None


class Notes:
    """The current notes, and the only way to change one: `save`, which journals the change."""

    def __init__(self, sql: Sql, index: Index, records: Records) -> None:
        self._sql = sql
        self._index = index
        self._records = records
        self._unindexed: list[Change] = []

    def get(self, note_id: str) -> Note | None:
        return self._first("id = ?", note_id)

    def get_many(self, ids: Iterable[str]) -> dict[str, Note]:
        """The notes that exist, by id."""
        rows = rows_among(self._sql, "SELECT id, body, checksum FROM notes WHERE id IN ({})", ids)
        return {note_id: note_from(body, checksum) for note_id, body, checksum in rows}

    def find(self, ref: str) -> Note | None:
        """The note with this id or URI, or else the one that last had it."""
        ref = canonical(ref)
        if "\0" in ref:
            return None
        return (
            self.get(ref) or self.at_uri(ref) or next(iter(self.labelled(alias_label(ref))), None)
        )

    def at_uri(self, uri: str) -> Note | None:
        return self._first("uri = ?", uri)

    def with_id_start(self, start: str, limit: int) -> list[Note]:
        return self._where("id >= ? AND id < ? ORDER BY id LIMIT ?", *prefix_range(start), limit)

    def on_topic(self, topic: str, selection: Selection, limit: int) -> list[Note]:
        """The active notes on a topic, or else the others. It reads the whole selection."""
        condition, params = _condition(selection)
        # `replace` is a test for a substring that SQLite and PostgreSQL spell alike.
        found = self._where(
            f"{condition} AND replace(body, ?, '') <> body "
            "ORDER BY status = 'active' DESC, updated_at DESC, id LIMIT ?",
            *(*params, f'"topic":{to_json(topic)}', limit),
        )
        found = [note for note in found if note.topic == topic]
        return [note for note in found if note.status == "active"] or found

    def is_hidden(self, ref: str) -> bool:
        """Whether an id or URI belongs to a note that this transaction is not allowed to see."""
        return False

    def with_external_id(self, project: str | None, external_id: str) -> Note | None:
        return self._first("external_id = ? AND project = ?", external_id, project or "")

    def with_text(self, project: str | None, topic: str | None, text: str) -> list[Note]:
        """The notes, of any status, that have this text in this project and topic."""
        same = (project, topic, text.strip())
        notes = self._where("digest = ?", digest_of(project, topic, text))
        return [note for note in notes if (note.project, note.topic, note.text.strip()) == same]

    def external_ids_among(self, external_ids: Iterable[str]) -> set[tuple[str, str]]:
        """Find which external ids are in use, as (project, id) pairs. A global note has ""."""
        statement = "SELECT project, external_id FROM notes WHERE external_id IN ({})"
        return set(rows_among(self._sql, statement, external_ids))

    def digests_among(self, digests: Iterable[int]) -> set[int]:
        statement = "SELECT digest FROM notes WHERE digest IN ({})"
        return {row[0] for row in rows_among(self._sql, statement, digests)}

    def labelled(self, label: str) -> list[Note]:
        """The notes that carry a label, most recently changed first."""
        found = self._where(
            "id IN (SELECT note_id FROM labels WHERE label = ?) ORDER BY updated_at DESC, id", label
        )
        if not found and label.startswith("topic:"):
            self._check_labels_exist()
        return found

    def has_every_label(self) -> bool:
        """Whether the labels table has every label of every note. This reads all the notes."""
        stored = set(map(tuple, self._sql.rows("SELECT label, note_id FROM labels")))
        return all(
            (it, note.id) in stored for note in self.each(Selection()) for it in labels_of(note)
        )

    def _check_labels_exist(self) -> None:
        """Raise IndexDamaged if the labels table is empty although recent notes have labels.

        Otherwise every look-up by label would wrongly report that there is no such note.
        """
        is_empty = not self._sql.rows("SELECT 1 FROM labels LIMIT 1")
        if is_empty and any(map(labels_of, self.newest(Selection(), _PAGE))):
            raise IndexDamaged

    def with_any_label(self, labels: Iterable[str]) -> list[Note]:
        rows = rows_among(self._sql, "SELECT note_id FROM labels WHERE label IN ({})", labels)
        return list(self.get_many({row[0] for row in rows}).values())

    def labels_under(self, label_prefix: str) -> list[str]:
        statement = "SELECT DISTINCT label FROM labels WHERE label >= ? AND label < ?"
        return [row[0] for row in self._sql.rows(statement, prefix_range(label_prefix))]

    def ids_under(self, label_prefix: str) -> set[str]:
        """The ids of the notes that carry any label with this prefix."""
        statement = "SELECT note_id FROM labels WHERE label >= ? AND label < ?"
        return {row[0] for row in self._sql.rows(statement, prefix_range(label_prefix))}

    def count(self, selection: Selection) -> int:
        condition, params = _condition(selection)
        if selection.tags or selection.labels:
            self._check_labels_exist()
        return int(self._sql.rows(f"SELECT count(*) FROM notes WHERE {condition}", params)[0][0])

    def newest(self, selection: Selection, limit: int, offset: int = 0) -> list[Note]:
        """A page of notes, most recently changed first."""
        condition, params = _condition(selection)
        order = "ORDER BY updated_at DESC, position DESC"
        page = f"SELECT position FROM notes WHERE {condition} {order} LIMIT ? OFFSET ?"
        return self._where(f"position IN ({page}) {order}", *params, limit, offset)

    def each(self, selection: Selection, after: str | None = None) -> Iterator[Note]:
        """Notes in the order in which they were first stored, read a page at a time.

        `after` is the id of the last note seen, to go on in another transaction.
        """
        condition, params = _condition(selection, by_position=True)
        found = self._sql.rows("SELECT position FROM notes WHERE id = ?", (after,))
        position = found[0][0] if found else 0
        while rows := self._sql.rows(
            f"SELECT position, id, body, checksum FROM notes WHERE position > ? AND {condition} "
            f"ORDER BY position LIMIT {_PAGE}",
            [position, *params],
        ):
            by_id = "SELECT position, id FROM notes WHERE id IN ({})"
            found_as = dict(rows_among(self._sql, by_id, [row[1] for row in rows]))
            for at, _, body, checksum in rows:
                # In a damaged file, going on after such a note would start again from the first.
                if (note := note_from(body, checksum)).id != found_as.get(at):
                    raise ValueError("a stored note cannot be found by its id")
                yield note
            position = check_advanced(position, rows[-1][0])

    def projects(self) -> dict[str | None, int]:
        """How many active notes each project has."""
        rows = self._sql.rows(
            "SELECT project, count(*) FROM notes WHERE status || '' = 'active' GROUP BY project"
        )
        return {project or None: count for project, count in rows}

    def project_names(self, after: str, limit: int) -> list[str]:
        """List the projects that have notes, in order. Each costs one index look-up."""
        names: list[str] = []
        statement = "SELECT min(project) FROM notes WHERE project > ?"
        while len(names) < limit and (after := self._sql.rows(statement, (after,))[0][0]):
            names.append(after)
        return names

    def first_project_from(self, start: str) -> str:
        """The first project in order that has a note and is not before `start`; else empty."""
        statement = "SELECT min(project) FROM notes WHERE project >= ?"
        return self._sql.rows(statement, (start,))[0][0] or ""

    def journal(self, note_id: str) -> list[Entry]:
        """A note's entries, oldest first. `replay` turns them into its versions."""
        statement = f"SELECT {ENTRY_COLUMNS} FROM journal WHERE note_id = ? ORDER BY version"
        return [entry_from(row) for row in self._sql.rows(statement, (note_id,))]

    def at(self, note_id: str, version: int) -> Note | None:
        versions = replay(self.journal(note_id))
        return next((note for note in versions if note.version == version), None)

    def add_many(self, notes: Sequence[Note], *, by: str, action: str = "created") -> None:
        """Store and journal the first versions of new notes."""
        bodies = [to_json(to_document(note)) for note in notes]
        self._sql.many(_INSERT, map(row_of, notes, bodies))
        # The patch that sets the whole note, spliced so as not to encode the note twice.
        self._sql.many(
            _JOURNAL,
            [
                with_checksum(note.id, 1, action, by, f'[["set","",{body}]]')
                for note, body in zip(notes, bodies, strict=True)
            ],
        )
        if labels := [(label, note.id) for note in notes for label in labels_of(note)]:
            self._sql.many(_LABEL, labels)
        self._unindexed += [Change(None, note) for note in notes]

    def save(self, before: Note | None, after: Note, *, action: str, by: str) -> None:
        """Store a note's next version and journal it. `before` must be what is stored now."""
        if after.version != (before.version + 1 if before else 1):
            raise ValueError(f"version {after.version} of {after.id} skips or repeats one")
        self.save_history(before, [(after, action, by)])

    def save_history(self, before: Note | None, steps: Sequence[tuple[Note, str, str]]) -> None:
        """Journal several versions, each with its action and author, and store only the last.

        An earlier one's URI or external id may belong to another note by now.
        """
        previous, document = before, to_document(before) if before else None
        for note, action, by in steps:
            earlier, document = document, to_document(note)
            patches = patches_json(patches_between(earlier, document))
            self._sql.run(_JOURNAL, with_checksum(note.id, note.version, action, by, patches))
            self._unindexed.append(Change(previous, note))
            previous = note
        last = steps[-1][0]
        row = row_of(last, to_json(document))
        self._sql.run(*((_UPDATE, (*row[1:], last.id)) if before else (_INSERT, row)))
        self._relabel(last.id, labels_of(before) if before else set(), labels_of(last))

    def erase(self, *notes: Note) -> None:
        """Delete notes with their past, their index entries and the records that are about them.

        Each call rewrites the index, so give it all the notes at once.
        """
        self.index_changes()
        self._index.erase([past for note in notes for past in replay(self.journal(note.id))])
        for note in notes:
            self._relabel(note.id, labels_of(note), set())
            self._records.delete_about(note.id)
            self._sql.run("DELETE FROM journal WHERE note_id = ?", (note.id,))
            self._sql.run("DELETE FROM notes WHERE id = ?", (note.id,))

    def index_changes(self, analysed: Mapping[str, bytes] | None = None) -> None:
        """Add the pending changes to the index, which is far faster in a batch than one by one.

        `analysed` maps texts to their packed terms, where the caller has computed those already.
        """
        if self._unindexed:
            changes, self._unindexed = self._unindexed, []
            self._index.add(changes, analysed)

    def skip_indexing(self) -> None:
        """Drop the pending index updates, for a caller that will `rebuild` the index."""
        self._unindexed = []

    def rebuild(self) -> int:
        """Derive labels and the index again from the journal. Gives the number of notes."""
        self.skip_indexing()
        self._index.clear()
        self._sql.run("DELETE FROM labels")
        count = 0
        for count, versions in enumerate(self._all_versions(), start=1):
            self._relabel(versions[-1].id, set(), labels_of(versions[-1]))
            self._unindexed += map(Change, [None, *versions], versions)
            if count % (_PAGE * 10) == 0:
                self.index_changes()
        self.index_changes()
        return count

    def _all_versions(self) -> Iterator[list[Note]]:
        position = 0
        while rows := self._sql.rows(
            f"SELECT page.position, {ENTRY_COLUMNS} FROM (SELECT position, id FROM notes "
            f"WHERE position > ? ORDER BY position LIMIT {_PAGE}) AS page "
            "JOIN journal ON note_id = page.id ORDER BY page.position, version",
            (position,),
        ):
            for _, entries in groupby(rows, key=lambda row: row[0]):
                yield list(replay(entry_from(row[1:]) for row in entries))
            position = check_advanced(position, rows[-1][0])

    def _relabel(self, note_id: str, old: set[str], new: set[str]) -> None:
        for label in old - new:
            self._sql.run("DELETE FROM labels WHERE label = ? AND note_id = ?", (label, note_id))
        for label in new - old:
            self._sql.run(_LABEL, (label, note_id))

    def _where(self, condition: str, *params: object) -> list[Note]:
        rows = self._sql.rows(f"SELECT body, checksum FROM notes WHERE {condition}", params)
        return [note_from(*row) for row in rows]

    def _first(self, condition: str, *params: object) -> Note | None:
        found = self._where(condition, *params)
        return found[0] if found else None


_INSERT = f"INSERT INTO notes ({COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?)"
_UPDATE = f"UPDATE notes SET ({COLUMNS.removeprefix('id, ')}) = (?,?,?,?,?,?,?,?,?) WHERE id = ?"
_JOURNAL = f"INSERT INTO journal ({ENTRY_COLUMNS}) VALUES (?,?,?,?,?,?)"
_LABEL = "INSERT INTO labels (label, note_id) VALUES (?,?)"


def _condition(selection: Selection, *, by_position: bool = False) -> tuple[str, list[Any]]:
    # `|| ''` stops the planner from using a column's indexes. A scan by position that used one
    # would sort the whole selection again for every page. Otherwise only the most selective
    # condition keeps its index: a label, then a kind other than durable, then the project.
    plain = " || ''" if by_position or selection.tags or selection.labels else ""
    rare_kind = not plain and selection.kind not in (None, "durable")
    conditions: list[str] = ["1 = 1"]
    params: list[Any] = []

    def among(column: str, values: Sequence[str]) -> None:
        conditions.append(f"{column}{plain} IN ({','.join('?' * len(values)) or 'NULL'})")
        params.extend(values)

    if selection.projects is not None:
        among(
            "project || ''" if rare_kind else "project",
            [project or "" for project in selection.projects],
        )
    if selection.statuses is not None:
        among("status", selection.statuses)
    if selection.kind is not None:
        among("kind", [selection.kind])
    if rare_kind:
        conditions.append("kind <> 'durable'")
    if selection.uri_prefix is not None:
        conditions.append(f"uri{plain} >= ? AND uri{plain} < ?")
        params.extend(prefix_range(selection.uri_prefix))
    for label in (*map(tag_label, selection.tags), *selection.labels):
        conditions.append(
            "EXISTS (SELECT 1 FROM labels WHERE label = ? AND note_id = notes.id)"
            if by_position
            else "id IN (SELECT note_id FROM labels WHERE label = ?)"
        )
        params.append(label)
    return " AND ".join(conditions), params
