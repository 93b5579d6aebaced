"""Keeping the notes under a URI in step with the files of a folder.

A file is read only if its stamp has changed, and its sections are merged with users' edits to their
notes. The note of a deleted section expires: recall omits it, and its history is kept.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote

import trio
from attrs import define, evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem, FileStat
from threadnote.effects.needs import HasFiles, WritesNotes
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.seeded import FOLDERS
from threadnote.operations.features.seeding.files import chosen_files, read_text
from threadnote.operations.notes.receipts import (
    Accepted,
    Offer,
    accept,
    clash_message,
    key_of,
    text_key_of,
    withdraw,
)
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, Vetted, vet
from threadnote.pure.memory.note import Authority, Note
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success
from threadnote.pure.paths import as_unicode
from threadnote.pure.redaction import redact
from threadnote.pure.seeding.addresses import file_of, file_uri
from threadnote.pure.seeding.sections import sections_of, standing_of
from threadnote.pure.seeding.selection import is_secret

MAX_SKIPPED = 100
_BATCH_BYTES = 1024 * 1024

_STAMPS = Collection("local.seeding.stamps", str)

_ROLLED_BACK = Invalid(())

MirrorProblem: TypeAlias = WriteProblem | StoreProblem | Invalid
_Unusable: TypeAlias = FileProblem | Invalid | str


@frozen(kw_only=True)
class Mirror:
    """The destination of a folder's notes. It owns the notes under `uri` that have its `source`."""

    uri: str
    project: str | None
    source: str
    authority: Authority = "canonical_repo"
    description: str = ""

    def draft(self, uri: str, title: str, text: str, references: Sequence[str] = ()) -> Draft:
        return Draft(
            fixed_uri=uri,
            title=title,
            text=text,
            references=tuple(references[: limits.MAX_LIST]),
            project=self.project or "",
            status="active",
            source=self.source,
            authority=self.authority,
            trust="approved",
        )

    def documents(self, folder: Path, paths: Sequence[Path]) -> list["Document"]:
        names = (path.relative_to(folder) for path in paths)
        return [Document(folder / name, file_uri(self.uri, name), name) for name in names]


class Mode(NamedTuple):
    """Options for a seeding run.

    `force` reads unchanged files too. `overwrite` also undoes corrections and forgetting.
    """

    force: bool = False
    overwrite: bool = False
    dry_run: bool = False


class Document(NamedTuple):
    """A file, its URI, and the path by which people know it."""

    path: Path
    uri: str
    name: PurePath


@frozen
class Skipped:
    file: str
    reason: str


@frozen(kw_only=True)
class Mirrored:
    """The result of mirroring a folder or a commit history.

    `files` counts the files found, and `read` those that had changed. For a history, `commits`
    counts the new commits instead. The other counts are of notes.

    `kept` counts notes with users' edits, and `forgotten` counts sections that were left out.
    `skipped` lists the first of the files and changes that were left out. If `error` is set,
    nothing was changed.
    """

    project: str | None
    uri: str
    files: int = 0
    read: int = 0
    commits: int | None = None
    added: int = 0
    updated: int = 0
    dropped: int = 0
    kept: int = 0
    forgotten: int = 0
    skipped: tuple[Skipped, ...] = ()
    error: str | None = None


async def mirror_folder(
    env: Env, mirror: Mirror, folder: Path, globs: Sequence[str], mode: Mode
) -> Outcome[Mirrored, MirrorProblem]:
    folder = (await env.files.resolve(folder)).value_or(folder)
    paths = await chosen_files(env, folder, globs)
    if isinstance(paths, Failure):
        # An unreachable folder, as on an unmounted disk, must not count as one whose files were
        # deleted.
        return Success(Mirrored(project=mirror.project, uri=mirror.uri, error=paths.failure()))
    documents = mirror.documents(folder, paths.unwrap())
    return await mirror_documents(env, mirror, documents, folder, mode)


