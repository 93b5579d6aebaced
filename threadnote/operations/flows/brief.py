"""brief and knowledge briefing: what to know at the start of a conversation."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.doubt.checked import tied_notes
from threadnote.operations.doubt.feedback import pinned_notes
from threadnote.operations.doubt.grounds import ids_with_grounds
from threadnote.operations.doubt.judge import NoteRecords, judge_all, look_up
from threadnote.operations.features.handoffs import latest_handoffs
from threadnote.operations.features.review.records import count_waiting
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.notes import usage
from threadnote.operations.notes.scope import Scoped, active_in
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_asked, project_of
from threadnote.operations.repository.branches import as_here, versions_here
from threadnote.pure.briefing.brief import Briefing, last_handoff, mention
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.text import is_snapshot
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import Judgement, origin_of
from threadnote.pure.outcome import Outcome
from threadnote.pure.shape import Spec
from threadnote.pure.trust.judgement import NO_GROUNDS, judge

_MOST_PINNED = 8
_MOST_DOUBTFUL = 5
_MOST_CHECKED = 2000
_DIGEST_CANDIDATES = 500
_CHECKED_AT_ONCE = 100
_CHECKING_SECONDS = 3.0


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
    """Show the last handoff, the pinned notes, and the notes in doubt.

    It is what a hook gives an agent when a session starts.

    $ threadnote brief
    """
    where = Scoped(project=request.project, cwd=request.cwd)
    return await _briefing(env, where, digest=False, session=request.session)


@operation(Scoped, "reads")
async def knowledge_briefing(env: Env, request: Scoped) -> Outcome[Briefing, StoreProblem]:
    """Show the brief, and then the best notes and guides that fit the configured budgets.

    Notes go by 0.7 of their confidence and 0.3 of their recency. One that is doubted or untrusted
    is left out.

    $ threadnote knowledge briefing --project shop
    """
    await usage.catch_up(env)
    return await _briefing(env, request, digest=True)


@fallible
async def _briefing(
    ok: Ok[StoreProblem], env: Env, where: Scoped, *, digest: bool, session: str | None = None
) -> Briefing:
    repository, now = env.repository, env.time.now()
    branch = checked_out_branch(repository) if repository else None
    versions = await versions_here(env, repository)

    def read(tx: Transaction) -> tuple[Briefing, list[Note], list[Note], NoteRecords, int]:
        project = project_asked(tx, env, where)
        here = project == project_of(tx, None, repository)
        pinned = pinned_notes(tx, project)
        best = _digest_candidates(tx, project, now) if digest else []
        suspects, passed_over = _suspects(tx, project)
        notes = {note.id: note for note in (*pinned[:_MOST_PINNED], *best, *suspects)}
        stored = _stored(tx, project, branch if here else None, now, len(pinned), session)
        if repository and here:
            stored = evolve(stored, warnings=parent_project_hints(env, tx, repository))
        recorded = look_up(tx, as_here(tx, list(notes.values()), versions), project, now)
        pinned, best = (as_here(tx, each, versions) for each in (pinned[:_MOST_PINNED], best))
        return stored, pinned, best, recorded, passed_over

    briefing, pinned, best, recorded, passed_over = ok(await env.store.read(read))
    judged, unchecked = await _judge_in_time(env, recorded, repository)
    doubted = [note for note in recorded.notes if judged[note.id].doubted and note not in pinned]
    doubted.sort(key=lambda note: -judged[note.id].doubt)
    # What others wrote is not put before an agent only because it is doubtful.
    ours = [note for note in doubted if origin_of(note) is None]
    left = passed_over + len(unchecked)
    warning = f"{left:,} notes with citations were not checked; run `threadnote check`."
    briefing = evolve(
        briefing,
        pinned=tuple(mention(note, judged[note.id]) for note in pinned),
        doubtful=tuple(mention(note, judged[note.id]) for note in ours[:_MOST_DOUBTFUL]),
        doubtful_total=len(doubted),
        warnings=(*briefing.warnings, warning) if left else briefing.warnings,
    )
    if not digest:
        return briefing
    sound = [note for note in best if not judged[note.id].doubted and note.id not in unchecked]
    return ok(await env.store.read(partial(_with_digest, briefing, sound)))


def _stored(
    tx: Transaction,
    project: str | None,
    branch: str | None,
    now: datetime,
    pins: int,
    session: str | None,
) -> Briefing:
    handoffs = latest_handoffs(tx, [project], branch)
    if session:
        handoffs = [note for note in handoffs if not is_snapshot(note) or note.session == session]
    handoff = next((note for note in handoffs if not is_snapshot(note)), None)
    # Its own last words matter to a conversation, whatever another has handed off since.
    handoffs.sort(key=lambda note: not (session and is_snapshot(note)))
    snapshot = handoffs[0] if handoffs and handoffs[0] is not handoff else None
    return Briefing(
        project=project,
        branch=branch,
        at=now,
        notes=tx.notes.count(Selection(projects=[project, None], statuses=["active"])),
        handoff=last_handoff(handoff) if handoff else None,
        snapshot=last_handoff(snapshot) if snapshot else None,
        pinned=(),
        pinned_total=pins,
        waiting=count_waiting(tx, project),
    )


def parent_project_hints(env: Env, tx: Transaction, repository: Repository) -> tuple[str, ...]:
    """In a submodule, which is a project of its own, point to its parent project's notes."""
    parent = env.repositories.find(repository.root.parent)
    if parent is None or not repository.common_dir.is_relative_to(parent.common_dir):
        return ()
    project = project_of(tx, None, parent)
    count = tx.notes.count(Selection(projects=[project], statuses=["active"]))
    said = f"The parent of this submodule has notes too ({count:,}): recall with project={project}."
    return (said,) if count and parent.common_dir != repository.common_dir else ()


def _suspects(tx: Transaction, project: str | None) -> tuple[list[Note], int]:
    """The latest notes that could be in doubt, and how many tied to code are not among them."""
    tied, left = tied_notes(tx, project, _MOST_CHECKED)
    others = tx.notes.get_many(sorted(ids_with_grounds(tx, _MOST_CHECKED))).values()
    ours = (note for note in others if note.status == "active" and note.project in (project, None))
    return [*(note for note in tied if note.project in (project, None)), *ours], left


async def _judge_in_time(
    env: Env, recorded: NoteRecords, repository: Repository | None
) -> tuple[dict[str, Judgement], set[str]]:
    """Every judgement, and the notes whose code there was no time to check: an agent is waiting."""
    notes, grounds, _, at = recorded
    judged = {note.id: judge(note, grounds.get(note.id, NO_GROUNDS), at) for note in notes}
    waiting = [note for note in notes if recorded.is_tied(note)]
    with move_on_after(env.time, _CHECKING_SECONDS):
        while batch := waiting[:_CHECKED_AT_ONCE]:
            judged |= await judge_all(env, recorded._replace(notes=batch), repository)
            del waiting[:_CHECKED_AT_ONCE]
    return judged, {note.id for note in waiting}


def _digest_candidates(tx: Transaction, project: str | None, now: datetime) -> list[Note]:
    """Only a note that was written or used lately can score well."""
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
