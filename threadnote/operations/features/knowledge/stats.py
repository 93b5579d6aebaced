"""stats and analytics: the state of the store in figures."""

from collections import Counter
from collections.abc import Mapping, Reversible
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.survey import doubt_in
from threadnote.operations.features.knowledge import session_records
from threadnote.operations.features.knowledge.guide_records import GUIDES
from threadnote.operations.features.knowledge.survey import assess, fragments_of, sample, survey
from threadnote.operations.notes import links as records
from threadnote.operations.notes import scope
from threadnote.operations.notes.scope import Scoped
from threadnote.operations.notes.usage import flush_reads, write_if_free
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment
from threadnote.pure.knowledge.upkeep import Health, Survey, health_of, unused
from threadnote.pure.memory.note import Note
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.trust.standing import HIGH, LOW

_BATCH = 2000
_SESSIONS_COUNTED = 100
_TREND_DAYS = 90
_RECENT = 5


def _own(project: str | None) -> Selection:
    """Select a project's own active notes, so that global ones do not count in every project."""
    if project in (None, "global"):
        return scope.active_in(project)
    return Selection(projects=[project], statuses=["active"])


@frozen(kw_only=True)
class Stats:
    """Counts of the active notes. `total` and `doubted` are those of `status`.

    Here alone, as in Lemma, the project name "global" asks for the global notes.

    The confidence figures are of the notes' standing, which is low under 0.3 and high over 0.8.
    """

    project: str | None
    total: int
    doubted: int
    avg_confidence: float
    low_confidence: int
    high_confidence: int
    by_source: Mapping[str, int]
    by_project: Mapping[str, int]
    by_type: Mapping[str, int]


@operation(Scoped, "reads")
@fallible
async def stats(ok: Ok[StoreProblem], env: Env, request: Scoped) -> Stats:
    """Count the notes by project, type, source and standing. It reads and judges every one.

    In a git repository it counts that project's notes and the global ones; a named project has only
    its own.

    $ threadnote stats --all-projects
    """
    await flush_reads(env)
    asked = ok(await env.store.read(lambda tx: scope.scope_of(tx, env, request)))
    # The name "global" asks for the global notes.
    asked = asked._replace(is_named=False) if asked.project == "global" else asked
    confidences: dict[str, float] = {}
    sources, projects, types = Counter[str](), Counter[str](), Counter[str]()
    while batch := ok(await env.store.read(partial(_next_batch, asked.active, confidences))):
        for each in ok(await assess(env, batch, request)):
            confidences[each.note.id] = each.confidence
        sources.update(note.source or "ai" for note in batch)
        projects.update(note.project or "global" for note in batch)
        types.update(note.type for note in batch)
    return Stats(
        project=asked.project,
        total=len(confidences),
        doubted=len(ok(await doubt_in(env, asked)).doubted),
        avg_confidence=round(sum(confidences.values()) / max(len(confidences), 1), 3),
        low_confidence=sum(each < LOW for each in confidences.values()),
        high_confidence=sum(each > HIGH for each in confidences.values()),
        by_source=dict(sources.most_common()),
        by_project=dict(projects.most_common()),
        by_type=dict(types.most_common()),
    )


def _next_batch(selection: Selection, counted: Reversible[str], tx: Transaction) -> list[Note]:
    """Read the next batch of notes, resuming after the last counted note that still exists."""
    after = next((note_id for note_id in reversed(counted) if tx.notes.get(note_id)), None)
    return list(islice(tx.notes.each(selection, after), _BATCH))


@frozen
class HealthPoint:
    at: datetime
    score: float


HEALTH = Collection("knowledge.health", HealthPoint)


@frozen(kw_only=True)
class ProjectHealth:
    """The health, growth and work sessions of one project, or of all notes if `project` is None.

    `health`, `doubted`, `stale` and the weekly counts are of the `examined` notes: all, or else the
    500 newest and the 500 oldest. `outcomes` and `guides_used` are of the last 100 work sessions,
    and `skill_coverage` is the share of their technologies that have a guide. `trend` has the score
    of each day on which it was looked at, oldest first.
    """

    project: str | None
    notes: int
    examined: int
    health: Health
    trend: tuple[HealthPoint, ...]
    doubted: int
    conflicts: int
    stale: int
    added_this_week: int
    added_last_week: int
    sessions: int
    outcomes: Mapping[str, int]
    guides_used: tuple[str, ...]
    skill_coverage: float | None
    recent: tuple[Fragment, ...]


