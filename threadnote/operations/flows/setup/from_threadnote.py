"""Copying the notes of a Threadnote 3 or 4 home. That home is only read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import NamedTuple

import trio
from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing, FileProblem
from threadnote.effects.needs import UsesFiles, WritesNotes
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.seeding.manifests import (
    ManifestMissing,
    load_manifest,
    manifest_path,
    save_manifest,
)
from threadnote.operations.notes.write import WriteProblem, write_draft
from threadnote.operations.project_names import Spellings
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES
from threadnote.pure.memory.draft import Vetted
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.paths import as_unicode
from threadnote.pure.redaction import redact
from threadnote.pure.seeding import manifest
from threadnote.pure.setup import old_home
from threadnote.pure.setup.old_home import OldFile
from threadnote.pure.setup.reports import MAX_ERRORS, LeftBehind, Migrated, Tally

_BATCH_FILES = 500
_BATCH_BYTES = 2 * 1024 * 1024


@frozen
class _CopyRecord:
    """The record that a file was copied: a digest of its content, and the note that it became.

    It outlives the note, so that a forgotten note does not come back with the next migration.
    """

    digest: str
    note_id: str


_COPIED = Collection("setup.migrated", _CopyRecord)


class _OldNote(NamedTuple):
    place: str
    file: OldFile
    digest: str
    vetted: Vetted


@fallible
async def migrate_threadnote(
    ok: Ok[Invalid | FileProblem | StoreProblem], env: Env, home: Path, *, apply: bool
) -> Migrated:
    found = ok(await _find(env, home))
    run = _Batches(env, apply)
    with env.console.progress("Migrating", len(found), "files") as progress:
        for relative, file in found:
            await run.read(home, relative, file)
            if run.is_full:
                ok(await run.flush())
            progress.advance()
    ok(await run.flush())
    remarks = await _copy_manifest(env, home, apply)
    if "team notes" in run.counts:
        remarks.append("Team notes are copies. To keep them in step, run `threadnote share init`.")
    return Migrated(
        source="threadnote",
        path=home,
        applied=apply,
        tallies=tuple(Tally(what=what, **counts) for what, counts in run.counts.items()),
        failed=run.failed,
        errors=tuple(run.errors),
        redacted=tuple(sorted(run.redacted)),
        remarks=tuple(remarks),
    )


@fallible
async def _find(
    ok: Ok[Invalid | FileProblem], env: UsesFiles, home: Path
) -> list[tuple[PurePath, OldFile]]:
    ok(await env.files.stat(home))
    found: dict[str, tuple[PurePath, OldFile]] = {}
    for folder in (home / "data", home / "share" / "worktrees"):
        walked = await env.files.walk(folder, prune=lambda path: path.name == ".git")
        if isinstance(walked, Failure) and not isinstance(walked.failure(), FileMissing):
            return ok(walked)
        # Where one home has both layouts, the files of version 4 come last and win.
        paths = [path.relative_to(home) for path in walked.value_or(())]
        for relative in sorted(paths, key=lambda path: path.parts[1] != "viking"):
            if file := old_home.identify(relative, env.settings.user):
                found[file.key] = relative, file
    if not found:
        where = "It is usually ~/.openviking for version 3, and ~/.threadnote for version 4."
        return ok(invalid("path", f"{home} is not a Threadnote home, or has no notes. {where}"))
    return list(found.values())


class _Batches:
    """Collects files, copies them a transaction at a time, and counts them."""

    def __init__(self, env: Env, apply: bool) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.failed = 0
        self.errors: list[LeftBehind] = []
        self.redacted: set[str] = set()
        self._env = env
        self._apply = apply
        self._batch: list[_OldNote] = []
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return len(self._batch) >= _BATCH_FILES or self._bytes >= _BATCH_BYTES

    async def read(self, home: Path, relative: PurePath, file: OldFile) -> None:
        place = as_unicode(relative.as_posix())
        read = await self._env.files.read_bytes(home / relative, MAX_MARKDOWN_BYTES)
        if isinstance(read, Failure):
            return self._reject(place, read.failure())
        if not (data := read.unwrap()).strip():
            return None
        user = self._env.settings.user
        vetted = await trio.to_thread.run_sync(old_home.read_old_file, file, data, user)
        if isinstance(vetted, Failure):
            return self._reject(place, vetted.failure())
        dated = await self._dated(vetted.unwrap(), home / relative)
        self._batch.append(_OldNote(place, file, old_home.digest(data), dated))
        self._bytes += len(data)
        return None

    @fallible
    async def flush(self, ok: Ok[StoreProblem]) -> None:
        batch, self._batch, self._bytes = self._batch, [], 0
        store = self._env.store
        statuses: Sequence[Outcome[str, WriteProblem]]
        if self._apply:
            statuses = ok(
                await store.write(lambda tx: Success([_copy(self._env, tx, it) for it in batch]))
            )
        else:
            statuses = ok(await store.read(lambda tx: [Success(_status(tx, it)) for it in batch]))
        for each, status in zip(batch, statuses, strict=True):
            if isinstance(status, Failure):
                self._reject(each.place, status.failure())
            else:
                self.counts[each.file.what][status.unwrap()] += 1
                self.redacted.update(each.vetted.redacted if status != Success("known") else ())

    async def _dated(self, vetted: Vetted, path: Path) -> Vetted:
        """Date a note by its file's modification time, unless it states a time itself."""
        if vetted.draft.updated_at or vetted.draft.created_at:
            return vetted
        if isinstance(stat := await self._env.files.stat(path), Failure):
            return vetted
        seconds = min(max(stat.unwrap().mtime_ns / 1e9, 0), self._env.time.now().timestamp())
        return evolve(
            vetted, draft=evolve(vetted.draft, updated_at=datetime.fromtimestamp(seconds, UTC))
        )

    def _reject(self, place: str, reason: object) -> None:
        self.failed += 1
        if len(self.errors) < MAX_ERRORS:
            self.errors.append(LeftBehind(place, redact(str(reason))[0]))


