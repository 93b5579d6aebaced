"""Pulling from a team's repository and pushing to it, while holding the team's lock.

A change takes effect only when the remote accepts the push. Before pushing, we record what the
commit contains. The store is updated once the commit is seen on the remote: immediately, or by the
next pull after a crash or a lost response. So at every step a note is either personal or shared,
and our own commit is never mistaken for a teammate's.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from attrs import evolve, field, frozen

from threadnote.effects.command import Command
from threadnote.effects.concurrency import retry
from threadnote.effects.env import Env, Settings
from threadnote.effects.file_lock import LockTimedOut
from threadnote.effects.files import FileProblem
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.team_repository import (
    Author,
    Commit,
    GitProblem,
    PushRefused,
    TeamRepository,
    TreeFile,
)
from threadnote.operations.features.sharing.incoming import Effect, Importer
from threadnote.operations.features.sharing.state import (
    SENT,
    TEAMS,
    TRACKED,
    Sent,
    Team,
    TeamFile,
    team_named,
)
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.redaction import redact
from threadnote.pure.schedule import exponential
from threadnote.pure.sharing.layout import NOTES, chosen_branch, is_note_path, is_safe_path
from threadnote.pure.sharing.leaks import LeakProblem, Screen
from threadnote.pure.sharing.note_file import Incoming, read_note_file
from threadnote.pure.sharing.problems import BranchMissing, TeamNotFound

T = TypeVar("T")
E = TypeVar("E")

SessionProblem: TypeAlias = TeamNotFound | LockTimedOut | FileProblem | StoreProblem
PullProblem: TypeAlias = GitProblem | BranchMissing | StoreProblem
PushProblem: TypeAlias = PullProblem | LeakProblem
SyncProblem: TypeAlias = SessionProblem | PushProblem

# Long enough to wait out another process's fetch over a slow network.
_LOCK_SECONDS = 150.0
_BATCH_FILES = 500
_BATCH_BYTES = 16 << 20
_PUSH_RETRIES = exponential(0.05, attempts=8, longest=2.0, jitter=0.9)


@frozen
class Pulled:
    """What a pull did with one file."""

    effect: Effect
    path: str
    fault: str | None
    redacted: tuple[str, ...]


@frozen
class Outgoing:
    """A note affected by one file of a commit. If `said` is None, the note is being withdrawn."""

    note: Note
    said: Incoming | None


@frozen(kw_only=True)
class Delivery:
    """A commit to make. `files` and `notes` are keyed by path, and a file of None is deleted."""

    message: str = ""
    files: Mapping[str, bytes | None] = field(factory=dict)
    notes: Mapping[str, Outgoing] = field(factory=dict)


def repository_of(command: Command, settings: Settings, team_id: str) -> TeamRepository:
    return TeamRepository(command, settings.home / "share" / f"{team_id}.git", settings.variables)


def lock_of(settings: Settings, name: str) -> Path:
    return settings.home / "share" / f"{name}.lock"


def screen_of(settings: Settings, *, redacting: bool) -> Screen:
    return Screen(home=str(settings.user_home), redact=redacting)


@fallible
async def in_session(
    ok: Ok[E | SessionProblem],
    env: Env,
    name: str | None,
    work: Callable[["Session"], Awaitable[Outcome[T, E]]],
    *,
    wait: float = _LOCK_SECONDS,
) -> T:
    """Run `work` while holding the lock of the named team, or of the default one."""
    team_id = ok(ok(await env.store.read(lambda tx: team_named(tx, name)))).id

    @fallible
    async def locked(ok: Ok[E | SessionProblem]) -> T:
        team = ok(await env.store.read(lambda tx: tx.records.get(TEAMS, team_id)))
        return ok(await work(Session(env, team))) if team else ok.fail(TeamNotFound(name, ()))

    return ok(await env.file_lock.holding(lock_of(env.settings, team_id), locked, timeout=wait))


class Session:
    """Pulls and pushes for one team, while its lock is held.

    `team` is kept in step with the stored record. `pulled` lists what the pulls did to each file.
    """

    def __init__(self, env: Env, team: Team) -> None:
        self.env = env
        self.team = team
        self.git = repository_of(env.command, env.settings, team.id)
        self.pulled: list[Pulled] = []

    async def write(
        self, work: Callable[[Importer], T], **changes: Any
    ) -> Outcome[T, StoreProblem]:
        """Run `work` in one transaction with `changes` to the team's record."""

        def both(tx: Transaction) -> Success[tuple[Team, T]]:
            # Read again, since which team is the default may change without this team's lock.
            team = evolve(tx.records.get(TEAMS, self.team.id) or self.team, **changes)
            tx.records.put(TEAMS, team.id, team)
            return Success((team, work(Importer(self.env, tx, team))))

        if isinstance(done := await self.env.store.write(both), Failure):
            return done
        self.team, result = done.unwrap()
        return Success(result)

    async def update(self, **changes: Any) -> Outcome[None, StoreProblem]:
        return await self.write(lambda _: None, **changes)

    @fallible
    async def pull(self, ok: Ok[PullProblem]) -> None:
        """Fetch, and import all that has changed."""
        fetched = await self._fetch()
        if isinstance(fetched, Failure):
            await self.update(trouble=fetched.failure().message)
        branch, head = ok(fetched)
        ok(await self.update(branch=branch, fetched_at=self.env.time.now(), trouble=None))
        if head is None:
            return
        # Finish a partly imported commit first: a file imported from it might be in no later diff.
        if self.team.taking:
            ok(await self._import_commit(self.team.taking))
        if head != self.team.head:
            ok(await self._recover(head))
        # Recovering may have moved our head.
        if head != self.team.head:
            ok(await self._import_commit(head))

    @fallible
    async def _fetch(self, ok: Ok[PullProblem]) -> tuple[str, str | None]:
        branches = ok(await self.git.fetch(self.team.remote))
        if branch := chosen_branch(self.team.branch, list(branches)):
            return (branch, branches[branch])
        if self.team.head is None:
            return (self.team.branch, None)
        ok.fail(BranchMissing(self.team.remote, self.team.branch))

    @fallible
    async def _recover(self, ok: Ok[PullProblem], head: str) -> None:
        """Find out whether a push with a lost response landed, and update the store to match.

        The branch has moved, so a pending push that has not landed never will.
        """
        sent = ok(await self.env.store.read(lambda tx: tx.records.scan(SENT, self.team.key())))
        if not sent:
            return None
        for commit in dict.fromkeys(each.commit for each in sent.values()):
            if ok(await self.git.is_ancestor(commit, head)):
                return ok(await self.write(partial(_settle, commit), head=commit))
        return ok(await self.write(partial(_settle, None)))

    @fallible
    async def _import_commit(self, ok: Ok[PullProblem], head: str) -> None:
        changed = ok(await self._changed(head))
        files = {path: file for path, file in changed.items() if is_note_path(path)}
        sizes = ok(await self.git.sizes({file.blob for file in files.values() if file}))
        batches = list(_batches(files, sizes))
        for batch in batches:
            arrivals = ok(await self._arrivals(batch, sizes))
            progress = {"head": head, "taking": None} if batch is batches[-1] else {"taking": head}
            self.pulled += ok(await self.write(partial(_import_files, arrivals), **progress))

    @fallible
    async def _changed(self, ok: Ok[PullProblem], head: str) -> Mapping[str, TreeFile | None]:
        if old := self.team.head:
            changes = await self.git.changes(old, head, NOTES)
            if isinstance(changes, Success) or (await self.git.sizes([old])).value_or(True):
                return ok(changes)
        # With no commit to start from, everything is compared.
        everything = ok(await self.git.files(head, NOTES))
        known = ok(await self.env.store.read(lambda tx: tx.records.scan(TRACKED, self.team.key())))
        return {each.path: None for each in known.values()} | everything

    @fallible
    async def _arrivals(
        self, ok: Ok[GitProblem], files: Mapping[str, TreeFile | None], sizes: Mapping[str, int]
    ) -> list[TeamFile]:
        faults = {path: _fault(path, file, sizes) for path, file in files.items() if file}
        readable = {file.blob for path, file in files.items() if file and not faults[path]}
        read = ok(await self.git.read(readable))
        return [_arrival(path, file, faults.get(path), read) for path, file in files.items()]

    @fallible
    async def texts(self, ok: Ok[GitProblem], blobs: Sequence[str]) -> dict[str, str]:
        """Read the text of these blobs, skipping any that is too large to be a note."""
        sizes = ok(await self.git.sizes(blobs))
        small = [blob for blob, size in sizes.items() if size <= MAX_MARKDOWN_BYTES]
        return {blob: decode_anyway(data) for blob, data in ok(await self.git.read(small)).items()}

    @fallible
    async def present(self, ok: Ok[GitProblem], paths: Sequence[str]) -> list[TeamFile]:
        """Read the given files as of the last pull, skipping those that the team did not have."""
        if self.team.head is None:
            return []
        files = ok(await self.git.files(self.team.head, *paths))
        sizes = ok(await self.git.sizes({file.blob for file in files.values()}))
        return ok(await self._arrivals(files, sizes))

    async def deliver(
        self, prepare: Callable[[], Awaitable[Outcome[Delivery, E]]]
    ) -> Outcome[str | None, E | PushProblem]:
        """Pull, then push what `prepare` builds. Return the commit, or None if nothing was pushed.

        If a teammate pushes first, everything is retried, so `prepare` always sees their work.
        """

        @fallible
        async def attempt(ok: Ok[E | PushProblem]) -> str | None:
            ok(await self.pull())
            prepared = ok(await prepare())
            return ok(await self._push(prepared)) if prepared.files else None

        def overtaken(problem: object) -> bool:
            return isinstance(problem, PushRefused) and problem.overtaken

        return await retry(self.env.time, _PUSH_RETRIES, attempt, when=overtaken)

    @fallible
    async def _push(self, ok: Ok[PushProblem], delivery: Delivery) -> str:
        commit = ok(await self._commit(delivery))
        ok(await self.write(partial(_record, delivery, commit)))
        ok(await self.git.push(self.team.remote, commit.id, self.team.branch))
        ok(await self.write(partial(_settle, commit.id), head=commit.id))
        return commit.id

    @fallible
    async def _commit(self, ok: Ok[PushProblem], delivery: Delivery) -> Commit:
        screen = screen_of(self.env.settings, redacting=True)
        message = ok(screen.check("The commit message", delivery.message))
        user = self.env.settings.user
        author = ok(await self.git.author(Author(user, f"{slug(user)}@threadnote.invalid")))
        now = self.env.time.now()
        return ok(await self.git.commit(self.team.head, delivery.files, message, author, now))


