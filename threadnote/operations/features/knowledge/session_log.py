"""session list, show and track: look at work sessions, and keep the virtual ones."""

from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge import session_records
from threadnote.operations.features.knowledge.session_records import Agent
from threadnote.operations.fields import Cwd, Project, Ref, as_optional_path
from threadnote.operations.notes import scope
from threadnote.operations.notes.standings import settings_in
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.knowledge.guides import joined
from threadnote.pure.knowledge.sessions import (
    Attempt,
    NoteRole,
    SessionNote,
    SessionNotFound,
    WorkSession,
    after_call,
    as_of,
)
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.outcome import Failure, Outcome, Success, flattened
from threadnote.pure.paging import next_offset
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class ListSessions(scope.Paged):
    virtual: Annotated[bool, Spec("List those that were tracked from tool calls instead.")] = False


@frozen(kw_only=True)
class Sessions:
    sessions: tuple[WorkSession, ...]
    total: int
    next_offset: int | None
    project: str | None


@operation(ListSessions, "reads")
async def list_sessions(env: Env, request: ListSessions) -> Outcome[Sessions, StoreProblem]:
    """List work sessions, the latest first.

    $ threadnote session list --virtual
    """
    collection = session_records.VIRTUAL if request.virtual else session_records.FORMAL

    def page(tx: Transaction, project: str | None) -> Sessions:
        found = scope.newest_in(
            tx, collection, project, lambda each: each.started_at, request.limit, request.offset
        )
        total, settings = scope.count_in(tx, collection, project), settings_in(tx)
        return Sessions(
            sessions=tuple(as_of(each, env.time.now(), settings) for each in found),
            total=total,
            next_offset=next_offset(request.offset, len(found), total),
            project=project,
        )

    return await scope.read_in(env, request, page)


@frozen
class ReadSession:
    id: Annotated[str, Spec("The session's id.", minimum=1, maximum=200)]


@frozen(kw_only=True)
class SessionReport:
    session: WorkSession
    attempts: tuple[Attempt, ...]
    notes: tuple[SessionNote, ...]


@operation(ReadSession, "reads")
async def read_session(
    env: Env, request: ReadSession
) -> Outcome[SessionReport, SessionNotFound | StoreProblem]:
    """Show one work session, with its attempts and the notes that it read and wrote.

    $ threadnote session show s5f0c2a9be1d3
    """

    def find(tx: Transaction) -> Outcome[SessionReport, SessionNotFound]:
        if (session := session_records.get_session(tx, tidy_name(request.id))) is None:
            return Failure(SessionNotFound(request.id))
        return Success(
            SessionReport(
                session=as_of(session, env.time.now(), settings_in(tx)),
                attempts=tuple(session_records.attempts_of(tx, session.id)),
                notes=tuple(session_records.notes_of(tx, session.id)),
            )
        )

    return flattened(await env.store.read(find))


@frozen(kw_only=True)
class TrackCall:
    tool: Annotated[str, Spec("The tool that was called.", minimum=1, maximum=100)] = field(
        kw_only=False
    )
    notes: Annotated[Sequence[Ref], Spec("A note that it touched.", maximum=200)] = ()
    role: Annotated[NoteRole, Spec("What it did with the notes.")] = "read"
    project: Project = None
    agent: Agent = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(TrackCall, "writes")
async def track_call(env: Env, request: TrackCall) -> Outcome[WorkSession, StoreProblem]:
    """Count a tool call towards an agent's sessions, and give its virtual one.

    A virtual session opens with the first call, and ends after two idle minutes or half an hour.

    $ threadnote session track edit_file --agent reviewer
    """
    call = scrub(request)[0]
    owner, repository = (
        session_records.owner_of(env, call.agent, call.cwd),
        env.repository,
    )

    def track(tx: Transaction) -> Outcome[WorkSession, StoreProblem]:
        now, settings = env.time.now(), settings_in(tx)
        sessions = [as_of(each, now, settings) for each in session_records.unended(tx, owner.name)]
        for timed_out in (each for each in sessions if each.ended_at):
            session_records.put_session(tx, timed_out)
        formal = [each for each in sessions if not each.virtual]
        virtual = next((each for each in sessions if each.virtual and not each.ended_at), None)
        virtual = virtual or WorkSession(
            id=f"vs_{env.ids.hex(12)}",
            agent=owner.name,
            started_at=now,
            project=project_of(tx, call.project, repository),
            virtual=True,
        )
        technologies = joined(virtual.technologies, *(each.technologies for each in formal))
        virtual = evolve(virtual, technologies=technologies)
        ids = [note.id for ref in call.notes if (note := tx.notes.find(ref))]
        counted = [after_call(each, tidy_name(call.tool), now) for each in (virtual, *formal)]
        for session in counted:
            session_records.put_session(tx, session)
            session_records.touch(tx, session.id, call.role, ids)
        return Success(counted[0])

    return await env.store.write(track)