@frozen(kw_only=True)
class Analytics:
    """One project, or a page of them all, the largest first. `overall` is given with the latter."""

    projects: tuple[ProjectHealth, ...]
    total: int
    next_offset: int | None
    overall: ProjectHealth | None


@frozen(kw_only=True)
class Analyse(scope.Paged):
    limit: scope.PageSize = 10


@operation(Analyse, "reads")
@fallible
async def analytics(ok: Ok[StoreProblem], env: Env, request: Analyse) -> Analytics:
    """Show a project's health, growth and work sessions; or those of every project.

    $ threadnote analytics --project shop
    """
    project = ok(await scope.read_in(env, request, lambda _, project: project))
    if project is not None:
        one = ok(await _project_health(env, project, request))
        return Analytics(projects=(one,), total=1, next_offset=None, overall=None)
    sizes = ok(await env.store.read(lambda tx: tx.notes.projects()))
    names = sorted(filter(None, sizes), key=lambda name: (-sizes[name], name))
    shown = page_of(names, request.offset, request.limit)
    return Analytics(
        projects=tuple([ok(await _project_health(env, name, request)) for name in shown]),
        total=len(names),
        next_offset=next_offset(request.offset, len(shown), len(names)),
        overall=ok(await _project_health(env, None, request)),
    )


@fallible
async def _project_health(
    ok: Ok[StoreProblem], env: Env, project: str | None, request: Scoped
) -> ProjectHealth:
    """Survey one project, or all notes, and record today's score if it has changed."""
    where = Scoped(project=project, all_projects=project is None, cwd=request.cwd)
    notes = ok(await env.store.read(lambda tx: sample(tx, _own(project))))
    seen = ok(await survey(env, notes, where))
    recent = ok(await fragments_of(env, notes[:_RECENT], where))
    report = ok(await env.store.read(lambda tx: _report(tx, project, seen, recent)))
    if report.trend and (today := report.trend[-1]).at == seen.now:
        key = _trend_key(project, today.at)
        await write_if_free(env, lambda tx: tx.records.put(HEALTH, key, today, scope=project))
    return report


def _trend_key(project: str | None, at: datetime) -> str:
    return f"{project or ''}\t{at.date()}"


def _trend(
    tx: Transaction, project: str | None, score: float | None, now: datetime
) -> tuple[HealthPoint, ...]:
    points = tx.records.scan(HEALTH, f"{project or ''}\t", limit=_TREND_DAYS, descending=True)
    today = points.get(_trend_key(project, now))
    if score is not None and not (today and today.score == score):
        points[_trend_key(project, now)] = HealthPoint(now, score)
    return tuple(point for _, point in sorted(points.items()))


def _report(
    tx: Transaction, project: str | None, seen: Survey, recent: tuple[Fragment, ...]
) -> ProjectHealth:
    now = seen.now
    sessions = tx.records.newest(session_records.FORMAL, project, limit=_SESSIONS_COUNTED).values()
    outcomes = Counter[str](each.outcome for each in sessions if each.outcome)
    technologies = {name.lower() for each in sessions for name in each.technologies}
    covered = len(tx.records.get_many(GUIDES, technologies))
    weeks = Counter((now - note.created_at) // timedelta(weeks=1) for note in seen.notes.values())
    health = health_of(seen, outcomes)
    return ProjectHealth(
        project=project,
        notes=tx.notes.count(_own(project)),
        examined=len(seen.notes),
        health=health,
        trend=_trend(tx, project, health.score, now),
        doubted=len(seen.doubted),
        conflicts=tx.records.count(records.CONFLICTS, scope=project),
        stale=len(unused(seen)),
        added_this_week=weeks[0],
        added_last_week=weeks[1],
        sessions=tx.records.count(session_records.FORMAL, scope=project),
        outcomes=dict(outcomes),
        guides_used=tuple(sorted({name for each in sessions for name in each.guides})),
        skill_coverage=round(covered / len(technologies), 2) if technologies else None,
        recent=recent,
    )
