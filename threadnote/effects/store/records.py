"""Typed records other than notes, within a transaction.

A feature declares a `Collection` and needs no table or migration of its own. Code that copies or
erases a store handles all records without knowing their types.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Generic, TypeVar

from attrs import frozen

from threadnote.effects.store.checksums import RowDamaged, checksum_of
from threadnote.effects.store.sql import Sql, check_advanced, prefix_range, rows_among
from threadnote.pure.encoding import from_document, to_document, to_json
from threadnote.pure.instants import to_microseconds

T = TypeVar("T")

_PAGE = 500
_PUT = (
    "INSERT INTO records (collection, key, scope, at, body, checksum) VALUES (?,?,?,?,?,?) "
    "ON CONFLICT (collection, key) DO UPDATE "
    "SET scope = excluded.scope, at = excluded.at, body = excluded.body, "
    "checksum = excluded.checksum"
)
_LOCAL = "local."
# Local collections that all homes on one store share. Like other local ones, they are left out of
# packs.
_STORE_WIDE = (
    *("local.fleet.", "local.sharing.touched", "local.workflow."),
    *("local.project.claimed", "local.project.without_origin"),
)


@frozen
class Collection(Generic[T]):
    """Records of one type, each under a text key. The name is part of the stored format.

    Records are stored as JSON without their default values, so a new field needs a default.
    A collection whose name starts with `local.` is about one home. It is left out of packs, and
    where several homes share a store, each sees only its own records of it.
    """

    name: str
    record: type[T]

    def __attrs_post_init__(self) -> None:
        DECLARED[self.name] = self

    def load(self, body: str) -> T:
        return from_document(self.record, json.loads(body))


# The collections of the modules loaded so far, so that records from outside can be checked.
DECLARED: dict[str, Collection[Any]] = {}


@frozen
class RawRecord:
    """A record of any collection, as it is stored."""

    collection: str
    key: str
    scope: str | None
    at: int
    body: str
    about: tuple[str, ...] = ()


def stored_name(collection: str, home: str) -> str:
    """The name under which a collection is stored. Local ones include `home` in a shared store.

    >>> stored_name("local.servers", "4f2a"), stored_name("workflow.run", "4f2a")
    ('local.@4f2a.servers', 'workflow.run')
    """
    if not home or not collection.startswith(_LOCAL) or collection.startswith(_STORE_WIDE):
        return collection
    return f"{_LOCAL}@{home}.{collection.removeprefix(_LOCAL)}"


def plain_name(stored: str, home: str) -> str | None:
    """The inverse of `stored_name`, or None for a collection of another home."""
    if not stored.startswith(f"{_LOCAL}@"):
        return stored
    owner, _, rest = stored.removeprefix(f"{_LOCAL}@").partition(".")
    return _LOCAL + rest if owner == home else None


class Records:
    def __init__(self, sql: Sql, home: str = "") -> None:
        self._sql = sql
        self._home = home

    def get(self, collection: Collection[T], key: str) -> T | None:
        body = self.body_of(collection.name, key)
        return None if body is None else collection.load(body)

    def body_of(self, collection: str, key: str) -> str | None:
        """A record of any collection, as it is stored."""
        statement = "SELECT body, checksum FROM records WHERE collection = ? AND key = ?"
        rows = self._sql.rows(statement, (stored_name(collection, self._home), key))
        return _checked(key, *rows[0]) if rows else None

    def in_other_homes(self, collection: Collection[T], key: str) -> list[T]:
        """Read what the other homes on this store have under a key of a local collection."""
        if not self._home:
            return []
        statement = (
            "SELECT collection, body, checksum FROM records "
            "WHERE collection >= ? AND collection < ? AND key = ? AND collection LIKE ?"
        )
        params = (*prefix_range(f"{_LOCAL}@"), key, stored_name(collection.name, "%"))
        rows = self._sql.rows(statement, params)
        others = (row[1:] for row in rows if row[0] != self._name(collection))
        return [collection.load(_checked(key, *row)) for row in others]

    def get_many(self, collection: Collection[T], keys: Iterable[str]) -> dict[str, T]:
        statement = "SELECT key, body, checksum FROM records WHERE collection = ? AND key IN ({})"
        rows = rows_among(self._sql, statement, keys, (self._name(collection),))
        return _loaded(collection, rows)

    def put(
        self,
        collection: Collection[T],
        key: str,
        record: T,
        *,
        scope: str | None = None,
        at: datetime | None = None,
        about: Iterable[str] = (),
    ) -> None:
        """Store a record, replacing any under its key.

        `scope` (a project, say) and `at` are what `newest` filters and sorts by. `about` names the
        notes that the record refers to or quotes. The `about` method finds it by those notes, and
        it is deleted when any of them is forgotten.
        """
        when = to_microseconds(at) if at else 0
        body = to_json(to_document(record))
        self.put_raw(RawRecord(collection.name, key, scope, when, body, tuple(about)))

    def put_many(
        self,
        collection: Collection[T],
        records: Mapping[str, T],
        scope_of: Callable[[T], str | None] = lambda _: None,
    ) -> None:
        """Store records by key, in one statement. Only for records that are not about any note."""
        name = self._name(collection)
        bodies = {key: to_json(to_document(record)) for key, record in records.items()}
        rows = [
            (name, key, scope_of(records[key]), 0, body, checksum_of(key, body))
            for key, body in sorted(bodies.items())
        ]
        if rows:
            self._sql.many(_PUT, rows)

    def put_raw(self, raw: RawRecord) -> None:
        place = (stored_name(raw.collection, self._home), raw.key)
        self._sql.run(_PUT, (*place, raw.scope, raw.at, raw.body, checksum_of(raw.key, raw.body)))
        self._sql.run("DELETE FROM record_notes WHERE collection = ? AND key = ?", place)
        for note_id in set(raw.about):
            self._sql.run(
                "INSERT INTO record_notes (collection, key, note_id) VALUES (?,?,?)",
                (*place, note_id),
            )

    def delete(self, collection: Collection[T], key: str) -> bool:
        return self._delete("collection = ? AND key = ?", (self._name(collection), key)) > 0

    def delete_under(self, collection: Collection[T], prefix: str) -> int:
        """Delete the records whose keys start with `prefix`, and give their number."""
        return self._delete(*_condition(self._name(collection), prefix, None))

    def delete_about(self, note_id: str) -> None:
        statement = "SELECT collection, key FROM record_notes WHERE note_id = ?"
        for place in self._sql.rows(statement, (note_id,)):
            self._delete("collection = ? AND key = ?", place)

    def scan(
        self,
        collection: Collection[T],
        prefix: str = "",
        *,
        after: str | None = None,
        before: str | None = None,
        limit: int | None = None,
        descending: bool = False,
    ) -> dict[str, T]:
        """Records in key order, whose keys start with `prefix` and lie strictly within bounds."""
        low, high = prefix_range(prefix)
        # Give only the tighter bound on each side, because an index scan uses just one.
        lower = (">", after) if after is not None and after >= low else (">=", low)
        rows = self._sql.rows(
            "SELECT key, body, checksum FROM records "
            f"WHERE collection = ? AND key {lower[0]} ? AND key < ? "
            f"ORDER BY key {'DESC' if descending else ''} {_limit(limit)}",
            (self._name(collection), lower[1], high if before is None else min(high, before)),
        )
        if rows and after is not None:
            check_advanced(after, rows[-1][0])
        return _loaded(collection, rows)

    def last_number(self, collection: Collection[T]) -> int:
        """The highest key of a collection whose keys are padded numbers, or 0 if it is empty."""
        return int(next(iter(self.scan(collection, limit=1, descending=True)), 0))

    def newest(
        self,
        collection: Collection[T],
        scope: str | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> dict[str, T]:
        """Records by their `at`, latest first: those of one scope, or else of all."""
        condition, params = _condition(self._name(collection), "", scope)
        rows = self._sql.rows(
            f"SELECT key, body, checksum FROM records WHERE {condition} "
            f"ORDER BY at DESC, key DESC {_limit(limit)} OFFSET ?",
            [*params, offset],
        )
        return _loaded(collection, rows)

    def count(self, collection: Collection[T], prefix: str = "", scope: str | None = None) -> int:
        condition, params = _condition(self._name(collection), prefix, scope)
        return int(self._sql.rows(f"SELECT count(*) FROM records WHERE {condition}", params)[0][0])

    def about(self, collection: Collection[T], note_ids: Iterable[str]) -> dict[str, T]:
        """The records that were stored as being about any of these notes, in key order."""
        statement = "SELECT key FROM record_notes WHERE collection = ? AND note_id IN ({})"
        rows = rows_among(self._sql, statement, note_ids, (self._name(collection),))
        keys = {row[0] for row in rows}
        return dict(sorted(self.get_many(collection, keys).items()))

    def collections_about(self, note_ids: Iterable[str]) -> set[str]:
        """The names of the collections that have a record about any of these notes."""
        statement = "SELECT DISTINCT collection FROM record_notes WHERE note_id IN ({})"
        stored = rows_among(self._sql, statement, note_ids)
        return {name for (each,) in stored if (name := plain_name(each, self._home))}

    def each_raw(self, after: tuple[str, str] = ("", "")) -> Iterator[RawRecord]:
        """Yield every record except those of other homes, ordered by collection and key."""
        after = stored_name(after[0], self._home), after[1]
        while rows := self._sql.rows(
            "SELECT collection, key, scope, at, body, checksum FROM records "
            f"WHERE (collection, key) > (?, ?) ORDER BY collection, key LIMIT {_PAGE}",
            after,
        ):
            for collection, key, scope, at, body, checksum in rows:
                if (name := plain_name(collection, self._home)) is None:
                    continue
                notes = self._sql.rows(
                    "SELECT note_id FROM record_notes WHERE collection = ? AND key = ?",
                    (collection, key),
                )
                about = tuple(sorted(row[0] for row in notes))
                yield RawRecord(name, key, scope, at, _checked(key, body, checksum), about)
            after = check_advanced(after, rows[-1][:2])

    def _name(self, collection: Collection[T]) -> str:
        return stored_name(collection.name, self._home)

    def _delete(self, condition: str, params: Any) -> int:
        self._sql.run(f"DELETE FROM record_notes WHERE {condition}", params)
        return self._sql.changed(f"DELETE FROM records WHERE {condition}", params)


def _checked(key: str, body: str, checksum: int) -> str:
    if checksum_of(key, body) != checksum:
        raise RowDamaged("a record")
    return body


def _loaded(collection: Collection[T], rows: Iterable[tuple[str, str, int]]) -> dict[str, T]:
    return {key: collection.load(_checked(key, body, checksum)) for key, body, checksum in rows}


def _condition(collection: str, prefix: str, scope: str | None) -> tuple[str, list[str]]:
    condition, params = "collection = ?", [collection]
    if prefix:
        condition += " AND key >= ? AND key < ?"
        params += prefix_range(prefix)
    if scope is not None:
        condition += " AND scope = ?"
        params.append(scope)
    return condition, params


def _limit(limit: int | None) -> str:
    return f"LIMIT {2**62 if limit is None else int(limit)}"
