"""session start, attempt and end: formal work sessions."""

from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge import guide_records, session_records
from threadnote.operations.features.knowledge.session_records import Agent, SessionId
from threadnote.operations.features.knowledge.suggestions import awaiting_answer, offer
from threadnote.operations.fields import Cwd, Project, a_note, as_optional_path
from threadnote.operations.flows.browse import Found, found_of, matches
from threadnote.operations.notes import scope
from threadnote.operations.notes.standings import settings_in
from threadnote.operations.notes.usage import count_reads
from threadnote.operations.notes.write import write_draft
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.guides import GuideReport, credited, fitting, is_weak, joined
from threadnote.pure.knowledge.sessions import (
    Attempt,
    AttemptOutcome,
    Ending,
    NoOpenSession,
    WorkSession,
    dead_ends,
    nudged,
    repeats,
)
from threadnote.pure.knowledge.upkeep import Suggestion, for_weak_guide, suggestion_id
from threadnote.pure.memory.draft import Draft, tidy_name, vet
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec
from threadnote.pure.trust.standing import BOOST, DAILY_DECAY

_MAX_TEXT = 4000
_BROUGHT_UP = 3
_ATTEMPTS_KEPT_IN_MIND = 500

Text = Annotated[str, Spec(maximum=_MAX_TEXT)]
Technology = Annotated[str, Spec(maximum=100)]


@frozen(kw_only=True)
class StartSession:
    task_type: Annotated[
        str, Spec("The sort of work, such as debugging or refactoring.", minimum=1, maximum=200)
    ] = field(kw_only=False)
    technologies: Annotated[Sequence[Technology], Spec("What it involves.", maximum=50)] = ()
    approach: Annotated[str | None, Spec("Your plan.", maximum=_MAX_TEXT)] = None
    project: Project = None
    agent: Agent = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Started:
    """A new session, with the dead ends, guides and notes that bear on it.

    `abandoned` is this agent's earlier session, if it was still open.
    """

    session: WorkSession
    dead_ends: tuple[Attempt, ...]
    guides: tuple[GuideReport, ...]
    notes: tuple[Found, ...]
    suggestions: tuple[Suggestion, ...]
    abandoned: str | None
    redacted: tuple[str, ...]


@operation(StartSession, "writes")
@fallible
async def start_session(ok: Ok[Invalid | StoreProblem], env: Env, request: StartSession) -> Started:
    """Start a work session, and get the dead ends, guides and notes that bear on it.

    $ threadnote session start debugging --technology postgres --approach "Look at the locks"
    """
    asked, redacted = scrub(request)
    if not (task_type := tidy_name(asked.task_type).lower()):
        return ok(invalid("task_type", "must not be empty"))
    plan = " ".join((task_type, *asked.technologies, asked.approach or ""))
    recalled = ok(await matches(env, scope.Scoped(project=asked.project, cwd=asked.cwd), plan, 0))
    owner = session_records.owner_of(env, asked.agent, asked.cwd)
    repository = env.repository

    def start(tx: Transaction) -> Outcome[Started, StoreProblem]:
        now = env.time.now()
        session = WorkSession(
            id=f"s{env.ids.hex(12)}",
            agent=owner.name,
            started_at=now,
            project=claim_project(tx, asked.project, repository),
            task_type=task_type,
            technologies=joined(asked.technologies),
            initial_approach=asked.approach,
        )
        abandoned = None
        for earlier in [] if owner.shared else session_records.unended(tx, owner.name):
            if not earlier.virtual:
                session_records.put_session(tx, evolve(earlier, outcome="abandoned", ended_at=now))
                abandoned = earlier.id
        session_records.put_session(tx, session)
        notes = found_of(tx, recalled.results, now)[:_BROUGHT_UP]
        session_records.touch(tx, session.id, "read", (each.note.id for each in notes))
        return Success(
            Started(
                session=session,
                dead_ends=_bring_up_dead_ends(tx, session, plan),
                guides=tuple(fitting(plan, guide_records.all_reports(tx))[:_BROUGHT_UP]),
                notes=tuple(notes),
                suggestions=awaiting_answer(tx, session.project)[:_BROUGHT_UP],
                abandoned=abandoned,
                redacted=redacted,
            )
        )

    started = await env.store.write(start)
    if isinstance(started, Success):
        count_reads(env, [each.note.id for each in started.unwrap().notes])
    return ok(started)


def _earlier_attempts(tx: Transaction, session: WorkSession) -> list[Attempt]:
    return scope.newest_in(
        tx, session_records.ATTEMPTS, session.project, lambda each: each.at, _ATTEMPTS_KEPT_IN_MIND
    )


def _bring_up_dead_ends(tx: Transaction, session: WorkSession, plan: str) -> tuple[Attempt, ...]:
    """Pick the dead ends to show from earlier sessions with the same task type.

    The chosen attempts are boosted, and the rest decay.
    """
    attempts = [a for a in _earlier_attempts(tx, session) if a.task_type == session.task_type]
    chosen = dead_ends(attempts, plan, settings_in(tx).continuity_tokens)
    for attempt in attempts:
        session_records.put_attempt(
            tx, nudged(attempt, BOOST if attempt in chosen else -DAILY_DECAY)
        )
    return tuple(chosen)


