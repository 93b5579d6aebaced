"""share init, list, status, rename, set-url and remove: which teams a home is in."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.needs import HasSettings, UsesFiles
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.team_repository import GitProblem
from threadnote.operations.features.erasing import purge_traces
from threadnote.operations.features.sharing.incoming import Importer
from threadnote.operations.features.sharing.session import (
    Session,
    SessionProblem,
    SyncProblem,
    in_session,
    lock_of,
    repository_of,
)
from threadnote.operations.features.sharing.state import (
    CONFLICTS,
    QUEUED,
    SENT,
    SKIPPED,
    TEAMS,
    TRACKED,
    Team,
    TeamName,
    is_unsent,
    team_named,
    teams_named,
    teams_of,
    unsent_in,
)
from threadnote.operations.features.sharing.sync import (
    MOST_LISTED,
    EveryTeam,
    Notice,
    Sync,
    TeamSynced,
    conflict_ids,
    sync_team,
)
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.notes import compare_queue
from threadnote.operations.notes.write import revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid, mapped
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.layout import is_local_path, is_team_name, remote_fault, shared_uri
from threadnote.pure.sharing.problems import TeamExists, TeamNotFound

_DEFAULT_NAME = "default"
_NAME_RULE = "must be up to 64 lower-case letters, digits, dots, - or _, as in web-team"

Url = Annotated[str, Spec("The team's git repository.", minimum=1, maximum=limits.MAX_REF)]


@frozen(kw_only=True)
class Membership:
    """A team as this home knows it. `uri` is the folder of its notes."""

    team: str
    remote: str
    branch: str
    default: bool
    uri: str
    notes: int


def _membership(env: HasSettings, tx: Transaction, team: Team) -> Membership:
    return Membership(
        team=team.name,
        remote=team.remote,
        branch=team.branch,
        default=team.default,
        uri=shared_uri(env.settings.user, team.name),
        notes=tx.records.count(TRACKED, team.key()),
    )


def _described(importer: Importer) -> Membership:
    return _membership(importer.env, importer.tx, importer.team)


async def _remote(
    env: UsesFiles, url: str, cwd: Path | None
) -> Outcome[str, Invalid | FileProblem]:
    """Validate a remote's address. A local path is made absolute, since git runs elsewhere."""
    if fault := remote_fault(url := url.strip()):
        return invalid("url", fault)
    if not is_local_path(url):
        return Success(url)
    path = env.settings.user_home / url[2:] if url.startswith("~/") else (cwd or Path()) / url
    return mapped(await env.files.resolve(path), str)


