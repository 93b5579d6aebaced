"""Work sessions and the attempts made in them.

A formal session is started and ended by its agent. A virtual one opens with an agent's first tool
call, and is over once the agent falls idle or it has run too long. No timer closes it: whether it
is over is read from the clock.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.pure.knowledge.settings import KnowledgeSettings
from threadnote.pure.outcome import Blame, Problem
from threadnote.pure.search.similarity import cosine, term_counts

Ending: TypeAlias = Literal["success", "partial", "failure", "abandoned"]
AttemptOutcome: TypeAlias = Literal["rejected", "partial", "promising"]
NoteRole: TypeAlias = Literal["read", "created", "updated"]

CHARACTERS_PER_TOKEN = 3.5

_RECALLED_FROM = 0.2
_MOST_DEAD_ENDS = 5
_SAME_DEAD_END = 0.5


@frozen(kw_only=True)
class WorkSession:
    """A session of work on one task. `judged` are its guides that already have an outcome."""

    id: str
    agent: str
    started_at: datetime
    project: str | None = None
    virtual: bool = False
    task_type: str | None = None
    technologies: tuple[str, ...] = ()
    initial_approach: str | None = None
    final_approach: str | None = None
    outcome: Ending | None = None
    lessons: tuple[str, ...] = ()
    guides: tuple[str, ...] = ()
    judged: tuple[str, ...] = ()
    attempts: int = 0
    tool_calls: Mapping[str, int] = field(factory=dict, hash=False)
    last_call: datetime | None = None
    ended_at: datetime | None = None


@frozen(kw_only=True)
class SessionNote:
    session: str
    note: str
    role: NoteRole


@frozen(kw_only=True)
class Attempt:
    """One approach tried in a session. `confidence` is how much it is still worth mentioning."""

    session: str
    number: int
    approach: str
    outcome: AttemptOutcome
    at: datetime
    task_type: str | None = None
    project: str | None = None
    critique: str | None = None
    rationale: str | None = None
    note: str | None = None
    confidence: float = 0.5

    @property
    def id(self) -> str:
        return f"{self.session}#{self.number}"

    @property
    def lesson(self) -> str:
        return f"{self.approach} ({self.critique})" if self.critique else self.approach


@frozen
class NoOpenSession(Problem):
    """The session that was meant is unclear. `candidates` are the open ones to choose from."""

    code = "no_open_session"
    blame = Blame.MISSING

    wanted: str | None = None
    candidates: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        if self.candidates:
            return f"Several work sessions are open here. Name one: {', '.join(self.candidates)}."
        which = f"with the id {self.wanted!r:.80}" if self.wanted else "of yours"
        return f"No work session {which} is open. Start one first."


@frozen
class SessionNotFound(Problem):
    code = "session_not_found"
    blame = Blame.MISSING

    wanted: str

    @property
    def message(self) -> str:
        return f"No work session has the id {self.wanted!r:.80}. List the sessions."


def as_of(session: WorkSession, now: datetime, settings: KnowledgeSettings) -> WorkSession:
    """The session as it stands now. A virtual one that has timed out ends at its last call."""
    if not session.virtual or session.ended_at:
        return session
    last = session.last_call or session.started_at
    idle = now - last > timedelta(seconds=settings.idle_seconds)
    overdue = now - session.started_at >= timedelta(minutes=settings.session_minutes)
    return evolve(session, ended_at=last) if idle or overdue else session


def after_call(session: WorkSession, tool: str, now: datetime) -> WorkSession:
    calls = {**session.tool_calls, tool: session.tool_calls.get(tool, 0) + 1}
    return evolve(session, tool_calls=calls, last_call=now)


def dead_ends(attempts: Sequence[Attempt], plan: str, tokens: int) -> list[Attempt]:
    """The failed attempts that fit a budget: those most like the plan, then the newest."""
    wanted = term_counts(plan)
    failed = [a for a in attempts if a.outcome != "promising" and a.confidence >= _RECALLED_FROM]
    failed.sort(key=lambda a: (cosine(wanted, term_counts(a.lesson)), a.at, a.number), reverse=True)
    room = tokens * CHARACTERS_PER_TOKEN
    chosen: dict[str, Attempt] = {}
    for attempt in failed:
        key = attempt.approach.casefold()
        if key not in chosen and len(chosen) < _MOST_DEAD_ENDS and room > 0:
            chosen[key] = attempt
            room -= len(attempt.lesson)
    return list(chosen.values())


def nudged(attempt: Attempt, change: float) -> Attempt:
    return evolve(attempt, confidence=round(min(max(attempt.confidence + change, 0.0), 1.0), 4))


def repeats(attempt: Attempt, earlier: Sequence[Attempt]) -> Attempt | None:
    """Find the earliest rejected attempt from another session that this attempt repeated."""
    ours = term_counts(attempt.approach)
    same = [
        other
        for other in earlier
        if other.session != attempt.session
        and other.outcome == attempt.outcome == "rejected"
        and cosine(ours, term_counts(other.approach)) >= _SAME_DEAD_END
    ]
    return min(same, key=lambda other: (other.at, other.lesson), default=None)