@frozen(kw_only=True)
class RecordAttempt:
    approach: Annotated[str, Spec("What you tried.", minimum=1, maximum=_MAX_TEXT)] = field(
        kw_only=False
    )
    outcome: Annotated[AttemptOutcome, Spec("How it went.")] = "rejected"
    critique: Annotated[str | None, Spec("Why it failed.", maximum=_MAX_TEXT)] = None
    rationale: Annotated[str | None, Spec("Why you tried it.", maximum=_MAX_TEXT)] = None
    note: Annotated[str | None, a_note("A note that it built on.", minimum=None)] = None
    session: SessionId = None
    agent: Agent = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Attempted:
    """A recorded attempt.

    A dead end met a second time is added as a pitfall to the guide named in `guide` or, failing
    that, stored as a note whose id is `warning`.
    """

    id: str
    attempt: Attempt
    guide: str | None = None
    warning: str | None = None
    redacted: tuple[str, ...] = ()


@operation(RecordAttempt, "writes")
async def record_attempt(
    env: Env, request: RecordAttempt
) -> Outcome[Attempted, NoOpenSession | NoteNotFound | StoreProblem]:
    """Record something that you tried. Dead ends come back when such work next starts.

    $ threadnote session attempt "Raise the pool size" --critique "The locks remained"
    """
    asked, redacted = scrub(request)
    owner = session_records.owner_of(env, asked.agent, asked.cwd)

    @fallible
    def record(ok: Ok[NoOpenSession | NoteNotFound], tx: Transaction) -> Attempted:
        found = ok(session_records.open_session(tx, owner.name, asked.session))
        note = tx.notes.find(asked.note) if asked.note else None
        if asked.note and not note:
            ok.fail(NoteNotFound(asked.note))
        session = evolve(found, attempts=found.attempts + 1)
        attempt = Attempt(
            session=session.id,
            number=session.attempts,
            approach=asked.approach,
            outcome=asked.outcome,
            at=env.time.now(),
            task_type=session.task_type,
            project=session.project,
            critique=asked.critique,
            rationale=asked.rationale,
            note=note.id if note else None,
        )
        done = Attempted(id=attempt.id, attempt=attempt, redacted=redacted)
        if first := repeats(attempt, _earlier_attempts(tx, session)):
            done = _warn_of(env, tx, session, first, done)
        session_records.put_session(tx, session)
        session_records.put_attempt(tx, attempt)
        return done

    return await env.store.write(record)


def _warn_of(
    env: Env, tx: Transaction, session: WorkSession, first: Attempt, done: Attempted
) -> Attempted:
    """Record a repeated dead end as a guide's pitfall, or else as a warning note.

    It uses the first attempt's wording, so that a third occurrence adds nothing new.
    """
    for name in (*session.guides, *map(str.lower, session.technologies)):
        if guide := tx.records.get(guide_records.GUIDES, name):
            guide_records.put_guide(
                tx, evolve(guide, pitfalls=joined(guide.pitfalls, [first.lesson]))
            )
            return evolve(done, guide=guide.name)
    text = f"Dead end, met more than once: {first.lesson}"
    vetted = vet(Draft(text=text, project=session.project, type="warning")).unwrap()
    return evolve(done, warning=write_draft(env, tx, vetted).unwrap().note.id)


@frozen(kw_only=True)
class EndSession:
    outcome: Annotated[Ending, Spec("How the work turned out.")] = field(kw_only=False)
    approach: Annotated[str | None, Spec("What worked in the end.", maximum=_MAX_TEXT)] = None
    lessons: Annotated[Sequence[Text], Spec("What you learned.", maximum=50)] = ()
    session: SessionId = None
    agent: Agent = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Ended:
    session: WorkSession
    suggestions: tuple[Suggestion, ...]
    redacted: tuple[str, ...]


@operation(EndSession, "writes")
async def end_session(
    env: Env, request: EndSession
) -> Outcome[Ended, NoOpenSession | StoreProblem]:
    """End a work session. Its outcome is credited to the guides that it used.

    $ threadnote session end success --lesson "Look at pg_locks first"
    """
    asked, redacted = scrub(request)
    owner = session_records.owner_of(env, asked.agent, asked.cwd)

    @fallible
    def end(ok: Ok[NoOpenSession], tx: Transaction) -> Ended:
        found = ok(session_records.open_session(tx, owner.name, asked.session))
        now = env.time.now()
        session = evolve(
            found,
            outcome=asked.outcome,
            final_approach=asked.approach,
            lessons=joined(asked.lessons),
            ended_at=now,
        )
        session_records.put_session(tx, session)
        advice = []
        for guide in tx.records.get_many(guide_records.GUIDES, session.guides).values():
            guide = guide if guide.name in session.judged else credited(guide, asked.outcome)
            guide_records.put_guide(tx, guide)
            if is_weak(guide):
                advice.append(for_weak_guide(guide))
        wrote = any(each.role != "read" for each in session_records.notes_of(tx, session.id))
        if session.lessons and not wrote:
            advice.append(_keep_lessons(session))
        return Ended(session=session, suggestions=offer(tx, advice, now), redacted=redacted)

    return await env.store.write(end)


def _keep_lessons(session: WorkSession) -> Suggestion:
    lesson = opening(session.lessons[0], 120)
    return Suggestion(
        id=suggestion_id("session", session.id),
        kind="session",
        priority="medium",
        message=f"Recall will not find {lesson!r} until it is stored as a note.",
        action="threadnote remember --type lesson TEXT",
        session=session.id,
        project=session.project,
    )
