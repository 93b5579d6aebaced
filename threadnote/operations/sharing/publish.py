"""share publish and unpublish: move a note to a team, and take it back."""

from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.fields import Ref
from threadnote.operations.memory.write import revise
from threadnote.operations.operation import operation
from threadnote.operations.sharing.incoming import Taker
from threadnote.operations.sharing.outgoing import Parcel, delivery_of, pack, repack
from threadnote.operations.sharing.session import (
    Delivery,
    Outgoing,
    Session,
    in_session,
    screen_of,
)
from threadnote.operations.sharing.state import (
    CONFLICTS,
    TRACKED,
    Arrival,
    Message,
    Redact,
    Sent,
    TeamName,
    Tracked,
    conflict_id,
    is_unsent,
    tracking,
)
from threadnote.pure.chaining import flattened, mapped
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.content import Content, content_of
from threadnote.pure.sharing.layout import is_note_path, paths_for, place_of, shared_uri
from threadnote.pure.sharing.problems import ConflictOpen, NotShareable, PathTaken

PublishStatus: TypeAlias = Literal["published", "queued", "already_shared", "preview"]


@frozen(kw_only=True)
class Publish:
    uri: Ref = field(kw_only=False)
    team: TeamName = None
    message: Message = None
    preview: Annotated[bool, Spec("Show the file that would be sent, and change nothing.")] = False
    push: Annotated[bool, Spec("Push now; otherwise the next sync does.")] = True
    redact: Redact = False


@frozen(kw_only=True)
class Published:
    """`uri` is where the note is, or would be. `file` is the text to be sent, in a preview."""

    id: str
    uri: str
    team: str
    path: str
    status: PublishStatus
    commit: str | None = None
    file: str | None = None


@frozen
class _Plan:
    """A `parcel` to send to `path`; or none, where the team has the same text there already."""

    note: Note
    path: str
    parcel: Parcel | None = None


@operation(Publish, "writes", local=True)
async def publish(env: Env, request: Publish) -> Outcome[Published, Problem]:
    """Move a durable note to a team, and push it.

    Its session, references and other private headers stay here. A secret stops it, and so does a
    path in a home folder unless that is redacted. It never overwrites a teammate's note. If it
    fails or is interrupted, run it again.

    $ threadnote share publish tn_5f0c2a9be1d34c77 --preview
    $ threadnote share publish threadnote://user/me/memories/durable/projects/shop/deploys.md
    """
    found = flattened(
        await env.store.read(lambda tx: _note_and_team(tx, request.uri, request.team))
    )
    if isinstance(found, Failure):
        return found
    note, team = found.unwrap()
    return await in_session(env, team, lambda session: _publish(session, note.id, request))


def _note_and_team(
    tx: Transaction, ref: str, team: str | None
) -> Outcome[tuple[Note, str | None], Problem]:
    """A shared note says for itself which team is meant."""
    if (note := tx.notes.find(ref)) is None:
        return Failure(NoteNotFound(ref))
    if (tracked := tracking(tx, note)) is None:
        return Success((note, team))
    if team not in (None, name := tracked[0].name):
        return Failure(NotShareable(note.uri, f"belongs to the team {name!r}, not to {team!r}"))
    return Success((note, name))


async def _publish(session: Session, note_id: str, request: Publish) -> Outcome[Published, Problem]:
    # Planning comes before the network, so that a leak is reported even when that is down.
    planned = await _plan(session, note_id, request)
    may_have_freed = isinstance(planned, Failure) and isinstance(planned.failure(), PathTaken)
    pushing = request.push and not request.preview
    if isinstance(planned, Failure) and not (pushing and may_have_freed):
        return planned
    commit = None

    async def prepare() -> Outcome[Delivery, Problem]:
        nonlocal planned
        if isinstance(planned := await _plan(session, note_id, request), Failure):
            return planned
        parcel = planned.unwrap().parcel
        return Success(delivery_of([parcel] if parcel else [], request.message, "Publish"))

    if pushing:
        if isinstance(delivered := await session.deliver(prepare), Failure):
            return delivered
        commit = delivered.unwrap()
    plan = planned.unwrap()
    if not request.preview and not commit:
        if isinstance(kept := await session.write(lambda taker: _keep(taker, plan)), Failure):
            return kept
        plan = kept.unwrap()
    sent: PublishStatus = "preview" if request.preview else "published" if commit else "queued"
    return Success(
        Published(
            id=plan.note.id,
            uri=shared_uri(session.env.settings.user, session.team.name, plan.path),
            team=session.team.name,
            path=plan.path,
            status=sent if plan.parcel else "already_shared",
            commit=commit,
            file=plan.parcel.text if plan.parcel and request.preview else None,
        )
    )


