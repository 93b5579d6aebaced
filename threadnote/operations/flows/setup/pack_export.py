"""export-pack: notes, and the records that go with them, as one archive."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, TypeAlias, TypeVar

import trio
from attrs import evolve, field, frozen

from threadnote.effects.archive import ArchiveWriter
from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem, Writer
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import RawRecord
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import as_path
from threadnote.operations.flows.setup.backup import destination
from threadnote.operations.flows.setup.pack_collections import record_types
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.uri import folder_prefix
from threadnote.pure.outcome import Invalid, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.setup import pack
from threadnote.pure.setup.pack_screen import (
    LEFT_OUT,
    replaced_passages,
    without_replaced,
    without_secrets,
)
from threadnote.pure.shape import Spec

K = TypeVar("K")
PackingProblem: TypeAlias = Invalid | FileProblem | StoreProblem

PAGE_BYTES = 1024 * 1024


@frozen(kw_only=True)
class ExportPack:
    path: Annotated[Path, Spec("The file to write, or a folder to put a dated one in.")] = field(
        kw_only=False, converter=as_path
    )
    uri: Annotated[
        str | None, Spec("Only notes under this folder URI.", maximum=limits.MAX_REF)
    ] = None
    project: Annotated[
        str | None, Spec("Only this project; by default, all.", maximum=limits.MAX_NAME)
    ] = None
    with_history: Annotated[bool, Spec("Also pack the text that has been replaced.")] = False


@frozen(kw_only=True)
class Packed:
    """The pack that was written. `versions_left_out` counts old versions packed without text."""

    path: Path
    notes: int
    records: int
    versions_left_out: int = 0
    redacted: tuple[str, ...] = ()


@operation(ExportPack, "reads", local=True)
@fallible
async def export_pack(ok: Ok[PackingProblem], env: Env, request: ExportPack) -> Packed:
    """Write notes to one archive, without secrets or replaced text.

    Feedback, links, guides and the like go with them. It is checksummed, and appears only whole.

    $ threadnote export-pack shop.tnpack --project shop
    """
    target = ok(await destination(env, request.path, pack.SUFFIX, replace=True))
    project = ok(await env.store.read(lambda tx: project_of(tx, request.project, None)))
    request = evolve(request, project=project)
    async with env.files.open_writer(target) as opened:
        writer = ok(opened)
        with closing(ArchiveWriter(env.time.now())) as archive:
            return ok(await _Packer(env, request, archive, writer).run(target))


class _Packer:
    """Writes a pack a page at a time, so that no transaction grows with the store."""

    def __init__(self, env: Env, request: ExportPack, archive: ArchiveWriter, file: Writer) -> None:
        self._env = env
        self._archive = archive
        self._file = file
        self._project = request.project
        self._prefix = folder_prefix(request.uri) if request.uri else None
        self._whole = not (self._project or self._prefix)
        self._ids: dict[str, None] = {}
        self._places: dict[tuple[str, str], None] = {}
        self._with_history = request.with_history
        self._types = record_types()
        self._redacted: set[str] = set()
        # By note id, since a transaction may be run again.
        self._left_out: dict[str, int] = {}
        self._replaced: dict[str, list[str]] = {}

    @fallible
    async def run(self, ok: Ok[PackingProblem], path: Path) -> Packed:
        ok(await self._copy(pack.NOTES, self._notes, self._ids))
        ok(await self._copy(pack.RECORDS, self._records, self._places))
        if not (self._whole or self._ids or self._places):
            return ok(invalid("uri" if self._prefix else "project", "matches no note; see list"))
        header = pack.Header(
            format=pack.FORMAT,
            version=pack.VERSION,
            created_at=self._env.time.now(),
            uri=self._prefix,
            sha256=self._archive.checksums,
        )
        last = self._archive.append(pack.HEADER, pack.line_of(header)) + self._archive.close()
        ok(await self._file.write(last))
        ok(await self._file.publish())
        return Packed(
            path=path,
            notes=len(self._ids),
            records=len(self._places),
            versions_left_out=sum(self._left_out.values()),
            redacted=tuple(sorted(self._redacted)),
        )

    @fallible
    async def _copy(
        self,
        ok: Ok[PackingProblem],
        member: str,
        entries: Callable[[Transaction], Iterator[tuple[K, bytes]]],
        copied: dict[K, None],
    ) -> None:
        """Write one member of the archive. `entries` must resume after the last key in `copied`."""
        while True:
            page = ok(await self._env.store.read(lambda tx: _page(entries(tx))))
            lines = b"".join(page.values())
            data = await trio.to_thread.run_sync(self._archive.append, member, lines)
            ok(await self._file.write(data))
            if not page:
                return
            copied.update(dict.fromkeys(page))

    def _notes(self, tx: Transaction) -> Iterator[tuple[str, bytes]]:
        projects = [self._project] if self._project else None
        # The last note copied may have been forgotten since.
        after = next((each for each in reversed(self._ids) if tx.notes.get(each)), None)
        for note in tx.notes.each(Selection(projects=projects, uri_prefix=self._prefix), after):
            entries = tx.notes.journal(note.id)
            versions = [
                pack.Version(action=entry.action, by=entry.by, note=past)
                for entry, past in zip(entries, replay(entries), strict=True)
            ]
            if len(versions) > 1 and not self._with_history:
                self._replaced[note.id] = replaced_passages(versions)
                versions = without_replaced(versions)
                self._left_out[note.id] = sum(it.note.text == LEFT_OUT for it in versions)
            # A note may have been stored before its kind of secret was known.
            versions, secrets = scrub(versions)
            self._redacted.update(secrets)
            yield note.id, b"".join(map(pack.line_of, versions))

    def _quotes_replaced_text(self, raw: RawRecord) -> bool:
        return any(it in raw.body for note in raw.about for it in self._replaced.get(note, ()))

    def _records(self, tx: Transaction) -> Iterator[tuple[tuple[str, str], bytes]]:
        for raw in tx.records.each_raw(next(reversed(self._places), ("", ""))):
            scoped = self._project and raw.scope == self._project and not self._prefix
            # A record may quote its notes, so it is packed only if all of them are.
            wanted = (self._whole or scoped or raw.about) and self._ids.keys() >= set(raw.about)
            if wanted and pack.travels(raw.collection) and not self._quotes_replaced_text(raw):
                record = pack.Record(
                    collection=raw.collection,
                    key=raw.key,
                    scope=raw.scope,
                    at=raw.at,
                    about=raw.about,
                    body=json.loads(raw.body),
                )
                record, secrets = without_secrets(record, self._types)
                self._redacted.update(secrets)
                yield (raw.collection, raw.key), pack.line_of(record)


def _page(entries: Iterable[tuple[K, bytes]]) -> dict[K, bytes]:
    page, size = {}, 0
    for key, lines in entries:
        page[key] = lines
        if (size := size + len(lines)) >= PAGE_BYTES:
            break
    return page
