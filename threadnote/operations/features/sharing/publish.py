"""share publish and unpublish: move a note to a team, and take it back."""

from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.team_repository import GitProblem
from threadnote.operations.features.sharing.incoming import Importer
from threadnote.operations.features.sharing.outgoing import (
    NoteFile,
    delivery_of,
    render_edits,
    render_note,
)
from threadnote.operations.features.sharing.session import (
    Delivery,
    Outgoing,
    PushProblem,
    Session,
    SessionProblem,
    SyncProblem,
    in_session,
    screen_of,
)
from threadnote.operations.features.sharing.state import (
    CONFLICTS,
    TRACKED,
    Message,
    Redact,
    Sent,
    TeamFile,
    TeamName,
    Tracked,
    conflict_id,
    is_unsent,
    tracking,
)
from threadnote.operations.fields import Ref
from threadnote.operations.notes.write import revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.content import Content, content_of
from threadnote.pure.sharing.layout import is_note_path, paths_for, place_of, shared_uri
from threadnote.pure.sharing.problems import ConflictOpen, NotShareable, PathTaken

PublishStatus: TypeAlias = Literal["published", "queued", "already_shared", "preview"]
NoteProblem: TypeAlias = NoteNotFound | NotShareable | ConflictOpen
PublishProblem: TypeAlias = NoteProblem | PathTaken | PushProblem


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
    """The result of publishing a note.

    `uri` is where the note is, or would be. In a preview, `file` is the text that would be sent.
    """

    id: str
    uri: str
    team: str
    path: str
    status: PublishStatus
    commit: str | None = None
    file: str | None = None


@frozen
class _Plan:
    """What to publish at `path`. `file` is None if the team already has the same text there."""

    note: Note
    path: str
    file: NoteFile | None = None


@operation(Publish, "writes", local=True)
@fallible
async def publish(ok: Ok[PublishProblem | SessionProblem], env: Env, request: Publish) -> Published:
    """Move a durable note to a team, and push it.

    Its session, references and other private headers stay here. A secret stops it, and so does a
    path in a home folder unless that is redacted. It never overwrites a teammate's note. If it
    fails or is interrupted, run it again.

    $ threadnote share publish tn_5f0c2a9be1d34c77 --preview
    $ threadnote share publish threadnote://user/me/memories/durable/projects/shop/deploys.md
    """
    note, team = ok(
        ok(await env.store.read(lambda tx: _note_and_team(tx, request.uri, request.team)))
    )
    return ok(await in_session(env, team, lambda session: _publish(session, note.id, request)))


def _note_and_team(
    tx: Transaction, ref: str, team: str | None
) -> Outcome[tuple[Note, str | None], NoteProblem]:
    """Find a note and its team: the one it is already shared with, or else `team`."""
    if (note := tx.notes.find(ref)) is None:
        return Failure(NoteNotFound(ref))
    if (tracked := tracking(tx, note)) is None:
        return Success((note, team))
    if team not in (None, name := tracked[0].name):
        return Failure(NotShareable(note.uri, f"belongs to the team {name!r}, not to {team!r}"))
    return Success((note, name))


@fallible
async def _publish(
    ok: Ok[PublishProblem], session: Session, note_id: str, request: Publish
) -> Published:
    # Planning comes before the network, so that a leak is reported even when that is down.
    planned = await _plan(session, note_id, request)
    pull_may_free_path = isinstance(planned, Failure) and isinstance(planned.failure(), PathTaken)
    pushing = request.push and not request.preview
    if not (pushing and pull_may_free_path):
        ok(planned)
    commit = None

    @fallible
    async def prepare(ok: Ok[PublishProblem]) -> Delivery:
        nonlocal planned
        planned = await _plan(session, note_id, request)
        file = ok(planned).file
        return delivery_of([file] if file else [], request.message, "Publish")

    if pushing:
        commit = ok(await session.deliver(prepare))
    plan = ok(planned)
    if not request.preview and not commit:
        plan = ok(await session.write(lambda importer: _apply_locally(importer, plan)))
    sent: PublishStatus = "preview" if request.preview else "published" if commit else "queued"
    return Published(
        id=plan.note.id,
        uri=shared_uri(session.env.settings.user, session.team.name, plan.path),
        team=session.team.name,
        path=plan.path,
        status=sent if plan.file else "already_shared",
        commit=commit,
        file=plan.file.text if plan.file and request.preview else None,
    )


def _apply_locally(importer: Importer, plan: _Plan) -> _Plan:
    """Do the part of a plan that needs no push: queue the note, or retire a second copy."""
    if (note := importer.tx.notes.get(plan.note.id)) is None or note.fixed_uri:
        return plan
    if plan.file:
        queued = TeamFile(plan.path, None, plan.file.said)
        importer.settle(Sent(commit="", note_id=note.id, version=plan.note.version, file=queued))
    elif tracked := importer.tx.records.get(TRACKED, importer.team.key(plan.path)):
        revise(importer.env, importer.tx, note, evolve(note, status="superseded"), "published")
        return evolve(plan, note=importer.tx.notes.get(tracked.note_id) or note)
    return plan