@fallible
async def mirror_documents(
    ok: Ok[MirrorProblem],
    env: Env,
    mirror: Mirror,
    documents: Sequence[Document],
    within: Path | None,
    mode: Mode,
) -> Mirrored:
    """Update the mirror's notes to match `documents`. Symlinks out of `within` are not followed."""
    known, stamps = ok(await env.store.read(lambda tx: _stored(tx, mirror)))
    batches = _Batches(env, mirror, known, mode, within)
    stats = await env.files.stat_many(each.path for each in documents)
    with env.console.progress(f"Reading {mirror.uri}", len(documents), "files") as progress:
        for document, stat in zip(documents, stats, strict=True):
            stamp = _stamp(mirror, stat.unwrap()) if isinstance(stat, Success) else None
            if mode.force or mode.overwrite or stamp is None or stamp != stamps.get(document.uri):
                batches.take(document, stamp, await _drafts(env, mirror, document, within))
            if batches.size >= _BATCH_BYTES:
                ok(await batches.flush())
            progress.advance()
    for uri in (known.keys() | stamps.keys()) - {each.uri for each in documents}:
        batches.compare(uri, None, [])
    ok(await batches.flush())
    return Mirrored(
        project=mirror.project,
        uri=mirror.uri,
        files=len(documents),
        skipped=tuple(batches.skipped),
        **batches.counts,
    )


def offer_of(vetted: Vetted) -> Offer:
    return Offer(key_of(vetted.draft.fixed_uri), vetted, text_key_of(vetted.draft))


def expire(env: WritesNotes, tx: Transaction, note: Note | None) -> None:
    if note is not None and note.status != "expired":
        revise(env, tx, note, evolve(note, status="expired"), "dropped")


class _StoredSection(NamedTuple):
    id: str
    content: int
    ours: bool


def _content(note: Note | Draft) -> int:
    return hash((note.title, note.text, note.references or (), note.project or None))


def _stored(
    tx: Transaction, mirror: Mirror
) -> tuple[dict[str, dict[str, _StoredSection]], dict[str, str]]:
    """Load the mirror's stored sections, by file and URI, and the stamps of their files."""

    def is_under(uri: str) -> bool:
        return uri.removeprefix(mirror.uri)[:1] in ("", "/", "#")

    known: dict[str, dict[str, _StoredSection]] = defaultdict(dict)
    for note in tx.notes.each(Selection(uri_prefix=mirror.uri)):
        if note.status != "expired" and is_under(note.uri):
            ours = note.source == mirror.source
            known[file_of(note.uri)][note.uri] = _StoredSection(note.id, _content(note), ours)
    lead = _stamp_key(mirror, "")
    stamps = tx.records.scan(_STAMPS, lead + mirror.uri)
    uris = {key.removeprefix(lead): stamp for key, stamp in stamps.items()}
    return dict(known), {uri: stamp for uri, stamp in uris.items() if is_under(uri)}


def _stamp_key(mirror: Mirror, uri: str) -> str:
    return f"{mirror.source} {uri}"


def _stamp(mirror: Mirror, stat: FileStat) -> str:
    return f"{stat.size} {stat.mtime_ns} {stat.ctime_ns} {stat.inode} {short_hash(repr(mirror))}"


@fallible
async def _drafts(
    ok: Ok[_Unusable], env: HasFiles, mirror: Mirror, document: Document, within: Path | None
) -> list[Vetted]:
    real = ok(await env.files.resolve(document.path))
    if within is not None and not real.is_relative_to(within):
        ok.fail("is a link that leads out of the folder")
    if is_secret(real.relative_to(within) if within else PurePath(real.name)):
        ok.fail("is a file of credentials, or a link to one")
    text = ok(await read_text(env, real))
    return ok(await trio.to_thread.run_sync(_split, mirror, document, text))


@fallible
def _split(ok: Ok[_Unusable], mirror: Mirror, document: Document, text: str) -> list[Vetted]:
    if secrets := redact(document.uri)[1]:
        ok.fail(f"has a secret in its name ({', '.join(secrets)})")
    # Redact before splitting into sections, since a secret may span several lines.
    sections = sections_of(redact(text)[0], document.name, mirror.description)
    said = standing_of(text, document.name)
    uris = [f"{document.uri}#{each.anchor}".removesuffix("#") for each in sections]
    drafts = []
    for section, uri in zip(sections, uris, strict=True):
        # The first section references the others, so that a reader of the file's own URI finds
        # them.
        rest = () if section.anchor else uris[1:]
        drafts.append(ok(vet(evolve(mirror.draft(uri, section.title, section.text, rest), **said))))
    return drafts


