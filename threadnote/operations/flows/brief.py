"""brief and knowledge briefing: what to know at the start of a conversation."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.doubt.checked import tied_notes
from threadnote.operations.doubt.feedback import pinned_notes
from threadnote.operations.doubt.grounds import ids_with_grounds
from threadnote.operations.doubt.judge import NoteRecords, judge_all, judge_unexamined, look_up
from threadnote.operations.features.handoffs import latest_handoffs
from threadnote.operations.features.review.records import count_waiting, typed_by_user
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.notes import usage
from threadnote.operations.notes.scope import Scoped, active_in
from threadnote.operations.operation import operation
from threadnote.operations.project_names import parent_project_hints, project_asked, project_of
from threadnote.operations.repository.branches import versions_here, versions_in_force
from threadnote.pure.briefing.brief import (
    Briefing,
    in_turn,
    last_handoff,
    mention,
    rules_that_fit,
    unapproved_that_fit,
)
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.text import is_snapshot, was_taken_in
from threadnote.pure.hooks.prompts import bare_words, is_in
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import Judgement, origin_of
from threadnote.pure.outcome import Outcome
from threadnote.pure.shape import Spec

# More standing rules than this could not fit, however short.
_MOST_RULES = 60
_MOST_PREFERENCES = 1000
_MOST_DOUBTFUL = 5
_MOST_CHECKED = 2000
_DIGEST_CANDIDATES = 500
# The first batch holds the notes to be shown. It is small so that a busy machine finishes it.
_CHECKED_FIRST, _CHECKED_AT_ONCE = 20, 100
_CHECKING_SECONDS = 3.0
_RULES_SECONDS = 1.0


class _Reader(NamedTuple):
    """The audience of a brief.

    `loaded` is the text that an agent's client has already loaded, which the brief need not repeat.
    """

    session: str | None = None
    is_agent: bool = False
    loaded: str = ""


class _Rules(NamedTuple):
    """The standing rules in order of priority for the brief's limited space, and the pinned ids."""

    notes: list[Note]
    pinned: frozenset[str]
    total: int
    unapproved: tuple[str, ...]


@frozen(kw_only=True)
class Brief:
    project: Project = None
    session: Annotated[
        str | None,
        Spec(
            "A conversation that goes on: only its own snapshot is shown.", maximum=limits.MAX_NAME
        ),
    ] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(Brief, "reads")
async def brief(env: Env, request: Brief) -> Outcome[Briefing, StoreProblem]:
    """Show the last handoff, your standing rules, and the notes in doubt.

    It is what a hook gives an agent when a session starts. The rules are your preferences and the
    pinned notes, this project's and the global ones.

    $ threadnote brief
    """
    where = Scoped(project=request.project, cwd=request.cwd)
    return await _briefing(env, where, _Reader(request.session))


@operation(Scoped, "reads")
async def knowledge_briefing(env: Env, request: Scoped) -> Outcome[Briefing, StoreProblem]:
    """Show the brief, and then the best notes and guides that fit the configured budgets.

    Notes go by 0.7 of their confidence and 0.3 of their recency. One that is false, unchecked or
    untrusted is left out.

    $ threadnote knowledge briefing --project shop
    """
    await usage.flush_reads(env)
    return await _briefing(env, request, _Reader(), digest=True)


async def brief_for_agent(
    env: Env, cwd: Path | None, session: str | None, loaded: str
) -> Outcome[Briefing, StoreProblem]:
    """Build the brief for a session's start. Another session's snapshot is named but not quoted."""
    return await _briefing(env, Scoped(cwd=cwd), _Reader(session, is_agent=True, loaded=loaded))


@fallible
async def rules_for_agent(ok: Ok[StoreProblem], env: Env, loaded: str) -> Briefing:
    """A brief that has only the standing rules."""
    repository, now = env.repository, env.time.now()
    versions = await versions_here(env, repository)

    def read(tx: Transaction) -> tuple[str | None, _Rules, NoteRecords]:
        project = project_of(tx, None, repository)
        rules = _rules(tx, project, now, loaded)
        return (
            project,
            rules,
            look_up(tx, versions_in_force(tx, rules.notes, versions), project, now),
        )

    project, rules, recorded = ok(await env.store.read(read))
    judged, _ = await _judge_in_time(env, recorded, repository, _RULES_SECONDS)
    empty = Briefing(project=project, branch=None, at=now, notes=0, handoff=None, snapshot=None)
    return _with_rules(empty, rules, recorded, judged)


