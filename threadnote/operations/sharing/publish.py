"""share publish and unpublish: move a note to a team, and take it back."""

from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.fields import Ref
from threadnote.operations.memory.write import revise
from threadnote.operations.operation import operation
from threadnote.operations.sharing.incoming import Importer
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
from threadnote.pure.fallible import Ok, fallible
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
@fallible
async def publish(ok: Ok[Problem], env: Env, request: Publish) -> Published:
    """Move a durable note to a team, and push it.

    Its session, references and other private headers stay here. A secret stops it, and so does a
    path in a home folder unless that is redacted. It never overwrites a teammate's note. If it
    fails or is interrupted, run it again.

    $ threadnote share publish tn_5f0c2a9be1d34c77 --preview
    $ threadnote share publish threadnote://user/me/memories/durable/projects/shop/deploys.md
    """
    note, team = ok(
        flattened(await env.store.read(lambda tx: _note_and_team(tx, request.uri, request.team)))
    )
    return ok(await in_session(env, team, lambda session: _publish(session, note.id, request)))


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


@fallible
async def _publish(ok: Ok[Problem], session: Session, note_id: str, request: Publish) -> Published:
    # Planning comes before the network, so that a leak is reported even when that is down.
    planned = await _plan(session, note_id, request)
    may_have_freed = isinstance(planned, Failure) and isinstance(planned.failure(), PathTaken)
    pushing = request.push and not request.preview
    if isinstance(planned, Failure) and not (pushing and may_have_freed):
        return ok(planned)
    commit = None

    @fallible
    async def prepare(ok: Ok[Problem]) -> Delivery:
        nonlocal planned
        planned = await _plan(session, note_id, request)
        parcel = ok(planned).parcel
        return delivery_of([parcel] if parcel else [], request.message, "Publish")

    if pushing:
        commit = ok(await session.deliver(prepare))
    plan = planned.unwrap()
    if not request.preview and not commit:
        plan = ok(await session.write(lambda importer: _keep(importer, plan)))
    sent: PublishStatus = "preview" if request.preview else "published" if commit else "queued"
    return Published(
        id=plan.note.id,
        uri=shared_uri(session.env.settings.user, session.team.name, plan.path),
        team=session.team.name,
        path=plan.path,
        status=sent if plan.parcel else "already_shared",
        commit=commit,
        file=plan.parcel.text if plan.parcel and request.preview else None,
    )


def _keep(importer: Importer, plan: _Plan) -> _Plan:
    """Do the part of a plan that needs no push: queue the note, or retire a second copy."""
    if (note := importer.tx.notes.get(plan.note.id)) is None or note.fixed_uri:
        return plan
    if plan.parcel:
        file = Arrival(plan.path, None, plan.parcel.said)
        importer.settle(Sent(commit="", note_id=note.id, version=plan.note.version, file=file))
    elif tracked := importer.tx.records.get(TRACKED, importer.team.key(plan.path)):
        revise(importer.env, importer.tx, note, evolve(note, status="superseded"), "published")
        return evolve(plan, note=importer.tx.notes.get(tracked.note_id) or note)
    return plan


@fallible
def _standing(
    ok: Ok[Problem], session: Session, tx: Transaction, note_id: str
) -> tuple[Note, Tracked | None, bool]:
    """The note, its file if it has one, and whether the team lacks anything of it."""
    found = ok(_note_and_team(tx, note_id, session.team.name))
    note = found[0]
    if (tracked := tracking(tx, note)) is None:
        reason = _why_unshareable(note)
        return ok.fail(NotShareable(note.uri, reason)) if reason else (note, None, True)
    if tx.records.get(CONFLICTS, session.team.key(tracked[1].path)):
        ok.fail(ConflictOpen(conflict_id(session.team, tracked[1].path)))
    return (note, tracked[1], is_unsent(tx, note, tracked[1]))


def _why_unshareable(note: Note) -> str | None:
    if note.kind != "durable":
        return f"is of kind {note.kind}, and only durable notes are shared"
    if note.status != "active":
        return f"is {note.status}; restore it first"
    return "is a copy of something kept elsewhere; share that instead" if note.fixed_uri else None


