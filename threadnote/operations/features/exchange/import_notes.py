"""import: bring notes in from files."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import trio
from attrs import evolve, field, frozen

from threadnote.effects.console import Progress
from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.exchange.named_links import NamedLinks
from threadnote.operations.features.exchange.sources import (
    Defaults,
    Entry,
    Linked,
    Records,
    Rejected,
    Source,
    fills_a_batch,
    find_sources,
    read_source,
)
from threadnote.operations.fields import Cwd, as_optional_path, as_paths
from threadnote.operations.notes import compare_queue as queue
from threadnote.operations.notes.links import CONFLICTS
from threadnote.operations.notes.write import WriteProblem, WriteResult, write_drafts
from threadnote.operations.operation import operation
from threadnote.operations.project_names import Spellings, claim_project
from threadnote.operations.search.backlog import embed_pending
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.agent_memory import wiki_links
from threadnote.pure.formats.self_description import as_text
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name, Vetted
from threadnote.pure.memory.note import Kind
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import IMPORTED
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.redaction import redact
from threadnote.pure.shape import Spec

MAX_ERRORS = 100
# Comparing a note with its neighbours costs several times as much as importing it.
MAX_COMPARED = 100
# The notes of a larger import are anchored when they are first read or checked.
MAX_ANCHORED = 500


@frozen(kw_only=True)
class Import:
    paths: Annotated[
        Sequence[Path], Spec("JSON Lines or Markdown files, or folders of them.", minimum=1)
    ] = field(kw_only=False, converter=as_paths)
    project: Annotated[
        str | None,
        Spec("For notes that name none; by default the git repository's.", maximum=limits.MAX_NAME),
    ] = None
    kind: Annotated[Kind | None, Spec("For notes that name none; by default, durable.")] = None
    tags: Annotated[Sequence[Name], Spec("Added to every note.", maximum=limits.MAX_LIST)] = ()
    all_projects: Annotated[bool, Spec("Make notes that name no project global.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Imported:
    """`imported` notes were created or `updated`; `skipped` ones were already there as they are.

    `errors` has the first of the `failed` records. `redacted` names the kinds of secret removed.
    `conflicts` counts those of the imported notes, and is None where they were too many to compare.
    """

    imported: int
    updated: int
    skipped: int
    failed: int
    errors: tuple[Rejected, ...]
    redacted: tuple[str, ...]
    conflicts: int | None
    links: int = 0

    @property
    def ok(self) -> bool:
        return not self.failed


@operation(Import, "writes", local=True)
@fallible
async def import_notes(
    ok: Ok[Invalid | FileProblem | StoreProblem], env: Env, request: Import
) -> Imported:
    """Import notes from JSON Lines, Markdown or another memory tool.

    A bad record is reported with its file and line, and the rest are imported. Importing again is
    safe: a Markdown file, or a row with an external_id, updates its note. The path - is stdin.

    $ threadnote import docs/ --project shop --tag docs
    $ threadnote import backup.jsonl
    """
    if request.all_projects and request.project:
        return ok(invalid("project", "cannot be given for global notes"))
    found, began = ok(await find_sources(env.files, request.paths)), env.time.now()
    given = {"project": "" if request.all_projects else request.project, "kind": request.kind}
    defaults = Defaults({name: it for name, it in given.items() if it is not None}, request.tags)
    sizes = [source.size for source in found if isinstance(source, Source)]
    total = None if None in sizes else sum(filter(None, sizes))
    with env.console.progress("Importing", total, "bytes") as progress:
        async with trio.open_nursery() as nursery:
            batches = _Batches(env, request.cwd, progress, nursery)
            for source in found:
                if isinstance(source, Rejected):
                    await batches.take([source], 0)
                elif not batches.problem:
                    await read_source(env.files, source.path, defaults, batches.take)
            imported = await batches.finish()
    few_changed = 0 < len(batches.first_changed) <= MAX_ANCHORED
    if isinstance(imported, Success) and few_changed and env.repository:
        from threadnote.operations.doubt.tying import anchor_written

        await anchor_written(env, batches.first_changed, env.repository, began)
    if isinstance(embedded := await embed_pending(env), Failure) and isinstance(imported, Success):
        env.console.say(embedded.failure().message)
    return ok(imported)


class _Batches:
    """Collects records, writes them a transaction at a time, and keeps the score.

    A commit needs no interpreter, so the next batch is read meanwhile.
    """

    def __init__(
        self, env: Env, cwd: Path | None, progress: Progress, nursery: trio.Nursery
    ) -> None:
        self._nursery = nursery
        self._stored = trio.Event()
        self._stored.set()
        self.problem: StoreProblem | None = None
        self._env = env
        self._cwd = cwd
        self._repository = env.repository
        self._progress = progress
        self._records: Records = []
        self._bytes = 0
        self._counts: Counter[str] = Counter()
        self._errors: list[Rejected] = []
        self._redacted: set[str] = set()
        self._links = NamedLinks()
        self._linked: list[Linked] = []
        self.first_changed: list[str] = []

    async def take(self, records: Records, size: int) -> bool:
        self._records += records
        self._bytes += size
        self._progress.advance(size)
        if fills_a_batch(len(self._records), self._bytes):
            await self._flush()
        return self.problem is None

    async def finish(self) -> Outcome[Imported, StoreProblem]:
        await self._flush()
        await self._stored.wait()
        if self.problem:
            return Failure(self.problem)
        if isinstance(links := await self._link(), Failure):
            return links
        conflicts = await self._conflicts()
        return Success(
            Imported(
                imported=self._counts["created"] + self._counts["updated"],
                updated=self._counts["updated"],
                skipped=self._counts["skipped"],
                failed=self._counts["failed"],
                errors=tuple(self._errors),
                redacted=tuple(sorted(self._redacted)),
                conflicts=conflicts,
                links=links.unwrap(),
            )
        )

    async def _link(self) -> Outcome[int, StoreProblem]:
        for file, line, relation in self._linked:
            self._links.relations.append(relation)
            if not self._links.ends(relation):
                self._reject(Rejected(file, line, "relates an entity that was not imported"))
        if not self._links.relations:
            return Success(0)
        return await self._env.store.write(lambda tx: self._links.store(tx, self._env.time.now()))

    async def _conflicts(self) -> int | None:
        if len(ids := self.first_changed) > MAX_COMPARED:
            return None
        # The notes are in by now, so a failure here only leaves them queued for the next time.
        if not await queue.compare(self._env, self._env.time.now(), MAX_COMPARED):
            return None
        found = await self._env.store.read(lambda tx: len(tx.records.about(CONFLICTS, ids)))
        return found.value_or(None)

    async def _flush(self) -> None:
        records, self._records, self._bytes = self._records, [], 0
        await self._stored.wait()
        if not self.problem:
            self._stored, committing = trio.Event(), trio.Event()
            self._nursery.start_soon(self._store, records, committing)
            await committing.wait()

    async def _store(self, records: Records, committing: trio.Event) -> None:
        token = trio.lowlevel.current_trio_token()
        await self._write_and_count(records, lambda: token.run_sync_soon(committing.set))
        committing.set()
        self._stored.set()

    async def _write_and_count(self, records: Records, before_commit: Callable[[], None]) -> None:
        if any(isinstance(record, Entry) and record.vetted.draft.cites for record in records):
            from threadnote.operations.features.exchange.cited_rows import with_fingerprints

            records = await with_fingerprints(self._env, records, self._repository, self._cwd)
        entries = [record for record in records if isinstance(record, Entry)]
        results: list[Outcome[WriteResult, WriteProblem]] = []

        def work(tx: Transaction) -> Success[list[Outcome[WriteResult, WriteProblem]]]:
            written = _write(self._env, tx, entries, self._repository)
            tx.notes.index_changes({each.vetted.draft.text: each.terms for each in entries})
            before_commit()
            return Success(written)

        if entries:
            stored = await self._env.store.write(work)
            if isinstance(stored, Failure):
                self.problem = stored.failure()
                return
            results = stored.unwrap()
        pending = iter(results)
        for record in records:
            if isinstance(record, Entry):
                self._count(record, next(pending))
            elif isinstance(record, Linked):
                self._linked.append(record)
            else:
                self._reject(record)

    def _count(self, entry: Entry, result: Outcome[WriteResult, WriteProblem]) -> None:
        if isinstance(result, Failure):
            self._reject(Rejected(entry.file, entry.line, result.failure().message))
            return
        written = result.unwrap()
        changed = "created" if written.status == "created" else "updated"
        self._counts[changed if written.changed else "skipped"] += 1
        self._redacted.update(entry.vetted.redacted)
        if entry.names:
            note = written.note
            self._links.name(note.id, entry.names)
            self._links.relations += wiki_links(
                note.id, f"{note.text}\n{as_text({'extra': note.extra})}"
            )
        if written.changed and len(self.first_changed) <= MAX_ANCHORED:
            self.first_changed.append(written.note.id)

    def _reject(self, record: Rejected) -> None:
        self._counts["failed"] += 1
        if len(self._errors) < MAX_ERRORS:
            # A message may quote the bad value, which nothing has redacted yet.
            self._errors.append(evolve(record, message=redact(record.message)[0]))


def _write(
    env: Env, tx: Transaction, entries: list[Entry], repository: Repository | None
) -> list[Outcome[WriteResult, WriteProblem]]:
    here = claim_project(tx, None, repository) if any(map(_needs_project, entries)) else None
    spellings = Spellings(tx)
    drafts = (spellings.applied(_placed(tx, each, here)) for each in entries)
    return write_drafts(env, tx, drafts, IMPORTED)


def _needs_project(entry: Entry) -> bool:
    """An exported note that names no project is global, and a replaced one stays where it is."""
    draft = entry.vetted.draft
    return draft.project is None and draft.id is None and draft.replace is None


def _placed(tx: Transaction, entry: Entry, here: str | None) -> Vetted:
    """A file updates the note that it made, in whichever project that now is."""
    vetted = entry.vetted
    if entry.origin and (known := tx.notes.find(entry.origin)):
        return evolve(vetted, draft=evolve(vetted.draft, replace=known.id))
    if here and _needs_project(entry):
        return evolve(vetted, draft=evolve(vetted.draft, project=here))
    return vetted
