"""share sync: take in what teammates changed, and send what was changed here."""

from collections import Counter
from functools import partial
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.sharing.incoming import Importer
from threadnote.operations.features.sharing.outgoing import delivery_of, render_edits
from threadnote.operations.features.sharing.session import (
    Delivery,
    PullProblem,
    PushProblem,
    Session,
    SyncProblem,
    in_session,
    screen_of,
)
from threadnote.operations.features.sharing.state import (
    CONFLICTS,
    QUEUED,
    Message,
    Redact,
    Team,
    Tracked,
    conflict_id,
    is_unsent,
    team_named,
    teams_named,
    touched_in,
    unsent_in,
)
from threadnote.operations.notes import compare_queue
from threadnote.operations.notes.shared import TOUCHED
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.problems import TeamNotFound

MOST_LISTED = 50

EveryTeam = Annotated[str | None, Spec("Only this team; by default all.", minimum=1, maximum=64)]


@frozen(kw_only=True)
class Sync:
    team: EveryTeam = None
    message: Message = None
    push: Annotated[bool, Spec("Also send your own changes.")] = True
    redact: Redact = False


@frozen
class Notice:
    path: str
    detail: str


@frozen(kw_only=True)
class TeamSynced:
    """The result of syncing one team. The counts are of notes, and the lists stop at fifty.

    `conflicts` has the ids of the open conflicts, old and new. `skipped` files could not be
    imported, `redacted` ones held secrets, and `held` says why a change of yours was not sent.
    `error` is why the sync failed.
    """

    team: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    sent: int = 0
    commit: str | None = None
    conflicts: tuple[str, ...] = ()
    skipped: tuple[Notice, ...] = ()
    redacted: tuple[Notice, ...] = ()
    held: tuple[Notice, ...] = ()
    error: str | None = None


@frozen
class Synced:
    teams: tuple[TeamSynced, ...]

    @property
    def ok(self) -> bool:
        return not any(each.error or each.held for each in self.teams)


@operation(Sync, "writes", local=True)
@fallible
async def sync(ok: Ok[SyncProblem], env: Env, request: Sync) -> Synced:
    """Take in teammates' additions, edits and deletions, and push your edits of shared notes.

    Where both sides changed a note, both are kept as a conflict. One team being out of reach does
    not stop the others.

    $ threadnote share sync
    """

    @fallible
    def chosen(ok: Ok[TeamNotFound], tx: Transaction) -> list[Team]:
        ok(team_named(tx, request.team))
        return ok(teams_named(tx, request.team))

    teams = ok(ok(await env.store.read(chosen)))
    work = partial(sync_team, request=request)
    outcomes = {team.name: await in_session(env, team.name, work) for team in teams}
    await compare_queue.compare(env, env.time.now())
    if len(outcomes) == 1:
        return Synced((ok(outcomes[teams[0].name]),))
    reports = (
        each.unwrap()
        if isinstance(each, Success)
        else TeamSynced(team=name, error=each.failure().message)
        for name, each in outcomes.items()
    )
    return Synced(tuple(reports))


@fallible
async def sync_team(ok: Ok[PushProblem], session: Session, request: Sync) -> TeamSynced:
    held: list[Notice] = []
    sent = 0

    @fallible
    async def prepare(ok: Ok[PullProblem]) -> Delivery:
        nonlocal held, sent
        if not request.push:
            return Delivery()
        unsent = ok(await session.write(_unsent))
        screen = screen_of(session.env.settings, redacting=request.redact)
        packed = ok(await render_edits(session, unsent, screen))
        files = [each.unwrap() for each in packed if isinstance(each, Success)]
        pairs = zip(unsent, packed, strict=True)
        held = [Notice(at.path, str(p.failure())) for (_, at), p in pairs if isinstance(p, Failure)]
        sent = len(files)
        return delivery_of(files, request.message, "Update")

    delivered = ok(await session.deliver(prepare))
    if request.push:
        pushed, refused = await _send_queued(session)
        sent, held = sent + pushed, held + refused
    team, pulled = session.team, session.pulled
    counts = Counter(each.effect for each in pulled)
    skipped = [Notice(each.path, each.fault or "") for each in pulled if each.effect == "skipped"]
    redacted = [Notice(each.path, ", ".join(each.redacted)) for each in pulled if each.redacted]
    conflicts = ok(await session.env.store.read(lambda tx: conflict_ids(tx, team)))
    return TeamSynced(
        team=team.name,
        added=counts["added"],
        updated=counts["updated"],
        removed=counts["removed"],
        sent=sent,
        commit=delivered,
        conflicts=conflicts,
        skipped=tuple(skipped[:MOST_LISTED]),
        redacted=tuple(redacted[:MOST_LISTED]),
        held=tuple(held[:MOST_LISTED]),
    )


def conflict_ids(tx: Transaction, team: Team) -> tuple[str, ...]:
    conflicts = tx.records.scan(CONFLICTS, team.key(), limit=MOST_LISTED).values()
    return tuple(conflict_id(team, each.theirs.path) for each in conflicts)


async def _send_queued(session: Session) -> tuple[int, list[Notice]]:
    """Push the queued artifacts. Return how many were pushed, and why the others were not."""
    queue = await session.env.store.read(lambda tx: tx.records.scan(QUEUED, session.team.key()))
    if not (waiting := queue.value_or({})):
        return 0, []
    from threadnote.operations.features.sharing.publish_artifacts import (
        deliver_package,
        queued_package,
    )

    refused = []
    for each in waiting.values():
        done = await deliver_package(session, queued_package(each), each.message, force=each.force)
        if isinstance(done, Failure):
            refused.append(Notice(each.artifact.path, done.failure().message))
    return len(waiting) - len(refused), refused


def _unsent(importer: Importer) -> list[tuple[Note, Tracked]]:
    """List the notes to send, and clear the touched mark of those with only private changes."""
    for note, tracked in touched_in(importer.tx, importer.team):
        if not is_unsent(importer.tx, note, tracked):
            importer.tx.records.delete(TOUCHED, note.id)
    return unsent_in(importer.tx, importer.team)
