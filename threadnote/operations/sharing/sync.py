"""share sync: take in what teammates changed, and send what was changed here."""

from collections import Counter
from functools import partial
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.operation import operation
from threadnote.operations.sharing.incoming import Importer
from threadnote.operations.sharing.outgoing import delivery_of, repack
from threadnote.operations.sharing.session import (
    Delivery,
    Session,
    in_session,
    screen_of,
)
from threadnote.operations.sharing.state import (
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
from threadnote.operations.sharing.touched import TOUCHED
from threadnote.pure.chaining import flattened, mapped
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.shape import Spec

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
    """The counts are of notes. The lists stop at fifty.

    `conflicts` are ids, of all that are open. `skipped` files could not be notes, `redacted` ones
    held secrets, and `held` says why a change of yours was not sent. `error` is what stopped it.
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
async def sync(ok: Ok[Problem], env: Env, request: Sync) -> Synced:
    """Take in teammates' additions, edits and deletions, and push your edits of shared notes.

    Where both sides changed a note, both are kept as a conflict. One team being out of reach does
    not stop the others.

    $ threadnote share sync
    """

    def chosen(tx: Transaction) -> Outcome[list[Team], Problem]:
        first = team_named(tx, request.team)
        return first if isinstance(first, Failure) else teams_named(tx, request.team)

    teams = ok(flattened(await env.store.read(chosen)))
    work = partial(sync_team, request=request)
    outcomes = {team.name: await in_session(env, team.name, work) for team in teams}
    if len(outcomes) == 1:
        return ok(mapped(next(iter(outcomes.values())), lambda one: Synced((one,))))
    reports = (
        each.unwrap()
        if isinstance(each, Success)
        else TeamSynced(team=name, error=each.failure().message)
        for name, each in outcomes.items()
    )
    return Synced(tuple(reports))


@fallible
async def sync_team(ok: Ok[Problem], session: Session, request: Sync) -> TeamSynced:
    held: list[Notice] = []
    sent = 0

    @fallible
    async def prepare(ok: Ok[Problem]) -> Delivery:
        nonlocal held, sent
        if not request.push:
            return Delivery()
        unsent = ok(await session.write(_unsent))
        screen = screen_of(session.env, redacting=request.redact)
        packed = ok(await repack(session, unsent, screen))
        parcels = [each.unwrap() for each in packed if isinstance(each, Success)]
        pairs = zip(unsent, packed, strict=True)
        held = [Notice(at.path, str(p.failure())) for (_, at), p in pairs if isinstance(p, Failure)]
        sent = len(parcels)
        return delivery_of(parcels, request.message, "Update")

    delivered = ok(await session.deliver(prepare))
    if request.push:
        pushed, refused = await _send_queued(session)
        sent, held = sent + pushed, held + refused
    team, taken = session.team, session.taken
    counts = Counter(each.effect for each in taken)
    skipped = [Notice(each.path, each.fault or "") for each in taken if each.effect == "skipped"]
    redacted = [Notice(each.path, ", ".join(each.redacted)) for each in taken if each.redacted]
    conflicts = await session.env.store.read(
        lambda tx: tx.records.scan(CONFLICTS, team.key(), limit=MOST_LISTED).values()
    )
    return ok(
        mapped(
            conflicts,
            lambda found: TeamSynced(
                team=team.name,
                added=counts["added"],
                updated=counts["updated"],
                removed=counts["removed"],
                sent=sent,
                commit=delivered,
                conflicts=tuple(conflict_id(team, each.theirs.path) for each in found),
                skipped=tuple(skipped[:MOST_LISTED]),
                redacted=tuple(redacted[:MOST_LISTED]),
                held=tuple(held[:MOST_LISTED]),
            ),
        )
    )


async def _send_queued(session: Session) -> tuple[int, list[Notice]]:
    """Push the skills that are queued. Gives how many went, and why the others did not."""
    queue = await session.env.store.read(lambda tx: tx.records.scan(QUEUED, session.team.key()))
    if not (waiting := queue.value_or({})):
        return 0, []
    from threadnote.operations.sharing.publish_artifacts import deliver_package, unqueued

    refused = []
    for each in waiting.values():
        done = await deliver_package(session, unqueued(each), each.message, force=each.force)
        if isinstance(done, Failure):
            refused.append(Notice(each.artifact.path, done.failure().message))
    return len(waiting) - len(refused), refused


def _unsent(importer: Importer) -> list[tuple[Note, Tracked]]:
    """What there is to send. Notes touched only in private ways are not looked at again."""
    for note, tracked in touched_in(importer.tx, importer.team):
        if not is_unsent(importer.tx, note, tracked):
            importer.tx.records.delete(TOUCHED, note.id)
    return unsent_in(importer.tx, importer.team)