def _keep(taker: Taker, plan: _Plan) -> _Plan:
    """Do the part of a plan that needs no push: queue the note, or retire a second copy."""
    if (note := taker.tx.notes.get(plan.note.id)) is None or note.fixed_uri:
        return plan
    if plan.parcel:
        file = Arrival(plan.path, None, plan.parcel.said)
        taker.settle(Sent(commit="", note_id=note.id, version=plan.note.version, file=file))
    elif tracked := taker.tx.records.get(TRACKED, taker.team.key(plan.path)):
        revise(taker.env, taker.tx, note, evolve(note, status="superseded"), "published")
        return evolve(plan, note=taker.tx.notes.get(tracked.note_id) or note)
    return plan


def _standing(
    session: Session, tx: Transaction, note_id: str
) -> Outcome[tuple[Note, Tracked | None, bool], Problem]:
    """The note, its file if it has one, and whether the team lacks anything of it."""
    found = _note_and_team(tx, note_id, session.team.name)
    if isinstance(found, Failure):
        return found
    note = found.unwrap()[0]
    if (tracked := tracking(tx, note)) is None:
        reason = _why_unshareable(note)
        return Failure(NotShareable(note.uri, reason)) if reason else Success((note, None, True))
    if tx.records.get(CONFLICTS, session.team.key(tracked[1].path)):
        return Failure(ConflictOpen(conflict_id(session.team, tracked[1].path)))
    return Success((note, tracked[1], is_unsent(tx, note, tracked[1])))


def _why_unshareable(note: Note) -> str | None:
    if note.kind != "durable":
        return f"is of kind {note.kind}, and only durable notes are shared"
    if note.status != "active":
        return f"is {note.status}; restore it first"
    return "is a copy of something kept elsewhere; share that instead" if note.fixed_uri else None


async def _plan(session: Session, note_id: str, request: Publish) -> Outcome[_Plan, Problem]:
    standing = flattened(await session.env.store.read(lambda tx: _standing(session, tx, note_id)))
    if isinstance(standing, Failure):
        return standing
    note, tracked, unsent = standing.unwrap()
    screen = screen_of(session.env, redacting=request.redact)
    if tracked is not None:
        packed = await repack(session, [(note, tracked)] if unsent else [], screen)
        if isinstance(packed, Failure) or not unsent:
            return mapped(packed, lambda _: _Plan(note, tracked.path))
        return mapped(packed.unwrap()[0], lambda parcel: _Plan(note, tracked.path, parcel))
    # The file's name is made from the note's names, so it is made after they are redacted.
    names = {
        name: screen.cleaned(getattr(note, name) or "") or None for name in ("project", "topic")
    }
    paths = list(paths_for(evolve(note, project=names["project"], topic=names["topic"])))
    if isinstance(parcel := pack(note, paths[0], screen), Failure):
        return parcel
    taken = await _taken(session, paths)
    if isinstance(taken, Failure):
        return taken
    return _placed(session, parcel.unwrap(), paths, taken.unwrap())


async def _taken(session: Session, paths: list[str]) -> Outcome[dict[str, Content | None], Problem]:
    """What is at each of these paths, for the team or in a note that is waiting to be pushed."""
    present = await session.present(paths)
    if isinstance(present, Failure):
        return present

    def with_queued(tx: Transaction) -> dict[str, Content | None]:
        tracked = tx.records.get_many(TRACKED, map(session.team.key, paths)).values()
        queued = {at.path: content_of(note) for at in tracked if (note := tx.notes.get(at.note_id))}
        theirs = {each.path: each.said.content if each.said else None for each in present.unwrap()}
        return queued | theirs

    return await session.env.store.read(with_queued)