@define
class _Batches:
    """Collects changes, writes them a transaction at a time, and counts them."""

    env: Env
    mirror: Mirror
    known: Mapping[str, Mapping[str, _StoredSection]]
    mode: Mode
    folder: Path | None
    size: int = 0
    counts: dict[str, Any] = field(factory=lambda: defaultdict(int))
    skipped: list[Skipped] = field(factory=list)
    _drafts: list[Vetted] = field(factory=list)
    _gone: list[str] = field(factory=list)
    _stamps: dict[str, str | None] = field(factory=dict)

    def take(
        self, document: Document, stamp: str | None, drafts: Outcome[list[Vetted], _Unusable]
    ) -> None:
        if isinstance(drafts, Success):
            self.counts["read"] += 1
            self.compare(document.uri, stamp, drafts.unwrap())
            return
        self.compare(document.uri, None, [])
        if len(self.skipped) < MAX_SKIPPED:
            self.skipped.append(
                Skipped(redact(as_unicode(document.name))[0], str(drafts.failure()))
            )

    def compare(self, uri: str, stamp: str | None, drafts: Sequence[Vetted]) -> None:
        left = dict(self.known.get(uri, {}))
        for vetted in drafts:
            old = left.pop(vetted.draft.fixed_uri or "", None)
            # If another mirror already has this section with the same content, leave it to that
            # mirror.
            if old is None or old.ours or old.content != _content(vetted.draft):
                self._drafts.append(vetted)
                self.size += len(vetted.draft.text)
        gone = [old.id for old in left.values() if old.ours or drafts]
        self._gone += gone
        self._stamps[uri] = stamp

    async def flush(self) -> Outcome[None, MirrorProblem]:
        written = await self.env.store.write(self._attempt) if self._stamps else Success(None)
        self._drafts, self._gone, self._stamps, self.size = [], [], {}, 0
        return Success(None) if written == Failure(_ROLLED_BACK) else written

    def _attempt(self, tx: Transaction) -> Outcome[None, WriteProblem | Invalid]:
        """Write the batch. A dry run also writes, to get the same counts, and then rolls back."""
        written = self._write(tx)
        is_trial = self.mode.dry_run and isinstance(written, Success)
        return Failure(_ROLLED_BACK) if is_trial else written

    def _count(self, accepted: Accepted) -> None:
        written, standing = accepted
        if standing != "taken":
            self.counts["forgotten" if standing == "forgotten" else "kept"] += 1
        if written and written.changed:
            is_new = written.before is None or written.before.status == "expired"
            self.counts["added" if is_new else "updated"] += 1
        if written and standing == "clashed" and len(self.skipped) < MAX_SKIPPED:
            self.skipped.append(Skipped(written.note.uri, clash_message(written.note)))

    @fallible
    def _write(self, ok: Ok[WriteProblem], tx: Transaction) -> None:
        offers = [offer_of(each) for each in self._drafts]
        results = accept(self.env, tx, offers, overwrite=self.mode.overwrite)
        notes: dict[str, list[str]] = {}
        for offer, result in zip(offers, results, strict=True):
            self._count(accepted := ok(result))
            ids = notes.setdefault(file_of(offer.vetted.draft.fixed_uri or ""), [])
            ids += [accepted.written.note.id] if accepted.written else []
        if self.folder and self.mirror.source == "seed":
            tx.records.put(
                FOLDERS, self.mirror.uri, quote(str(self.folder), errors="surrogateescape")
            )
        for note in tx.notes.get_many(self._gone).values():
            self.counts["dropped"] += withdraw(self.env, tx, key_of(note.uri), note)
        for uri, stamp in self._stamps.items():
            # A stamp's key contains the file's name, so it is deleted when the file's notes are
            # forgotten.
            if stamp is None or notes.get(uri) == []:
                tx.records.delete(_STAMPS, _stamp_key(self.mirror, uri))
            else:
                tx.records.put(
                    _STAMPS, _stamp_key(self.mirror, uri), stamp, about=notes.get(uri, [])[:1]
                )