def _status(tx: Transaction, read: _OldNote) -> str:
    """Whether a file is "new", "updated" since it was copied, or already "known"."""
    if copied := tx.records.get(_COPIED, read.file.key):
        return "known" if copied.digest == read.digest else "updated"
    # A note that our own seeding or sharing put at that URI is newer than the old tool's copy.
    fixed = read.vetted.draft.fixed_uri
    return "known" if fixed and tx.notes.at_uri(fixed) else "new"


@fallible
def _copy(ok: Ok[WriteProblem], env: WritesNotes, tx: Transaction, read: _OldNote) -> str:
    if (status := _status(tx, read)) == "known":
        return status
    if copied := tx.records.get(_COPIED, read.file.key):
        note_id = copied.note_id
    elif (note_id := read.vetted.draft.id or "") == "" or tx.notes.get(note_id):
        # Two files may state one id, as a note and its published copy do.
        note_id = f"tn_{read.file.key[:16]}"
    written = ok(
        write_draft(
            env, tx, Spellings(tx).applied(old_home.with_id(read.vetted, note_id)), bulk=True
        )
    )
    tx.records.put(_COPIED, read.file.key, _CopyRecord(read.digest, written.note.id))
    return status


async def _copy_manifest(env: UsesFiles, home: Path, apply: bool) -> list[str]:
    """Copy the seed manifest, unless this home has its own, and say what became of it."""
    theirs = await load_manifest(env, home / manifest.FILE_NAME)
    if isinstance(theirs, Failure):
        return [] if isinstance(theirs.failure(), ManifestMissing) else [str(theirs.failure())]
    old, ours = theirs.unwrap(), await load_manifest(env)
    if ours != Failure(ManifestMissing(manifest_path(env))):
        same = isinstance(ours, Success) and ours.unwrap().text == old.text
        return [] if same else [f"This home keeps its own seed manifest; compare {old.path}."]
    if not apply:
        return ["The seed manifest will be copied too."]
    saved = await save_manifest(env, manifest_path(env), old.text)
    if isinstance(saved, Failure):
        return [f"The seed manifest was not copied. {saved.failure()}"]
    return ["The seed manifest was copied. Run `threadnote seed` to split its files by heading."]