@fallible
async def _briefing(
    ok: Ok[StoreProblem], env: Env, where: Scoped, reader: _Reader, *, digest: bool = False
) -> Briefing:
    repository, now = env.repository, env.time.now()
    versions = await versions_here(env, repository)

    def read(tx: Transaction) -> tuple[Briefing, _Rules, list[Note], NoteRecords, int]:
        project = project_asked(tx, env, where)
        rules = _rules(tx, project, now, reader.loaded)
        best = _digest_candidates(tx, project, now) if digest else []
        suspects, passed_over = _suspects(tx, project)
        notes = {note.id: note for note in (*rules.notes, *best, *suspects)}
        stored = _stored(env, tx, project, where.cwd, reader)
        recorded = look_up(tx, versions_in_force(tx, list(notes.values()), versions), project, now)
        return stored, rules, versions_in_force(tx, best, versions), recorded, passed_over

    briefing, rules, best, recorded, passed_over = ok(await env.store.read(read))
    judged, unchecked = await _judge_in_time(env, recorded, repository, _CHECKING_SECONDS)
    briefing = _with_rules(briefing, rules, recorded, judged)
    shown = {each.id for each in (*briefing.rules, *briefing.pinned)}
    doubted = [note for note in recorded.notes if judged[note.id].doubted and note.id not in shown]
    doubted.sort(key=lambda note: -judged[note.id].doubt)
    # Being in doubt is not reason enough to show an agent a note that others wrote.
    ours = [note for note in doubted if origin_of(note) is None]
    left = passed_over + len(unchecked)
    warning = f"{left:,} notes with citations were not checked; run `threadnote check`."
    briefing = evolve(
        briefing,
        doubtful=tuple(mention(note, judged[note.id]) for note in ours[:_MOST_DOUBTFUL]),
        doubtful_total=len(doubted),
        unchecked=sum(it.code.has_changed and not it.doubted for it in judged.values()),
        warnings=(*briefing.warnings, warning) if left else briefing.warnings,
    )
    if not digest:
        return briefing
    sound = [note for note in best if judged[note.id].is_sound]
    return ok(await env.store.read(partial(_with_digest, briefing, sound)))


def _rules(tx: Transaction, project: str | None, now: datetime, loaded: str) -> _Rules:
    """Collect the pinned notes and the project's and global preferences, each newest first."""
    pinned = {note.id: note for note in pinned_notes(tx, project)}
    selection = Selection(projects=[project, None], kind="preference", statuses=["active"])
    preferences = [
        note
        for note in tx.notes.newest(selection, _MOST_PREFERENCES)
        if note.id not in pinned
        and note.trust != "untrusted"
        and (note.valid_from or now) <= now <= (note.valid_to or now)
        and not is_in(loaded, note.text)
    ]
    own = [note for note in preferences if note.project]
    common = [note for note in preferences if not note.project]
    notes = in_turn([*pinned.values()], own, common)
    typed = [each.proposal.text for each in typed_by_user(tx, project)]
    # The agent may have stored a correction as a rule in the meantime.
    known = bare_words(" ".join(note.text for note in notes)) + loaded if typed else ""
    unapproved = unapproved_that_fit(text for text in typed if not is_in(known, text))
    return _Rules(notes[:_MOST_RULES], frozenset(pinned), len(notes), unapproved)


def _with_rules(
    briefing: Briefing, rules: _Rules, recorded: NoteRecords, judged: Mapping[str, Judgement]
) -> Briefing:
    here = {note.id: note for note in recorded.notes}
    notes = (here[note.id] for note in rules.notes if note.id in here)
    shown = rules_that_fit(((it, judged[it.id]) for it in notes), rules.unapproved).values()
    return evolve(
        briefing,
        rules=tuple(each for each in shown if each.id not in rules.pinned),
        rules_total=rules.total - len(rules.pinned),
        pinned=tuple(each for each in shown if each.id in rules.pinned),
        pinned_total=len(rules.pinned),
        unapproved=rules.unapproved,
    )


