"""stats and analytics: the state of the store in figures."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import islice

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge import session_records
from threadnote.operations.features.knowledge.fragments import fragments_of
from threadnote.operations.features.knowledge.guide_records import GUIDES
from threadnote.operations.features.knowledge.survey import sample, survey
from threadnote.operations.notes import links as records
from threadnote.operations.notes import scope
from threadnote.operations.notes.scope import Scoped
from threadnote.operations.notes.standings import standings_of
from threadnote.operations.notes.usage import write_if_free
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment
from threadnote.pure.knowledge.upkeep import Health, health_of, unused
from threadnote.pure.outcome import Outcome
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.trust.standing import HIGH, LOW

_BATCH = 500
_SESSIONS_COUNTED = 100
_TREND_DAYS = 90
_RECENT = 5


def _own(project: str | None) -> Selection:
    """Figures are of a project's own notes, or every project would report the global ones."""
    if project in (None, "global"):
        return scope.active_in(project)
    return Selection(projects=[project], statuses=["active"])


@frozen(kw_only=True)
class Stats:
    """Of the active notes. Confidence is low under 0.3 and high over 0.8."""

    project: str | None
    total: int
    avg_confidence: float
    low_confidence: int
    high_confidence: int
    by_source: Mapping[str, int]
    by_project: Mapping[str, int]
    by_type: Mapping[str, int]


@operation(Scoped, "reads")
async def stats(env: Env, request: Scoped) -> Outcome[Stats, StoreProblem]:
    """Count the notes by project, type, source and confidence. It reads every one.

    $ threadnote stats --all-projects
    """

    def count(tx: Transaction, project: str | None) -> Stats:
        notes = tx.notes.each(_own(project))
        confidences: list[float] = []
        sources, projects, types = Counter[str](), Counter[str](), Counter[str]()
        while batch := list(islice(notes, _BATCH)):
            standings = standings_of(tx, batch, env.time.now())
            confidences += (each.confidence for each in standings.values())
            sources.update(note.source or "ai" for note in batch)
            projects.update(note.project or "global" for note in batch)
            types.update(note.type for note in batch)
        return Stats(
            project=project,
            total=len(confidences),
            avg_confidence=round(sum(confidences) / max(len(confidences), 1), 3),
            low_confidence=sum(each < LOW for each in confidences),
            high_confidence=sum(each > HIGH for each in confidences),
            by_source=dict(sources.most_common()),
            by_project=dict(projects.most_common()),
            by_type=dict(types.most_common()),
        )

    return await scope.read_in(env, request, count)


@frozen
class HealthPoint:
    at: datetime
    score: float


HEALTH = Collection("knowledge.health", HealthPoint)


@frozen(kw_only=True)
class ProjectHealth:
    """`project` is None for all notes together.

    `health`, `stale` and the weekly counts are of the `examined` notes: all, or else the 500 newest
    and the 500 oldest. `outcomes` and `guides_used` are of the last 100 work sessions, and
    `skill_coverage` is the share of their technologies that have a guide. `trend` has the score of
    each day on which it was looked at, oldest first.
    """

    project: str | None
    notes: int
    examined: int
    health: Health
    trend: tuple[HealthPoint, ...]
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
    now = env.time.now()

    def analyse(tx: Transaction, project: str | None) -> Analytics:
        if project is not None:
            one = _health(tx, project, now)
            return Analytics(projects=(one,), total=1, next_offset=None, overall=None)
        sizes = {name: size for name, size in tx.notes.projects().items() if name}
        names = sorted(sizes, key=lambda name: (-sizes[name], name))
        shown = page_of(names, request.offset, request.limit)
        return Analytics(
            projects=tuple(_health(tx, name, now) for name in shown),
            total=len(names),
            next_offset=next_offset(request.offset, len(shown), len(names)),
            overall=_health(tx, None, now),
        )

    @fallible
    async def with_recent(ok: Ok[StoreProblem], health: ProjectHealth) -> ProjectHealth:
        notes = ok(await env.store.read(lambda tx: tx.notes.newest(_own(health.project), _RECENT)))
        where = scope.Scoped(project=health.project, cwd=request.cwd)
        return evolve(health, recent=ok(await fragments_of(env, notes, where)))

    result = ok(await scope.read_in(env, request, analyse))
    result = evolve(
        result,
        projects=tuple([ok(await with_recent(each)) for each in result.projects]),
        overall=result.overall and ok(await with_recent(result.overall)),
    )
    scored = [each for each in (*result.projects, result.overall) if each and each.trend]
    if changed := [each for each in scored if each.trend[-1].at == now]:
        await write_if_free(env, lambda tx: _keep_trends(tx, changed))
    return result


def _trend_key(project: str | None, at: datetime) -> str:
    return f"{project or ''}\t{at.date()}"


def _keep_trends(tx: Transaction, projects: list[ProjectHealth]) -> None:
    for each in projects:
        point = each.trend[-1]
        tx.records.put(HEALTH, _trend_key(each.project, point.at), point, scope=each.project)


def _trend(
    tx: Transaction, project: str | None, score: float | None, now: datetime
) -> tuple[HealthPoint, ...]:
    points = tx.records.scan(HEALTH, f"{project or ''}\t", limit=_TREND_DAYS, descending=True)
    today = points.get(_trend_key(project, now))
    if score is not None and not (today and today.score == score):
        points[_trend_key(project, now)] = HealthPoint(now, score)
    return tuple(point for _, point in sorted(points.items()))


def _health(tx: Transaction, project: str | None, now: datetime) -> ProjectHealth:
    seen = survey(tx, sample(tx, _own(project)), now)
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
        conflicts=tx.records.count(records.CONFLICTS, scope=project),
        stale=len(unused(seen)),
        added_this_week=weeks[0],
        added_last_week=weeks[1],
        sessions=tx.records.count(session_records.FORMAL, scope=project),
        outcomes=dict(outcomes),
        guides_used=tuple(sorted({name for each in sessions for name in each.guides})),
        skill_coverage=round(covered / len(technologies), 2) if technologies else None,
        recent=(),
    )