@fallible
def _share_state(
    ok: Ok[NoteProblem], session: Session, tx: Transaction, note_id: str
) -> tuple[Note, Tracked | None, bool]:
    """Return the note, its tracking record if it is shared, and whether it has unsent changes."""
    note, _ = ok(_note_and_team(tx, note_id, session.team.name))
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
async def _plan(ok: Ok[PublishProblem], session: Session, note_id: str, request: Publish) -> _Plan:
    state = ok(await session.env.store.read(lambda tx: _share_state(session, tx, note_id)))
    note, tracked, unsent = ok(state)
    screen = screen_of(session.env.settings, redacting=request.redact)
    if tracked is not None:
        rendered = ok(await render_edits(session, [(note, tracked)] if unsent else [], screen))
        return _Plan(note, tracked.path, ok(rendered[0]) if unsent else None)
    # The file's name is made from the note's names, so it is made after they are redacted.
    project, topic = (screen.cleaned(name or "") or None for name in (note.project, note.topic))
    paths = list(paths_for(evolve(note, project=project, topic=topic)))
    file = ok(render_note(note, paths[0], screen))
    taken = ok(await _contents_at(session, paths))
    return ok(_choose_path(session, file, paths, taken))


@fallible
async def _contents_at(
    ok: Ok[GitProblem | StoreProblem], session: Session, paths: list[str]
) -> dict[str, Content | None]:
    """Read the content at each path: the team's file, or else a note waiting to be pushed."""
    present = ok(await session.present(paths))

    def with_queued(tx: Transaction) -> dict[str, Content | None]:
        tracked = tx.records.get_many(TRACKED, map(session.team.key, paths)).values()
        queued = {at.path: content_of(note) for at in tracked if (note := tx.notes.get(at.note_id))}
        theirs = {each.path: each.said.content if each.said else None for each in present}
        return queued | theirs

    return ok(await session.env.store.read(with_queued))


def _choose_path(
    session: Session, file: NoteFile, paths: list[str], taken: dict[str, Content | None]
) -> Outcome[_Plan, PathTaken]:
    ours = file.said.content
    for path in paths:
        if path not in taken:
            return Success(_Plan(file.note, path, evolve(file, path=path)))
        theirs = taken[path]
        if theirs and theirs.text == ours.text:
            return Success(_Plan(file.note, path))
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
    """The result of unpublishing a note.

    `id` and `uri` identify the note, which is now personal. They are None if it was forgotten
    locally.
    """

    id: str | None
    uri: str | None
    team: str
    path: str
    commit: str | None


@operation(Unpublish, "writes", local=True)
@fallible
async def unpublish(ok: Ok[NoteProblem | SyncProblem], env: Env, request: Unpublish) -> Unpublished:
    """Take a note from its team, and make it a personal one.

    Teammates' copies are archived when they next sync. Git's history still has the text.

    $ threadnote share unpublish tn_5f0c2a9be1d34c77
    """
    note, team, path = ok(ok(await env.store.read(lambda tx: _shared_place(tx, request.uri))))
    if request.team not in (None, team):
        ok.fail(NotShareable(request.uri, f"belongs to the team {team!r}"))
    return ok(await in_session(env, team, lambda session: _unpublish(session, note, path, request)))


def _shared_place(tx: Transaction, ref: str) -> Outcome[tuple[Note | None, str, str], NoteProblem]:
    """Find a note's team and path, falling back on its former ones so that a retry works."""
    note = tx.notes.find(ref)
    uris = [note.uri, *reversed(note.aliases)] if note else [ref]
    place = next(filter(None, map(place_of, uris)), None)
    if place and is_note_path(place[1]):
        return Success((note, *place))
    return Failure(NotShareable(note.uri, "is not shared") if note else NoteNotFound(ref))


@fallible
async def _unpublish(
    ok: Ok[NoteProblem | PushProblem],
    session: Session,
    named: Note | None,
    path: str,
    request: Unpublish,
) -> Unpublished:
    def withdrawal(importer: Importer) -> Outcome[Delivery, NoteProblem]:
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

    @fallible
    async def prepare(ok: Ok[NoteProblem | PushProblem]) -> Delivery:
        if named is None and not ok(await session.present([path])):
            ok.fail(NoteNotFound(request.uri))
        return ok(ok(await session.write(withdrawal)))

    commit = ok(await session.deliver(prepare))
    note = ok(await session.env.store.read(lambda tx: named and tx.notes.get(named.id)))
    note_id, uri = (note.id, note.uri) if note else (None, None)
    return Unpublished(id=note_id, uri=uri, team=session.team.name, path=path, commit=commit)