def _record(delivery: Delivery, commit: Commit, importer: Importer) -> None:
    for path, outgoing in delivery.notes.items():
        note, file = outgoing.note, TeamFile(path, commit.blobs.get(path), outgoing.said)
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


def _import_files(arrivals: Sequence[TeamFile], importer: Importer) -> list[Pulled]:
    return [
        Pulled(effect, each.path, each.fault, each.said.redacted if each.said else ())
        for each in arrivals
        if (effect := importer.take(each))
    ]


def _batches(
    files: Mapping[str, TreeFile | None], sizes: Mapping[str, int]
) -> Iterator[dict[str, TreeFile | None]]:
    """Split files into one or more batches, to bound memory and the wait of other writers."""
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
    """Return the reason that a file must not be read, if there is one."""
    if not file.regular:
        return "is a link, and links are never followed"
    if not is_safe_path(path):
        return "has a name that is not safe on every system"
    return "is too large for a note" if sizes.get(file.blob, 0) > MAX_MARKDOWN_BYTES else None


def _arrival(
    path: str, file: TreeFile | None, fault: str | None, data: Mapping[str, bytes]
) -> TeamFile:
    if file is None or fault:
        return TeamFile(redact(path)[0], file.blob if file else None, fault=fault)
    read = read_note_file(path, data.get(file.blob, b""))
    if isinstance(read, Failure):
        return TeamFile(path, file.blob, fault=redact(read.failure())[0])
    return TeamFile(path, file.blob, read.unwrap())
