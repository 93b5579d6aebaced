"""Reading and writing work sessions, their attempts and their owners, within a transaction."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.standings import settings_in
from threadnote.pure.knowledge.sessions import (
    Attempt,
    NoOpenSession,
    NoteRole,
    SessionNote,
    WorkSession,
    as_of,
)
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

FORMAL = Collection("knowledge.session", WorkSession)
VIRTUAL = Collection("knowledge.virtual_session", WorkSession)
SESSION_NOTES = Collection("knowledge.session_note", SessionNote)
ATTEMPTS = Collection("knowledge.attempt", Attempt)
# The ids of the sessions that have not been ended, keyed by agent and session.
_OPEN = Collection("local.knowledge.open_session", str)

Agent = Annotated[
    str | None, Spec("Whose session; by default THREADNOTE_AGENT_ID's.", minimum=1, maximum=200)
]
SessionId = Annotated[str | None, Spec("The session's id, if not your open one.", maximum=200)]


class Owner(NamedTuple):
    """The agent that owns a session. `shared` means that other agents may use the same name."""

    name: str
    shared: bool


def owner_of(env: Env, agent: str | None, cwd: Path | None) -> Owner:
    """Identify the agent that is calling.

    An unnamed agent is identified by its folder if `cwd` is given, since each command is a new
    client. Otherwise it is identified by its client.
    """
    if named := agent or env.settings.agent:
        return Owner(scrub(tidy_name(named))[0], shared=False)
    if cwd is not None:
        repository = env.repository
        return Owner(
            f"shell-{short_hash(str(repository.root if repository else cwd))}", shared=True
        )
    return Owner(env.shared(Owner, lambda: f"client-{env.ids.hex(12)}"), shared=False)


def put_session(tx: Transaction, session: WorkSession) -> None:
    tx.records.put(
        VIRTUAL if session.virtual else FORMAL,
        session.id,
        session,
        scope=session.project or "",
        at=session.started_at,
    )
    if session.ended_at:
        tx.records.delete(_OPEN, f"{session.agent}\t{session.id}")
    else:
        tx.records.put(_OPEN, f"{session.agent}\t{session.id}", session.id)


def get_session(tx: Transaction, session_id: str) -> WorkSession | None:
    return tx.records.get(FORMAL, session_id) or tx.records.get(VIRTUAL, session_id)


def unended(tx: Transaction, agent: str) -> list[WorkSession]:
    found = (get_session(tx, each) for each in tx.records.scan(_OPEN, f"{agent}\t").values())
    return [session for session in found if session]


def sessions_of(tx: Transaction, agent: str, now: datetime) -> list[WorkSession]:
    """An agent's open sessions, formal and virtual."""
    settings = settings_in(tx)
    return [each for each in unended(tx, agent) if not as_of(each, now, settings).ended_at]


def open_session(
    tx: Transaction, agent: str, session_id: str | None
) -> Outcome[WorkSession, NoOpenSession]:
    """Find the open formal session with the given id, or else the agent's only open one."""
    if session_id:
        named = tx.records.get(FORMAL, tidy_name(session_id))
        return (
            Success(named) if named and not named.ended_at else Failure(NoOpenSession(session_id))
        )
    own = [session for session in unended(tx, agent) if not session.virtual]
    if len(own) == 1:
        return Success(own[0])
    return Failure(NoOpenSession(candidates=tuple(session.id for session in own)))


def touch(tx: Transaction, session_id: str, role: NoteRole, note_ids: Iterable[str]) -> None:
    for note_id in note_ids:
        record = SessionNote(session=session_id, note=note_id, role=role)
        tx.records.put(SESSION_NOTES, f"{session_id}\t{role}\t{note_id}", record, about=[note_id])


def notes_of(tx: Transaction, session_id: str) -> list[SessionNote]:
    return list(tx.records.scan(SESSION_NOTES, f"{session_id}\t").values())


def attempt_key(attempt: Attempt) -> str:
    return f"{attempt.session}\t{attempt.number:06}"


def put_attempt(tx: Transaction, attempt: Attempt) -> None:
    about = [attempt.note] if attempt.note else []
    scope = attempt.project or ""
    tx.records.put(ATTEMPTS, attempt_key(attempt), attempt, scope=scope, at=attempt.at, about=about)


def attempts_of(tx: Transaction, session_id: str) -> list[Attempt]:
    return list(tx.records.scan(ATTEMPTS, f"{session_id}\t").values())