@fallible
async def _plan(ok: Ok[Problem], session: Session, note_id: str, request: Publish) -> _Plan:
    note, tracked, unsent = ok(
        flattened(await session.env.store.read(lambda tx: _standing(session, tx, note_id)))
    )
    screen = screen_of(session.env, redacting=request.redact)
    if tracked is not None:
        packed = await repack(session, [(note, tracked)] if unsent else [], screen)
        if isinstance(packed, Failure) or not unsent:
            return ok(mapped(packed, lambda _: _Plan(note, tracked.path)))
        return ok(mapped(packed.unwrap()[0], lambda parcel: _Plan(note, tracked.path, parcel)))
    # The file's name is made from the note's names, so it is made after they are redacted.
    names = {
        name: screen.cleaned(getattr(note, name) or "") or None for name in ("project", "topic")
    }
    paths = list(paths_for(evolve(note, project=names["project"], topic=names["topic"])))
    parcel = ok(pack(note, paths[0], screen))
    taken = ok(await _taken(session, paths))
    return ok(_placed(session, parcel, paths, taken))


@fallible
async def _taken(ok: Ok[Problem], session: Session, paths: list[str]) -> dict[str, Content | None]:
    """What is at each of these paths, for the team or in a note that is waiting to be pushed."""
    present = ok(await session.present(paths))

    def with_queued(tx: Transaction) -> dict[str, Content | None]:
        tracked = tx.records.get_many(TRACKED, map(session.team.key, paths)).values()
        queued = {at.path: content_of(note) for at in tracked if (note := tx.notes.get(at.note_id))}
        theirs = {each.path: each.said.content if each.said else None for each in present}
        return queued | theirs

    return ok(await session.env.store.read(with_queued))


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
@fallible
async def unpublish(ok: Ok[Problem], env: Env, request: Unpublish) -> Unpublished:
    """Take a note from its team, and make it a personal one.

    Teammates' copies are archived when they next sync. Git's history still has the text.

    $ threadnote share unpublish tn_5f0c2a9be1d34c77
    """
    note, team, path = ok(
        flattened(await env.store.read(lambda tx: _shared_place(tx, request.uri)))
    )
    if request.team not in (None, team):
        ok.fail(NotShareable(request.uri, f"belongs to the team {team!r}"))
    return ok(await in_session(env, team, lambda session: _unpublish(session, note, path, request)))


def _shared_place(tx: Transaction, ref: str) -> Outcome[tuple[Note | None, str, str], Problem]:
    """A note's team and path, or those that it last had, so that a retry finds them too."""
    note = tx.notes.find(ref)
    uris = [note.uri, *reversed(note.aliases)] if note else [ref]
    place = next(filter(None, map(place_of, uris)), None)
    if place and is_note_path(place[1]):
        return Success((note, *place))
    return Failure(NotShareable(note.uri, "is not shared") if note else NoteNotFound(ref))


@fallible
async def _unpublish(
    ok: Ok[Problem], session: Session, named: Note | None, path: str, request: Unpublish
) -> Unpublished:
    def withdrawal(importer: Importer) -> Outcome[Delivery, Problem]:
        tracked = importer.tx.records.get(TRACKED, importer.team.key(path))
        note = importer.tx.notes.get(tracked.note_id) if tracked else None
        if named and (note is None or note.id != named.id):
            return Success(Delivery())
        if importer.tx.records.get(CONFLICTS, importer.team.key(path)):
            return Failure(ConflictOpen(conflict_id(importer.team, path)))
        if note and tracked and tracked.blob is None:
            importer.release(note, path)
            return Success(Delivery())
        notes = {path: Outgoing(note, None)} if note else {}
        message = request.message or f"Unpublish {path}"
        return Success(Delivery(message=message, files={path: None}, notes=notes))

    async def prepare() -> Outcome[Delivery, Problem]:
        if named is None and not (present := await session.present([path])).value_or(None):
            return present if isinstance(present, Failure) else Failure(NoteNotFound(request.uri))
        return flattened(await session.write(withdrawal))

    delivered = ok(await session.deliver(prepare))
    return ok(
        mapped(
            await session.env.store.read(lambda tx: named and tx.notes.get(named.id)),
            lambda note: Unpublished(
                id=note.id if note else None,
                uri=note.uri if note else None,
                team=session.team.name,
                path=path,
                commit=delivered,
            ),
        )
    )
