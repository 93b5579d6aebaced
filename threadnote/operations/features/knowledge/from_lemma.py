"""migrate --from lemma: finding and reading the files of a Lemma home."""

from collections import defaultdict
from pathlib import Path

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind, FileProblem
from threadnote.effects.foreign_database import DatabaseUnreadable, read_tables
from threadnote.effects.store.rehearsal import DryRunStore
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge.lemma_import import LemmaImport
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.lemma_rows import TABLES, Row, row_of, rows_of
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success
from threadnote.pure.setup.reports import MAX_ERRORS, LeftBehind, Migrated

_DATABASE = "lemma.db"
_FILES = {
    "memory.jsonl": "memories",
    "guides.jsonl": "guides",
    "skills.jsonl": "guides",
    "sessions.jsonl": "sessions",
}
MAX_FILE_BYTES = 256 << 20
_LATEST_SCHEMA = 8


@frozen
class NotALemmaHome(Problem):
    code = "not_a_lemma_home"
    blame = Blame.MISSING

    path: Path

    @property
    def message(self) -> str:
        return (
            f"{self.path} holds neither {_DATABASE} nor Lemma's JSONL files. "
            "Give Lemma's home, which is usually ~/.lemma."
        )


@frozen
class _Found:
    tables: defaultdict[str, list[Row]] = field(factory=lambda: defaultdict(list))
    errors: list[LeftBehind] = field(factory=list)

    def add(self, table: str, record: Row | LeftBehind) -> None:
        if isinstance(record, Row):
            self.tables[table].append(record)
        else:
            self.errors.append(record)


LemmaHomeProblem = NotALemmaHome | DatabaseUnreadable | FileProblem


@fallible
async def migrate_lemma(
    ok: Ok[LemmaHomeProblem | StoreProblem], env: Env, home: Path, *, apply: bool
) -> Migrated:
    """Import a Lemma home in one transaction. Without `apply`, only count what it would import."""
    found = ok(await _read_home(env, home))

    def move(tx: Transaction) -> Outcome[Migrated, StoreProblem]:
        # Copy the rows, since reading a row records its faults and this function may run again.
        tables = {name: [evolve(row, faults=[]) for row in it] for name, it in found.tables.items()}
        moved = LemmaImport(env, tx, tables).run()
        errors = [*found.errors, *moved.errors]
        versions = [row.count("version") for row in tables.get("schema_version", ())]
        if (newest := max(versions, default=0)) > _LATEST_SCHEMA:
            moved.remarks.append(f"Its schema {newest} is newer than we know; check what arrived.")
        return Success(
            Migrated(
                source="lemma",
                path=home,
                applied=apply,
                tallies=moved.tallies(),
                failed=len(errors),
                errors=tuple(errors[:MAX_ERRORS]),
                redacted=tuple(moved.redacted),
                remarks=tuple(moved.remarks),
            )
        )

    return ok(await (env.store if apply else DryRunStore(env.store)).write(move))


async def _is_file(env: Env, path: Path) -> bool:
    stat = await env.files.stat(path)
    return isinstance(stat, Success) and stat.unwrap().kind == FileKind.FILE


@fallible
async def _read_home(ok: Ok[LemmaHomeProblem], env: Env, home: Path) -> _Found:
    database = home / _DATABASE
    if home.suffix == ".db" and await _is_file(env, home):
        database, home = home, home.parent
    found = _Found()
    if has_database := await _is_file(env, database):
        tables = ok(await read_tables(database, TABLES))
        for name, table in tables.items():
            for number, row in enumerate(table.rows, 1):
                which = row.get("legacy_id") or row.get("guide") or row.get("id") or number
                found.add(name, Row(f"{database.name}, {name} {which}", row))
            if table.fault:
                found.errors.append(LeftBehind(f"{database.name}, {name}", table.fault))
    sources = bool(found.tables) or (has_database and "memories" in tables)
    for name, kind in _FILES.items():
        # Ignore backups if there is a database: they would bring back whatever was deleted since.
        for path in [home / name, *([] if has_database else [home / f"{name}.migrated.bak"])]:
            if await _is_file(env, path):
                sources = True
                for record in rows_of(kind, path.name, await _bytes_of(env, path, found)):
                    found.add(kind, record)
                break
    if not sources:
        ok.fail(NotALemmaHome(home))
    sessions = (await env.files.walk(home / "sessions")).value_or(())
    documents = {path: "virtual_sessions" for path in sessions if path.match("vs_*.json")}
    if await _is_file(env, home / "config.json"):
        documents[home / "config.json"] = "config"
    for path, kind in documents.items():
        if data := await _bytes_of(env, path, found):
            place = path.relative_to(home).as_posix()
            found.add(kind, row_of(kind, place, data))
    return found


async def _bytes_of(env: Env, path: Path, found: _Found) -> bytes:
    data = await env.files.read_bytes(path, MAX_FILE_BYTES)
    if isinstance(data, Failure):
        found.errors.append(LeftBehind(path.name, data.failure().message))
    return data.value_or(b"")
