"""One turn at a team's repository, under its lock: pull, and deliver.

The remote's acceptance of a push is the one moment at which a change happens. Before pushing, we
record what the commit holds; the store changes only once the commit is seen on the remote, whether
at once or, after a crash or a lost answer, by the next pull. So at every step a note is either
personal or shared, and our own commit is never mistaken for a teammate's.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, field, frozen

from threadnote.effects.concurrency import retry
from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.effects.team_repository import (
    Author,
    Commit,
    PushRefused,
    TeamRepository,
    TreeFile,
)
from threadnote.operations.sharing.incoming import Effect, Importer
from threadnote.operations.sharing.state import (
    SENT,
    TEAMS,
    TRACKED,
    Arrival,
    Sent,
    Team,
    team_named,
)
from threadnote.pure.chaining import flattened, mapped
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.redaction import redact
from threadnote.pure.schedule import exponential
from threadnote.pure.sharing.layout import NOTES, chosen_branch, is_note_path, is_safe_path
from threadnote.pure.sharing.leaks import Screen
from threadnote.pure.sharing.note_file import Incoming, read_note_file
from threadnote.pure.sharing.problems import BranchMissing, TeamNotFound

T = TypeVar("T")

# Long enough to wait out another process's fetch over a slow network.
_LOCK_SECONDS = 150.0
_BATCH_FILES = 500
_BATCH_BYTES = 16 << 20
_WHEN_OVERTAKEN = exponential(0.05, attempts=8, longest=2.0, jitter=0.9)


@frozen
class Taken:
    """What a pull did with one file."""

    effect: Effect
    path: str
    fault: str | None
    redacted: tuple[str, ...]


@frozen
class Outgoing:
    """What a file of a commit means for a note. With nothing `said`, the note is withdrawn."""

    note: Note
    said: Incoming | None


@frozen(kw_only=True)
class Delivery:
    """A commit to make. None deletes a file. `notes` are by path too."""

    message: str = ""
    files: Mapping[str, bytes | None] = field(factory=dict)
    notes: Mapping[str, Outgoing] = field(factory=dict)


def repository_of(env: Env, team_id: str) -> TeamRepository:
    return TeamRepository(env.command, _folder(env) / f"{team_id}.git", env.settings.variables)


def lock_of(env: Env, name: str) -> Path:
    return _folder(env) / f"{name}.lock"


def _folder(env: Env) -> Path:
    return env.settings.home / "share"


def screen_of(env: Env, *, redacting: bool) -> Screen:
    return Screen(home=str(env.settings.user_home), redact=redacting)


@fallible
async def in_session(
    ok: Ok[Problem],
    env: Env,
    name: str | None,
    work: Callable[["Session"], Awaitable[Outcome[T, Problem]]],
    *,
    wait: float = _LOCK_SECONDS,
) -> T:
    """Run `work` as the only one at the named team, or the default one."""
    named = await env.store.read(lambda tx: team_named(tx, name))
    found = ok(flattened(named))
    team_id = found.id

    @fallible
    async def locked(ok: Ok[Problem]) -> T:
        team = ok(await env.store.read(lambda tx: tx.records.get(TEAMS, team_id)))
        return ok(await work(Session(env, team))) if team else ok.fail(TeamNotFound(name, ()))

    return ok(await env.file_lock.holding(lock_of(env, team_id), locked, timeout=wait))


class Session:
    """`team` is always as the store has it. `taken` is what pulls have done, file by file."""

    def __init__(self, env: Env, team: Team) -> None:
        self.env = env
        self.team = team
        self.git = repository_of(env, team.id)
        self.taken: list[Taken] = []

    async def write(self, work: Callable[[Importer], T], **changes: Any) -> Outcome[T, Problem]:
        """Run `work` in one transaction with `changes` to the team's record."""

        def both(tx: Transaction) -> Outcome[tuple[Team, T], Problem]:
            # Read again, since which team is the default may change without this team's lock.
            team = evolve(tx.records.get(TEAMS, self.team.id) or self.team, **changes)
            tx.records.put(TEAMS, team.id, team)
            return Success((team, work(Importer(self.env, tx, team))))

        if isinstance(done := await self.env.store.write(both), Failure):
            return done
        self.team, result = done.unwrap()
        return Success(result)

    async def update(self, **changes: Any) -> Outcome[None, Problem]:
        return await self.write(lambda _: None, **changes)

    async def pull(self) -> Outcome[None, Problem]:
        """Fetch, and take in all that has changed."""
        fetched = await self._fetch()
        if isinstance(fetched, Failure):
            await self.update(trouble=fetched.failure().message)
            return fetched
        branch, head = fetched.unwrap()
        noted = await self.update(branch=branch, fetched_at=self.env.time.now(), trouble=None)
        if isinstance(noted, Failure) or head is None:
            return noted
        # A file that was taken from an unfinished commit might be in no later diff.
        if self.team.taking and isinstance(done := await self._take(self.team.taking), Failure):
            return done
        if head != self.team.head and isinstance(found := await self._recover(head), Failure):
            return found
        return Success(None) if head == self.team.head else await self._take(head)

    @fallible
    async def _fetch(self, ok: Ok[Problem]) -> tuple[str, str | None]:
        branches = ok(await self.git.fetch(self.team.remote))
        if branch := chosen_branch(self.team.branch, list(branches)):
            return (branch, branches[branch])
        if self.team.head is None:
            return (self.team.branch, None)
        ok.fail(BranchMissing(self.team.remote, self.team.branch))

    @fallible
    async def _recover(self, ok: Ok[Problem], head: str) -> None:
        """Settle the commit that landed unseen, if any. The branch has moved, so no other can."""
        sent = await self.env.store.read(lambda tx: tx.records.scan(SENT, self.team.key()))
        if isinstance(sent, Failure) or not sent.unwrap():
            return ok(mapped(sent, lambda _: None))
        for commit in dict.fromkeys(each.commit for each in sent.unwrap().values()):
            landed = ok(await self.git.is_ancestor(commit, head))
            if landed:
                return ok(await self.write(partial(_settle, commit), head=commit))
        return ok(await self.write(partial(_settle, None)))

    @fallible
    async def _take(self, ok: Ok[Problem], head: str) -> None:
        changed = ok(await self._changed(head))
        files = {path: file for path, file in changed.items() if is_note_path(path)}
        sizes = ok(await self.git.sizes({file.blob for file in files.values() if file}))
        batches = list(_batches(files, sizes))
        for batch in batches:
            arrivals = ok(await self._arrivals(batch, sizes))
            progress = {"head": head, "taking": None} if batch is batches[-1] else {"taking": head}
            taken = ok(await self.write(partial(_take_all, arrivals), **progress))
            self.taken += taken

    @fallible
    async def _changed(self, ok: Ok[Problem], head: str) -> Mapping[str, TreeFile | None]:
        if old := self.team.head:
            changes = await self.git.changes(old, head, NOTES)
            if isinstance(changes, Success) or (await self.git.sizes([old])).value_or(True):
                return ok(changes)
        # With no commit to start from, everything is compared.
        everything = ok(await self.git.files(head, NOTES))
        known = await self.env.store.read(lambda tx: tx.records.scan(TRACKED, self.team.key()))
        return ok(mapped(known, lambda by: {each.path: None for each in by.values()} | everything))

    @fallible
    async def _arrivals(
        self, ok: Ok[Problem], files: Mapping[str, TreeFile | None], sizes: Mapping[str, int]
    ) -> list[Arrival]:
        faults = {path: _fault(path, file, sizes) for path, file in files.items() if file}
        read = ok(
            await self.git.read({f.blob for path, f in files.items() if f and not faults[path]})
        )
        return [_arrival(path, file, faults.get(path), read) for path, file in files.items()]

    @fallible
    async def texts(self, ok: Ok[Problem], blobs: Sequence[str]) -> dict[str, str]:
        """The files with these hashes, but for any too large to be a note."""
        sizes = ok(await self.git.sizes(blobs))
        small = [blob for blob, size in sizes.items() if size <= MAX_MARKDOWN_BYTES]
        return ok(
            mapped(
                await self.git.read(small),
                lambda read: {blob: decode_anyway(data) for blob, data in read.items()},
            )
        )

    @fallible
    async def present(self, ok: Ok[Problem], paths: Sequence[str]) -> list[Arrival]:
        """Those of these files that the team had at the last pull."""
        if self.team.head is None:
            return []
        files = ok(await self.git.files(self.team.head, *paths))
        sizes = ok(await self.git.sizes({file.blob for file in files.values()}))
        return ok(await self._arrivals(files, sizes))

    async def deliver(
        self, prepare: Callable[[], Awaitable[Outcome[Delivery, Problem]]]
    ) -> Outcome[str | None, Problem]:
        """Pull, push what `prepare` then makes, and give the commit, if there was anything to push.

        Where a teammate pushes first it all starts again, so `prepare` always sees their work.
        """

        @fallible
        async def attempt(ok: Ok[Problem]) -> str | None:
            ok(await self.pull())
            prepared = ok(await prepare())
            return ok(await self._push(prepared)) if prepared.files else None

        def overtaken(problem: Problem) -> bool:
            return isinstance(problem, PushRefused) and problem.overtaken

        return await retry(self.env.time, _WHEN_OVERTAKEN, attempt, when=overtaken)

    @fallible
    async def _push(self, ok: Ok[Problem], delivery: Delivery) -> str:
        commit = ok(await self._commit(delivery))
        ok(await self.write(partial(_record, delivery, commit)))
        ok(await self.git.push(self.team.remote, commit.id, self.team.branch))
        settled = await self.write(partial(_settle, commit.id), head=commit.id)
        return ok(mapped(settled, lambda _: commit.id))

    @fallible
    async def _commit(self, ok: Ok[Problem], delivery: Delivery) -> Commit:
        message = ok(
            screen_of(self.env, redacting=True).passed("The commit message", delivery.message)
        )
        user = self.env.settings.user
        author = ok(await self.git.author(Author(user, f"{slug(user)}@threadnote.invalid")))
        return ok(
            await self.git.commit(
                self.team.head, delivery.files, message, author, self.env.time.now()
            )
        )