def _placed(
    session: Session, parcel: Parcel, paths: list[str], taken: dict[str, Content | None]
) -> Outcome[_Plan, Problem]:
    ours = parcel.said.content
    for path in paths:
        if path not in taken:
            return Success(_Plan(parcel.note, path, evolve(parcel, path=path)))
        theirs = taken[path]
        if theirs and theirs.text == ours.text:
            return Success(_Plan(parcel.note, path))
        if not theirs or theirs.topic is None or _subject(theirs) == _subject(ours):
            break
    return Failure(PathTaken(shared_uri(session.env.settings.user, session.team.name, path)))


def _subject(content: Content) -> tuple[str, str]:
    return (content.project or "").casefold(), (content.topic or "").casefold()


@frozen(kw_only=True)
class Unpublish:
    uri: Ref = field(kw_only=False)
    team: TeamName = None
    message: Message = None


@frozen(kw_only=True)
class Unpublished:
    """`id` and `uri` are the note's, now personal. There are none where it was forgotten here."""

    id: str | None
    uri: str | None
    team: str
    path: str
    commit: str | None


@operation(Unpublish, "writes", local=True)
async def unpublish(env: Env, request: Unpublish) -> Outcome[Unpublished, Problem]:
    """Take a note from its team, and make it a personal one.

    Teammates' copies are archived when they next sync. Git's history still has the text.

    $ threadnote share unpublish tn_5f0c2a9be1d34c77
    """
    found = flattened(await env.store.read(lambda tx: _shared_place(tx, request.uri)))
    if isinstance(found, Failure):
        return found
    note, team, path = found.unwrap()
    if request.team not in (None, team):
        return Failure(NotShareable(request.uri, f"belongs to the team {team!r}"))
    return await in_session(env, team, lambda session: _unpublish(session, note, path, request))


def _shared_place(tx: Transaction, ref: str) -> Outcome[tuple[Note | None, str, str], Problem]:
    """A note's team and path, or those that it last had, so that a retry finds them too."""
    note = tx.notes.find(ref)
    uris = [note.uri, *reversed(note.aliases)] if note else [ref]
    place = next(filter(None, map(place_of, uris)), None)
    if place and is_note_path(place[1]):
        return Success((note, *place))
    return Failure(NotShareable(note.uri, "is not shared") if note else NoteNotFound(ref))


async def _unpublish(
    session: Session, named: Note | None, path: str, request: Unpublish
) -> Outcome[Unpublished, Problem]:
    def withdrawal(taker: Taker) -> Outcome[Delivery, Problem]:
        tracked = taker.tx.records.get(TRACKED, taker.team.key(path))
        note = taker.tx.notes.get(tracked.note_id) if tracked else None
        if named and (note is None or note.id != named.id):
            return Success(Delivery())
        if taker.tx.records.get(CONFLICTS, taker.team.key(path)):
            return Failure(ConflictOpen(conflict_id(taker.team, path)))
        if note and tracked and tracked.blob is None:
            taker.release(note, path)
            return Success(Delivery())
        notes = {path: Outgoing(note, None)} if note else {}
        message = request.message or f"Unpublish {path}"
        return Success(Delivery(message=message, files={path: None}, notes=notes))

    async def prepare() -> Outcome[Delivery, Problem]:
        if named is None and not (present := await session.present([path])).value_or(None):
            return present if isinstance(present, Failure) else Failure(NoteNotFound(request.uri))
        return flattened(await session.write(withdrawal))

    delivered = await session.deliver(prepare)
    if isinstance(delivered, Failure):
        return delivered
    return mapped(
        await session.env.store.read(lambda tx: named and tx.notes.get(named.id)),
        lambda note: Unpublished(
            id=note.id if note else None,
            uri=note.uri if note else None,
            team=session.team.name,
            path=path,
            commit=delivered.unwrap(),
        ),
    )
