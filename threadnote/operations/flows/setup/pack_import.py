"""import-pack: verify a pack, then take all of it in one transaction."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import trio
from attrs import field, frozen

from threadnote.effects.archive import ArchiveBroken, ArchiveReader, open_archive
from threadnote.effects.env import Env
from threadnote.effects.files import FileKind, FileProblem
from threadnote.effects.needs import WritesNotes
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import as_path
from threadnote.operations.flows.setup.pack_collections import record_types
from threadnote.operations.flows.setup.pack_merge import MergeStatus, merge_note, merge_records
from threadnote.operations.notes import compare_queue, links
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import canonical, file_path_of, is_safe
from threadnote.pure.outcome import Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.redaction import redact
from threadnote.pure.setup import pack
from threadnote.pure.shape import Spec

MAX_LISTED = 100
_UNINDEXED_CHARS = 2 * 1024 * 1024


@frozen
class PackRefused(Problem):
    """A pack is damaged, or holds what no pack may. Nothing was changed."""

    code = "pack_refused"

    path: Path
    reason: str

    @property
    def message(self) -> str:
        return f"Cannot import {self.path}: {self.reason}. Nothing was changed; export it again."


@frozen(kw_only=True)
class ImportPack:
    path: Annotated[Path, Spec("The pack.")] = field(kw_only=False, converter=as_path)
    target_uri: Annotated[
        str | None, Spec("Put its notes under this folder URI.", maximum=limits.MAX_NAME)
    ] = None
    dry_run: Annotated[bool, Spec("Say what would change, and change nothing.")] = False


@frozen(kw_only=True)
class Unpacked:
    """What an import did with a pack's notes and records.

    A note was `added`, `updated` with later versions, or already `known`. It was added as
    `archived` if a note here has its topic or external id. It is `differing` if both homes changed
    it, and then stays as it is here. `conflicts` has the first URIs of those last two kinds.
    `records_skipped` counts the other records that differ from the ones here, which stay.
    """

    added: int
    updated: int
    known: int
    archived: int
    differing: int
    conflicts: tuple[str, ...]
    records: int
    records_skipped: int
    redacted: tuple[str, ...]
    dry_run: bool


@operation(ImportPack, "writes", local=True)
@fallible
async def import_pack(
    ok: Ok[Invalid | PackRefused | FileProblem | StoreProblem], env: Env, request: ImportPack
) -> Unpacked:
    """Import a pack, with each note's history.

    A damaged pack changes nothing. Notes that are here are never overwritten, and importing a
    pack again is safe. New notes are checked for conflicts, as any others are.

    $ threadnote import-pack shop.tnpack
    """
    if request.target_uri and not is_safe(_folder(request.target_uri) + "note"):
        return ok(invalid("target_uri", "must be a threadnote:// folder, without . or .. parts"))
    stat = await env.files.stat(request.path)
    if isinstance(stat, Success) and stat.unwrap().kind is not FileKind.FILE:
        return ok(invalid("path", "must be a regular file"))
    async with open_archive(request.path) as opened:
        archive = ok(opened)
        try:
            header = await trio.to_thread.run_sync(_verified, archive)
            done = await env.store.write(lambda tx: _merge(env, tx, request, archive, header))
        except (pack.BadPack, ArchiveBroken) as fault:
            ok.fail(PackRefused(request.path, redact(str(fault))[0]))
    if isinstance(done, Success):
        return ok(done)
    problem = done.failure()
    return problem if isinstance(problem, Unpacked) else ok.fail(problem)


def _verified(archive: ArchiveReader) -> pack.Header:
    names = archive.names()
    # The header comes first: a later format may have other members, and should be named as such.
    if pack.HEADER not in names:
        raise pack.BadPack("it is not a threadnote pack")
    header = pack.read_header(archive.read(pack.HEADER, pack.MAX_HEADER_BYTES))
    pack.check_names(names)
    for name in (pack.NOTES, pack.RECORDS):
        if archive.checksum(name) != header.sha256.get(name):
            raise pack.BadPack(f"{name} does not match its checksum")
    return header


def _merge(
    env: WritesNotes,
    tx: Transaction,
    request: ImportPack,
    archive: ArchiveReader,
    header: pack.Header,
) -> Outcome[Unpacked, Unpacked]:
    """Merge the pack. A dry run gives its result as a failure, to roll the transaction back."""
    notes: Counter[MergeStatus] = Counter()
    conflicts: list[str] = []
    redacted: set[str] = set()
    statuses: dict[str, MergeStatus] = {}
    unindexed = 0
    for history in pack.read_histories(archive.lines(pack.NOTES, pack.MAX_LINE_BYTES), redacted):
        status, note = merge_note(env, tx, history, _moved(history[-1].note, request, header))
        notes[status] += 1
        statuses.setdefault(note.id, status)
        if status in ("archived", "differing") and len(conflicts) < MAX_LISTED:
            conflicts.append(note.uri)
        if (unindexed := unindexed + sum(len(it.note.text) for it in history)) > _UNINDEXED_CHARS:
            tx.notes.index_changes()
            unindexed = 0
    types = record_types()
    records = merge_records(
        tx,
        lambda: pack.read_records(
            archive.lines(pack.RECORDS, pack.MAX_LINE_BYTES), types, redacted
        ),
    )
    # A conflict may have been answered in one home, and still be open in the other.
    links.drop_answered_conflicts(tx, list(statuses))
    # This follows the records, because they say which conflicts are already known or answered.
    added = [note_id for note_id, status in statuses.items() if status == "added"]
    compare_queue.compare_or_add(tx, added, env.time.now())
    result = Unpacked(
        added=notes["added"],
        updated=notes["updated"],
        known=notes["known"],
        archived=notes["archived"],
        differing=notes["differing"],
        conflicts=tuple(conflicts),
        records=records["added"],
        records_skipped=records["differing"],
        redacted=tuple(sorted(redacted)),
        dry_run=request.dry_run,
    )
    return Failure(result) if request.dry_run else Success(result)


def _moved(note: Note, request: ImportPack, header: pack.Header) -> str | None:
    """The URI that a note gets under `target_uri`, or None if no target was given."""
    if not request.target_uri:
        return None
    below = note.uri.removeprefix(header.uri) if header.uri and header.uri.endswith("/") else ""
    return _folder(request.target_uri) + (
        below if 0 < len(below) < len(note.uri) else file_path_of(note)
    )


def _folder(uri: str) -> str:
    return canonical(uri).rstrip("/") + "/"
