"""Making one store equal to another, whichever databases they are in.

Both are fingerprinted row by row, each in one snapshot, and the rows that differ are copied in
batches that commit separately. That is repeated until no row differs. So resuming, catching up with
a source that is still in use and verifying are all the same step.
"""

import marshal
from collections.abc import Mapping, Set
from functools import partial
from hashlib import blake2b
from typing import TypeAlias

import trio
from attrs import frozen

from threadnote.effects.console import Console, Progress
from threadnote.effects.store import tables
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Store, StoreProblem, Transaction
from threadnote.effects.store.tables import TABLES, Row, Table
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success

Prints: TypeAlias = Mapping[Table, Mapping[Row, bytes]]

# While a copy is unfinished, its target holds the name of its source.
_UNFINISHED = Collection(tables.BOOKKEEPING, str)
_ROUNDS = 5


@frozen
class TargetInUse(Problem):
    """The target store already holds other data. Nothing was changed."""

    code = "target_in_use"
    blame = Blame.CONFLICT

    @property
    def message(self) -> str:
        return (
            "The target already holds other data, which a copy would overwrite. Copy to an empty "
            "store, or merge the two with export-pack and import-pack."
        )


@frozen
class SourceKeptChanging(Problem):
    """The source changed too fast to verify the copy. Running again resumes the copy."""

    code = "source_kept_changing"
    blame = Blame.CONFLICT

    @property
    def message(self) -> str:
        return (
            "The source is being written faster than the copy can be verified. Nearly all of it "
            "has been copied: stop its writers and run the same command again."
        )


CopyProblem: TypeAlias = TargetInUse | SourceKeptChanging | StoreProblem


@frozen
class Tally:
    """The result of a copy: each table's verified row count, and how many rows were written."""

    rows: Mapping[str, int]
    written: int
    resumed: bool


@fallible
async def copy(
    ok: Ok[CopyProblem], source: Store, target: Store, name: str, console: Console
) -> Tally:
    """Copy `source` to `target` until they are equal. Cancelling loses at most one batch.

    `name` identifies the source, so that an interrupted copy can be recognised and resumed.
    """
    begun = ok(await target.read(lambda tx: tx.records.get(_UNFINISHED, "")))
    resumed, written = begun == name, 0
    for number in range(_ROUNDS + 1):
        wanted = ok(await source.read(_fingerprints))
        held = ok(await target.read(_fingerprints))
        if wanted == held:
            rows = {table.name: len(prints) for table, prints in held.items()}
            ok(await target.write(lambda tx: Success(tx.records.delete_under(_UNFINISHED, ""))))
            return Tally(rows, written, resumed)
        if number == 0 and not resumed:
            ok(await target.write(partial(_claim, name=name)))
        elif number == _ROUNDS:
            break
        newest = ok(await source.read(_newest_change))
        ok(await target.write(partial(_refuse_other_writers, newest=newest)))
        written += ok(await _copy_differences(source, target, wanted, held, console))
    ok.fail(SourceKeptChanging())


def _fingerprints(tx: Transaction) -> Prints:
    found: dict[Table, dict[Row, bytes]] = {table: {} for table in TABLES}
    for table, prints in found.items():
        for rows in tables.pages(tx, table):
            trio.from_thread.check_cancelled()
            prints.update((table.key_of(row), _fingerprint(row)) for row in rows)
    return found


def _fingerprint(row: Row) -> bytes:
    # Version 2 is the last in which equal values always give equal bytes.
    return blake2b(marshal.dumps(row, 2), digest_size=12).digest()


def _claim(tx: Transaction, name: str) -> Outcome[None, TargetInUse]:
    """Mark an empty target as being copied to. Fails if it holds any notes or records.

    Other homes' records count too, though a copy would leave them alone.
    """
    if any(tx.sql.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in ("notes", "records")):
        return Failure(TargetInUse())
    tx.records.put(_UNFINISHED, "", name)
    return Success(None)


def _newest_change(tx: Transaction) -> int:
    return int(tx.sql.rows("SELECT max(updated_at) FROM notes")[0][0] or 0)


def _refuse_other_writers(tx: Transaction, newest: int) -> Outcome[None, TargetInUse]:
    """Fail if the target has a note newer than any that was copied.

    Someone else must have written that note, and the next round would delete it.
    """
    copied = tx.records.get(_UNFINISHED, "newest")
    if copied is not None and _newest_change(tx) > int(copied):
        return Failure(TargetInUse())
    tx.records.put(_UNFINISHED, "newest", str(max(newest, _newest_change(tx))))
    return Success(None)


@fallible
async def _copy_differences(
    ok: Ok[StoreProblem],
    source: Store,
    target: Store,
    wanted: Prints,
    held: Prints,
    console: Console,
) -> int:
    """Delete the target's stale rows and copy the missing ones. Returns how many were missing."""

    def delete_stale(tx: Transaction) -> Outcome[None, StoreProblem]:
        for table in TABLES:
            tables.delete(tx, table, _differing(held[table], wanted[table]))
        return Success(None)

    ok(await target.write(delete_stale))
    lacking = {table: _differing(wanted[table], held[table]) for table in TABLES}
    total = sum(map(len, lacking.values()))
    with console.progress("Copying", total, "rows") as progress:
        for table, keys in lacking.items():
            prints = {key: wanted[table][key] for key in keys}
            ok(await _transfer(source, target, table, prints, progress))
    return total


def _differing(these: Mapping[Row, bytes], those: Mapping[Row, bytes]) -> Set[Row]:
    return {key for key, fingerprint in these.items() if those.get(key) != fingerprint}


@fallible
async def _transfer(
    ok: Ok[StoreProblem],
    source: Store,
    target: Store,
    table: Table,
    prints: Mapping[Row, bytes],
    progress: Progress,
) -> None:
    """Copy the rows of one table that still match their fingerprints in `prints`.

    A row that has changed since waits for the next round. So the target only ever holds rows of one
    snapshot, which cannot violate a unique constraint.
    """
    after: Row | None = None
    while prints:
        page, after = ok(await source.read(partial(tables.page, table=table, after=after)))
        keyed = ((prints.get(table.key_of(row)), row) for row in page)
        if rows := [row for known, row in keyed if known and known == _fingerprint(row)]:
            ok(await target.write(partial(_put, table, rows)))
            progress.advance(len(rows))
        if after is None:
            break


def _put(table: Table, rows: list[Row], tx: Transaction) -> Outcome[None, StoreProblem]:
    tables.insert(tx, table, rows)
    return Success(None)