def _record(delivery: Delivery, commit: Commit, importer: Importer) -> None:
    for path, outgoing in delivery.notes.items():
        note, file = outgoing.note, Arrival(path, commit.blobs.get(path), outgoing.said)
        # A note that was forgotten meanwhile must leave no record.
        if importer.tx.notes.get(note.id):
            sent = Sent(commit=commit.id, note_id=note.id, version=note.version, file=file)
            importer.tx.records.put(
                SENT, importer.team.key(f"{commit.id}/{path}"), sent, about=[note.id]
            )


def _settle(commit: str | None, importer: Importer) -> None:
    for sent in importer.tx.records.scan(SENT, importer.team.key()).values():
        if sent.commit == commit:
            importer.settle(sent)
    importer.tx.records.delete_under(SENT, importer.team.key())


def _take_all(arrivals: Sequence[Arrival], importer: Importer) -> list[Taken]:
    return [
        Taken(effect, each.path, each.fault, each.said.redacted if each.said else ())
        for each in arrivals
        if (effect := importer.take(each))
    ]


def _batches(
    files: Mapping[str, TreeFile | None], sizes: Mapping[str, int]
) -> Iterator[dict[str, TreeFile | None]]:
    """At least one, and each small enough to hold in memory and to keep other writers waiting."""
    batch: dict[str, TreeFile | None] = {}
    weight = 0
    for path, file in files.items():
        if len(batch) == _BATCH_FILES or weight > _BATCH_BYTES:
            yield batch
            batch, weight = {}, 0
        batch[path] = file
        weight += min(sizes.get(file.blob, 0), MAX_MARKDOWN_BYTES) if file else 0
    yield batch


def _fault(path: str, file: TreeFile, sizes: Mapping[str, int]) -> str | None:
    """Why a file is not to be read at all."""
    if not file.regular:
        return "is a link, and links are never followed"
    if not is_safe_path(path):
        return "has a name that is not safe on every system"
    return "is too large for a note" if sizes.get(file.blob, 0) > MAX_MARKDOWN_BYTES else None


def _arrival(
    path: str, file: TreeFile | None, fault: str | None, data: Mapping[str, bytes]
) -> Arrival:
    if file is None or fault:
        return Arrival(redact(path)[0], file.blob if file else None, fault=fault)
    read = read_note_file(path, data.get(file.blob, b""))
    if isinstance(read, Failure):
        return Arrival(path, file.blob, fault=redact(read.failure())[0])
    return Arrival(path, file.blob, read.unwrap())
