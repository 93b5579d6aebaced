"""Writing the records of an import, a transaction at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import trio
from attrs import evolve

from threadnote.effects.console import Progress
from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.exchange import lost_sources
from threadnote.operations.features.exchange.identities import (
    Identities,
    is_entity,
    joined_entities,
)
from threadnote.operations.features.exchange.named_links import NamedLinks
from threadnote.operations.features.exchange.sources import (
    Emptied,
    Entry,
    Linked,
    Records,
    Rejected,
    fills_a_batch,
)
from threadnote.operations.notes import compare_queue as queue
from threadnote.operations.notes.links import CONFLICTS
from threadnote.operations.notes.receipts import (
    Offer,
    Result,
    accept,
    clash_message,
    key_of,
    text_key_of,
)
from threadnote.operations.project_names import Spellings, claim_project
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.agent_memory import wiki_links
from threadnote.pure.formats.self_description import as_text
from threadnote.pure.memory.draft import Vetted
from threadnote.pure.memory.summary import IMPORTED
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.redaction import redact

MAX_ERRORS = 100
_MOST_PROJECTS = 20
# Comparing a note with its neighbours costs several times as much as importing it.
MAX_COMPARED = 100
# The notes of a larger import are anchored when they are first read or checked.
MAX_ANCHORED = 500


class Batches:
    """Collects records, writes them a transaction at a time, and counts the results.

    A commit releases the GIL, so the next batch is read meanwhile.
    """

    def __init__(
        self,
        env: Env,
        cwd: Path | None,
        progress: Progress,
        nursery: trio.Nursery,
        *,
        overwrite: bool,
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
        self.counts: Counter[str] = Counter()
        self.errors: list[Rejected] = []
        self.redacted: set[str] = set()
        self._links = NamedLinks()
        self._linked: list[Linked] = []
        self.first_changed: list[str] = []
        self.conflicts: int | None = None
        self.clashes: list[Rejected] = []
        self.projects: set[str] = set()
        self._overwrite = overwrite
        self._identities = Identities()
        # Entities wait for the end, since a later row may have more of their observations.
        self._entities: dict[tuple[str | None, str | None], Entry] = {}
        self._emptied: set[str] = set()
        # The ids of the notes of documents and entities in this import. Those not seen may be
        # expired.
        self._seen: set[str] = set()
        self._failed_files: set[str] = set()

    async def take(self, records: Records, size: int) -> bool:
        for record in records:
            if isinstance(record, Entry) and is_entity(record):
                key = (record.vetted.draft.project, record.vetted.draft.external_id)
                first = self._entities.get(key)
                self._entities[key] = joined_entities(first, record) if first else record
            else:
                self._records.append(record)
        self._bytes += size
        self._progress.advance(size)
        if fills_a_batch(len(self._records), self._bytes):
            await self._flush()
        return self.problem is None

    async def finish(self, paths: Sequence[Path]) -> Outcome[None, StoreProblem]:
        """Write the rest, make the links, and expire what is gone from `paths`."""
        files = {each.file for each in self._entities.values()}
        places = {file: await self._place_of(file) for file in files}
        for entity in self._entities.values():
            self._records.append(entity._replace(place=places[entity.file]))
            if fills_a_batch(len(self._records), 0):
                await self._flush()
        await self._flush()
        await self._stored.wait()
        if self.problem:
            return Failure(self.problem)
        known = self._identities.places
        # An entity on a line that could not be read has not been deleted.
        whole = {it for it, file in known.items() if file not in self._failed_files}
        for name, step in (("links", self._link), ("expired", lambda: self._expire(paths, whole))):
            if isinstance(done := await step(), Failure):
                return done
            self.counts[name] = done.unwrap()
        self.conflicts = await self._conflicts()
        return Success(None)

    async def _place_of(self, file: str) -> str:
        """Return a key for a regular file, or "" for a pipe, whose source may differ each time."""
        stat = await self._env.files.stat(Path(file))
        if file.startswith("/dev/") or stat.map(lambda it: it.kind) != Success(FileKind.FILE):
            return ""
        real = (await self._env.files.resolve(Path(file))).value_or(file)
        return key_of(str(real))

    @fallible
    async def _expire(self, ok: Ok[StoreProblem], paths: Sequence[Path], places: set[str]) -> int:
        env, seen = self._env, self._seen
        count = ok(await lost_sources.expire_deleted(env, paths, seen, self._emptied))
        if places:
            expiring = env.store.write(
                lambda tx: lost_sources.expire_entities(env, tx, places, seen)
            )
            count += ok(await expiring)
        return count

    async def _link(self) -> Outcome[int, StoreProblem]:
        for file, line, relation in self._linked:
            self._links.relations.append(relation)
            if not self._links.ends(relation):
                self._reject(Rejected(file, line, "relates an entity that was not imported"))
        if not self._links.relations:
            return Success(0)
        now = self._env.time.now()
        return await self._env.store.write(
            lambda tx: self._links.store(tx, now, overwrite=self._overwrite)
        )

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
        drafts = (record.vetted.draft for record in records if isinstance(record, Entry))
        if any(draft.cites or draft.quotes for draft in drafts):
            from threadnote.operations.features.exchange.cited_rows import with_fingerprints

            records = await with_fingerprints(self._env, records, self._repository, self._cwd)
        entries = [record for record in records if isinstance(record, Entry)]
        results: list[Result] = []
        missing = await self._missing_twins(entries)

        def work(tx: Transaction) -> Success[list[Result]]:
            offers = self._offers(tx, entries)
            lost_sources.follow_moves(self._env, tx, offers, missing)
            written = accept(self._env, tx, offers, IMPORTED, overwrite=self._overwrite)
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
            elif isinstance(record, Emptied):
                self._emptied.add(record.origin)
            else:
                self._reject(record)

    async def _missing_twins(self, entries: list[Entry]) -> set[str]:
        """The files that had the same text as one of these documents, and are gone."""
        if not (keys := [text_key_of(each.vetted.draft) for each in entries if each.origin]):
            return set()
        origins = {each.origin for each in entries}
        twins = await self._env.store.read(lambda tx: lost_sources.files_with_text(tx, keys))
        others = {uri for uri, _ in twins.value_or({}).values()} - origins
        return await lost_sources.missing_files(self._env, others)

    def _offers(self, tx: Transaction, entries: list[Entry]) -> list[Offer]:
        here = (
            claim_project(tx, None, self._repository) if any(map(_needs_project, entries)) else None
        )
        spellings = Spellings(tx)
        return [
            self._identities.offer(each, spellings.applied(_placed(tx, each, here)))
            for each in entries
        ]

    def _count(self, entry: Entry, result: Result) -> None:
        if isinstance(result, Failure):
            self._reject(Rejected(entry.file, entry.line, result.failure().message))
            return
        written, standing = result.unwrap()
        self.counts[standing] += 1
        if written is None:
            self._links.name("", entry.names)
            return
        if standing == "clashed" and len(self.clashes) < MAX_ERRORS:
            self.clashes.append(Rejected(entry.file, entry.line, clash_message(written.note)))
        if entry.origin or entry.place:
            self._seen.add(written.note.id)
        if entry.origin and entry.vetted.draft.project and len(self.projects) < _MOST_PROJECTS:
            self.projects.add(written.note.project or entry.vetted.draft.project)
        changed = "created" if written.status == "created" else "updated"
        self.counts[changed if written.changed else "skipped"] += 1
        self.redacted.update(entry.vetted.redacted)
        if entry.names:
            note = written.note
            self._links.name(note.id, entry.names, entry.file if entry.origin else "")
            self._links.relations += wiki_links(
                note.id, f"{note.text}\n{as_text({'extra': note.extra})}"
            )
        if written.changed and len(self.first_changed) <= MAX_ANCHORED:
            self.first_changed.append(written.note.id)

    def _reject(self, record: Rejected) -> None:
        self.counts["failed"] += 1
        self._failed_files.add(record.file)
        if len(self.errors) < MAX_ERRORS:
            # A message may quote the bad value, which nothing has redacted yet.
            self.errors.append(evolve(record, message=redact(record.message)[0]))


def _needs_project(entry: Entry) -> bool:
    """Whether a record needs the default project.

    An exported note that names no project is global, and a replaced note keeps its project.
    """
    draft = entry.vetted.draft
    return draft.project is None and draft.id is None and draft.replace is None


def _placed(tx: Transaction, entry: Entry, here: str | None) -> Vetted:
    """Point a draft at the note that its file made before, in any project, or else at `here`."""
    vetted = entry.vetted
    if entry.origin and (known := tx.notes.find(entry.origin)):
        return evolve(vetted, draft=evolve(vetted.draft, replace=known.id))
    if here and _needs_project(entry):
        return evolve(vetted, draft=evolve(vetted.draft, project=here))
    return vetted