def _stored(
    env: Env, tx: Transaction, project: str | None, cwd: Path | None, reader: _Reader
) -> Briefing:
    """Build the part of a brief that comes straight from the store, without judging any note."""
    is_here = project == project_of(tx, None, env.repository)
    repository = env.repository if is_here else None
    branch = checked_out_branch(repository) if repository else None
    handoffs = latest_handoffs(tx, [project], branch)
    handoff = next((note for note in handoffs if not is_snapshot(note)), None)
    own = next((it for it in handoffs if is_snapshot(it) and it.session == reader.session), None)
    if is_here and cwd is not None:
        handoffs = [it for it in handoffs if it is handoff or was_taken_in(it, repository, cwd)]
    later = next((it for it in handoffs[:1] if is_snapshot(it)), None)
    # A session gets its own snapshot, even if another session has written a handoff since.
    if reader.session and own:
        snapshot = kept if (kept := last_handoff(own)).said else None
    elif reader.is_agent and later:
        snapshot = evolve(last_handoff(later), said=()) if later is not own else last_handoff(later)
    else:
        snapshot = last_handoff(later) if later and not reader.session else None
    return Briefing(
        project=project,
        branch=branch,
        at=env.time.now(),
        notes=tx.notes.count(Selection(projects=[project, None], statuses=["active"])),
        handoff=last_handoff(handoff) if handoff else None,
        snapshot=snapshot,
        waiting=count_waiting(tx, project),
        warnings=parent_project_hints(env, tx, repository) if repository else (),
    )


def _suspects(tx: Transaction, project: str | None) -> tuple[list[Note], int]:
    """Return the latest notes that could be in doubt, and how many tied notes were left out."""
    tied, left = tied_notes(tx, project, _MOST_CHECKED)
    others = tx.notes.get_many(sorted(ids_with_grounds(tx, _MOST_CHECKED))).values()
    ours = (note for note in others if note.status == "active" and note.project in (project, None))
    return [*(note for note in tied if note.project in (project, None)), *ours], left


async def _judge_in_time(
    env: Env, recorded: NoteRecords, repository: Repository | None, seconds: float
) -> tuple[dict[str, Judgement], set[str]]:
    """Judge notes under a time limit, because an agent is waiting.

    Returns a judgement for every note, and the ids of those whose code was not checked in time.
    """
    judged, size = judge_unexamined(recorded), _CHECKED_FIRST
    waiting = [note for note in recorded.notes if recorded.is_tied(note)]
    with move_on_after(env.time, seconds):
        while batch := waiting[:size]:
            judged |= await judge_all(env, recorded._replace(notes=batch), repository)
            waiting, size = waiting[size:], _CHECKED_AT_ONCE
    return judged, {note.id for note in waiting}


def _digest_candidates(tx: Transaction, project: str | None, now: datetime) -> list[Note]:
    """Select the recently written or used notes, since no others can score well in the digest."""
    from threadnote.operations.notes.standings import STANDINGS

    notes = {note.id: note for note in tx.notes.newest(active_in(project), _DIGEST_CANDIDATES)}
    for each in [None] if project is None else [project, ""]:
        notes |= tx.notes.get_many(tx.records.newest(STANDINGS, each, limit=_DIGEST_CANDIDATES))
    return [
        note
        for note in notes.values()
        if note.status == "active"
        and note.trust != "untrusted"
        and note.kind != "smoke"
        and (project is None or note.project in (project, None))
        and (note.valid_from or now) <= now <= (note.valid_to or now)
    ]


def _with_digest(briefing: Briefing, notes: Sequence[Note], tx: Transaction) -> Briefing:
    # Imported here, since the hook that starts every conversation wants no digest.
    from threadnote.operations.features.knowledge.guide_records import all_reports
    from threadnote.operations.notes.standings import settings_in, standings_of
    from threadnote.pure.briefing.digest import compose, headlines, in_order

    now, settings = briefing.at, settings_in(tx)
    standings = standings_of(tx, notes, now)
    rated = in_order(((note, standings[note.id].confidence) for note in notes), now)
    text, full, indexed = compose(rated, all_reports(tx), now, settings)
    titles = headlines(rated, settings.instruction_tokens)
    return evolve(briefing, text=text, headlines=titles, full=tuple(full), indexed=tuple(indexed))