@frozen(kw_only=True)
class Init:
    url: Url = field(kw_only=False)
    team: Annotated[Name | None, Spec(f"Your name for the team. [default: {_DEFAULT_NAME}]")] = None
    set_default: Annotated[bool, Spec("Publish here when no team is named.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Joined:
    team: str
    remote: str
    uri: str
    synced: TeamSynced


@operation(Init, "writes", local=True, upkeep=True)
@fallible
async def init(ok: Ok[Invalid | TeamExists | SyncProblem], env: Env, request: Init) -> Joined:
    """Join a team: clone its git repository, which may be empty, and take in its notes.

    $ threadnote share init git@github.com:acme/memory.git
    $ threadnote share init ../memory.git --team web
    """
    if request.team is not None and not is_team_name(request.team):
        return ok(invalid("team", _NAME_RULE))
    remote = ok(await _remote(env, request.url, request.cwd))
    lock = lock_of(env.settings, "joining")
    team = ok(await env.file_lock.holding(lock, lambda: _join(env, remote, request), timeout=150))
    synced = ok(await in_session(env, team.name, lambda it: sync_team(it, Sync(push=False))))
    await compare_queue.compare(env, env.time.now())
    uri = shared_uri(env.settings.user, team.name)
    return Joined(team=team.name, remote=team.remote, uri=uri, synced=synced)


@fallible
async def _join(
    ok: Ok[TeamExists | GitProblem | StoreProblem], env: Env, remote: str, request: Init
) -> Team:
    """Clone a team's repository and record the team. Joining again is safe and changes nothing."""
    teams = ok(await env.store.read(teams_of))
    name = request.team or _DEFAULT_NAME
    team = next((each for each in teams if each.remote == remote), None)
    if team and request.team not in (None, team.name):
        ok.fail(TeamExists(team.name, team.remote))
    if team is None:
        if rival := next((each for each in teams if each.name == name), None):
            ok.fail(TeamExists(rival.name, rival.remote))
        team_id = env.ids.hex(12)
        branch = ok(await repository_of(env.command, env.settings, team_id).clone(remote))
        team = Team(id=team_id, name=name, remote=remote, branch=branch)

    def store(tx: Transaction) -> Outcome[Team, TeamExists]:
        others = [each for each in teams_of(tx) if each.id != team.id]
        if rival := next((each for each in others if each.name == team.name), None):
            return Failure(TeamExists(rival.name, rival.remote))
        tx.records.put(TEAMS, team.id, tx.records.get(TEAMS, team.id) or team)
        if request.set_default or not others:
            _make_default(tx, team)
        return Success(team)

    return ok(await env.store.write(store))


def _make_default(tx: Transaction, chosen: Team) -> None:
    for team in teams_of(tx):
        tx.records.put(TEAMS, team.id, evolve(team, default=team.id == chosen.id))


@frozen
class ListTeams:
    pass


@frozen
class Teams:
    teams: tuple[Membership, ...]


@operation(ListTeams, "reads")
async def list_teams(env: Env, request: ListTeams) -> Outcome[Teams, StoreProblem]:
    """List the teams that this home is in.

    $ threadnote share list
    """
    return await env.store.read(
        lambda tx: Teams(tuple(_membership(env, tx, team) for team in teams_of(tx)))
    )


@frozen(kw_only=True)
class Status:
    team: EveryTeam = None


@frozen(kw_only=True)
class TeamStatus:
    """The sync status of one team.

    `unsent` has URIs or paths, and `conflicts` has ids. `trouble` is why the last fetch failed.
    """

    team: str
    remote: str
    notes: int
    fetched_at: datetime | None
    trouble: str | None
    unsent: tuple[str, ...]
    conflicts: tuple[str, ...]
    skipped: tuple[Notice, ...]


@frozen
class Statuses:
    teams: tuple[TeamStatus, ...]


@operation(Status, "reads")
@fallible
async def status(ok: Ok[TeamNotFound | StoreProblem], env: Env, request: Status) -> Statuses:
    """Show what is waiting to be sent or resolved. It does not use the network.

    $ threadnote share status
    """

    def statuses(tx: Transaction) -> Outcome[Statuses, TeamNotFound]:
        teams = teams_named(tx, request.team)
        return mapped(teams, lambda found: Statuses(tuple(_status(tx, team) for team in found)))

    return ok(ok(await env.store.read(statuses)))


def _status(tx: Transaction, team: Team) -> TeamStatus:
    skipped = tx.records.scan(SKIPPED, team.key(), limit=MOST_LISTED).items()
    unsent = [note.uri for note, _ in unsent_in(tx, team)]
    unsent += [each.artifact.path for each in tx.records.scan(QUEUED, team.key()).values()]
    return TeamStatus(
        team=team.name,
        remote=team.remote,
        notes=tx.records.count(TRACKED, team.key()),
        fetched_at=team.fetched_at,
        trouble=team.trouble,
        unsent=tuple(unsent[:MOST_LISTED]),
        conflicts=conflict_ids(tx, team),
        skipped=tuple(Notice(key.removeprefix(team.key()), fault) for key, fault in skipped),
    )


@frozen(kw_only=True)
class Rename:
    to: Annotated[Name, Spec("The new name.")] = field(kw_only=False)
    team: TeamName = None


@operation(Rename, "writes", local=True, upkeep=True)
async def rename(
    env: Env, request: Rename
) -> Outcome[Membership, Invalid | TeamExists | SessionProblem]:
    """Change your name for a team. The old URIs of its notes go on working.

    $ threadnote share rename web --team default
    """
    if not is_team_name(request.to):
        return invalid("to", _NAME_RULE)

    def renamed(tx: Transaction, team: Team) -> Outcome[Membership, TeamExists]:
        if (rival := team_named(tx, request.to).value_or(None)) and rival.id != team.id:
            return Failure(TeamExists(rival.name, rival.remote))
        importer = Importer(env, tx, evolve(team, name=request.to))
        tx.records.put(TEAMS, team.id, importer.team)
        for tracked in tx.records.scan(TRACKED, team.key()).values():
            if note := tx.notes.get(tracked.note_id):
                moved = evolve(note, fixed_uri=importer.free_uri(tracked.path, note))
                revise(env, tx, note, moved, "moved")
        return Success(_described(importer))

    return await in_session(
        env, request.team, lambda session: env.store.write(lambda tx: renamed(tx, session.team))
    )


@frozen(kw_only=True)
class SetUrl:
    url: Url = field(kw_only=False)
    team: TeamName = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(SetUrl, "writes", local=True, upkeep=True)
@fallible
async def set_url(
    ok: Ok[Invalid | GitProblem | SessionProblem], env: Env, request: SetUrl
) -> Membership:
    """Change where a team's repository is. The new address must answer.

    $ threadnote share set-url git@github.com:acme/team-memory.git
    """
    remote = ok(await _remote(env, request.url, request.cwd))

    @fallible
    async def move(ok: Ok[GitProblem | StoreProblem], session: Session) -> Membership:
        ok(await session.git.fetch(remote))
        return ok(await session.write(_described, remote=remote, trouble=None))

    return ok(await in_session(env, request.team, move))


@frozen(kw_only=True)
class Remove:
    team: TeamName = field(default=None, kw_only=False)
    keep: Annotated[bool, Spec("Keep all of its notes, as personal ones.")] = False


@frozen(kw_only=True)
class Left:
    """The result of leaving a team.

    `kept` notes are personal now. The `erased` ones are still in the team's repository.
    """

    team: str
    kept: int
    erased: int
    warnings: tuple[str, ...] = ()


@operation(Remove, "writes", local=True, upkeep=True)
async def remove(env: Env, request: Remove) -> Outcome[Left, SessionProblem]:
    """Leave a team, erasing your clone and your copies of its notes. The remote is not touched.

    A note with changes that the team lacks is kept, as a personal one. So are all of them if the
    last fetch failed, since yours may be the only copies.

    $ threadnote share remove web
    """

    @fallible
    async def leave(ok: Ok[StoreProblem], session: Session) -> Left:
        keep = request.keep or session.team.trouble is not None
        left = ok(await session.write(lambda importer: _leave(importer, keep)))
        await session.git.delete()
        return evolve(left, warnings=await purge_traces(env))

    return await in_session(env, request.team, leave)


def _leave(importer: Importer, keep: bool) -> Left:
    tx, team = importer.tx, importer.team
    kept, copies = 0, []
    for key, tracked in tx.records.scan(TRACKED, team.key()).items():
        if (note := tx.notes.get(tracked.note_id)) is None:
            continue
        only_here = tracked.blob is None or tx.records.get(CONFLICTS, key) is not None
        if keep or only_here or is_unsent(tx, note, tracked):
            importer.release(note, tracked.path)
            kept += 1
        else:
            copies.append(note)
    tx.notes.erase(*copies)
    tx.records.delete_under(QUEUED, team.key())
    tx.records.delete_under(SENT, team.key())
    tx.records.delete_under(SKIPPED, team.key())
    tx.records.delete(TEAMS, team.id)
    if others := teams_of(tx):
        _make_default(tx, others[0])
    return Left(team=team.name, kept=kept, erased=len(copies))
