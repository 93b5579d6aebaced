"""Home and the inbox: where the work stands, and what waits for a person."""

from collections.abc import Sequence
from functools import partial

from starlette.responses import Response

from threadnote.operations.features.knowledge.stats import HealthPoint, analytics
from threadnote.operations.flows.read import list_notes, read
from threadnote.pure.briefing.brief import last_handoff
from threadnote.pure.handoff.text import is_snapshot
from threadnote.pure.outcome import invalid
from threadnote.surfaces.web.kept import kept
from threadnote.surfaces.web.pages.trays import TRAYS, every_tray, one_tray
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import Visit

_ON_HOME = 3
_IN_INBOX = 20
_PROJECTS = 4
_HANDOFFS = 5
_RECENT = 5


async def home(visit: Visit) -> Response:
    trays = await every_tray(visit, _ON_HOME)
    recent = await visit.ask(list_notes, limit=_RECENT, **visit.scope)
    # Health surveys a thousand notes, so it is cached until these totals change or a minute passes.
    mark = (recent.total, *(tray.total for tray in trays.values()))
    survey = partial(visit.ask, analytics, limit=_PROJECTS, **visit.scope)
    figures = (await kept(visit, ("health", visit.project), mark, survey)).value
    whole = figures and (figures.overall or figures.projects[0])
    listed = await visit.ask(list_notes, kind="handoff", limit=_HANDOFFS, **visit.scope)
    # What an agent wrote says more than the snapshot that a hook took after it.
    latest = min(listed.memories, key=is_snapshot, default=None)
    return await visit.page(
        "home.html",
        recent=recent,
        figures=figures,
        whole=whole,
        trend=trend_line(whole.trend) if whole else [],
        handoff=latest and last_handoff(await visit.ask(read, latest.id, cwd=visit.cwd)),
        handoff_note=latest,
        trays=trays,
        page_size=_ON_HOME,
    )


async def inbox(visit: Visit) -> Response:
    """Show the inbox. Without `show`, it opens at the first tray that is not empty."""
    if (asked := visit.given("show")) and asked not in TRAYS:
        need(invalid("show", f"must be one of {', '.join(TRAYS)}"))
    name, trays = await one_tray(visit, asked, _IN_INBOX)
    return await visit.page("inbox.html", name=name, trays=trays, page_size=_IN_INBOX)


def trend_line(points: Sequence[HealthPoint]) -> list[tuple[float, float]]:
    """Plot health scores as points in a 100 by 100 square.

    The vertical scale has a minimum range, so that a small change does not look steep.
    """
    if len(points) < 2:
        return []
    scores, start = [each.score for each in points], points[0].at
    middle, spread = (max(scores) + min(scores)) / 2, max(max(scores) - min(scores), 0.2)
    return [
        (
            round(100 * ((each.at - start) / (points[-1].at - start)), 1),
            round(50 - 80 * (each.score - middle) / spread, 1),
        )
        for each in points
    ]
