"""Home and the inbox: where the work stands, and what waits for a person."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence

from attrs import frozen
from starlette.responses import Response

from threadnote.operations.doubt.checked import CheckedNote
from threadnote.operations.features.knowledge.stats import HealthPoint, analytics
from threadnote.operations.features.links.conflicts import open_conflicts
from threadnote.operations.features.reasoning.reports import list_graphs
from threadnote.operations.features.review.reviews import reviews
from threadnote.operations.features.workflow.reports import list_runs
from threadnote.operations.flows.doubts import doubts
from threadnote.operations.flows.lint.lint import lint
from threadnote.operations.flows.read import list_notes, read
from threadnote.operations.notes.scope import Paged
from threadnote.pure.briefing.brief import last_handoff
from threadnote.pure.decoding import decode
from threadnote.pure.handoff.text import is_snapshot
from threadnote.pure.memory.summary import DOUBTED
from threadnote.pure.outcome import invalid
from threadnote.pure.paging import next_offset, page_of
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import Visit
from threadnote.surfaces.web.wording import needs_a_run

_ON_HOME = 3
_IN_INBOX = 20
_PROJECTS = 4
_HANDOFFS = 5
# Of the notes that a bulk write left to be compared. A thousand would hold a page up for a second.
_COMPARED = 100


@frozen
class Group:
    """Doubted notes that have the same change behind them."""

    cause: str
    notes: Sequence[CheckedNote]

    @property
    def can_confirm(self) -> bool:
        """Whether one click may confirm them all: none needs a test run or lacks cited code."""
        states = {each.state for note in self.notes for each in note.evidence}
        return "missing" not in states and not any(map(needs_a_run, self.notes))


def by_cause(notes: Iterable[CheckedNote]) -> list[Group]:
    """Group notes by the cause of their doubt, keeping the order in which they come."""
    groups: dict[str, list[CheckedNote]] = {}
    for note in notes:
        groups.setdefault(_cause(note), []).append(note)
    return [Group(*each) for each in groups.items()]


def _cause(note: CheckedNote) -> str:
    if not note.changes:
        return "Other doubts"
    change = note.changes[0]
    if change.is_test:
        return f"Tests in `{change.path}`"
    return f"Since the commit `{change.commit}`" if change.commit else f"Changes to `{change.path}`"


@frozen
class Tray:
    """A page of one kind of thing that waits. `caveat` says what `total` leaves out."""

    items: Sequence[object]
    total: int
    next_offset: int | None
    caveat: str = ""


async def _doubts(visit: Visit, limit: int, offset: int) -> Tray:
    page = await visit.ask(doubts, limit=limit, offset=offset, cwd=visit.cwd, **visit.scope)
    caveat = f"Examined {page.examined:,} of the {page.citing:,} notes that are tied to code."
    groups = by_cause(page.memories)
    return Tray(groups, page.total, page.next_offset, caveat * (page.examined < page.citing))


async def _findings(visit: Visit, limit: int, offset: int) -> Tray:
    """None outside a repository."""
    linted = (await lint(visit.env, cwd=visit.cwd)).value_or(None)
    found = [each for each in (linted.statements if linted else ()) if each.doubt >= DOUBTED]
    found.sort(key=lambda each: -each.doubt)
    page = page_of(found, offset, limit)
    return Tray(page, len(found), next_offset(offset, len(page), len(found)))


async def _conflicts(visit: Visit, limit: int, offset: int) -> Tray:
    request = need(decode(Paged, {"limit": limit, "offset": offset, **visit.scope}))
    page = need(await open_conflicts(visit.env.at(visit.cwd), request, _COMPARED))
    caveat = f"Notes not yet compared with the others: {page.queued:,}."
    return Tray(page.conflicts, page.total, page.next_offset, caveat * bool(page.queued))


async def _reviews(visit: Visit, limit: int, offset: int) -> Tray:
    page = await visit.ask(reviews, limit=limit, offset=offset, **visit.scope)
    return Tray(page.reviews, page.total, page.next_offset)


async def _graphs(visit: Visit, limit: int, offset: int) -> Tray:
    page = await visit.ask(list_graphs, awaiting=True, limit=limit, offset=offset, **visit.scope)
    return Tray(page.graphs, page.total, next_offset(offset, limit, page.total))


async def _runs(visit: Visit, limit: int, offset: int) -> Tray:
    page = await visit.ask(list_runs, status="paused", limit=limit, offset=offset)
    return Tray(page.runs, page.total, page.next_offset)


_TRAYS: Mapping[str, Callable[[Visit, int, int], Awaitable[Tray]]] = {
    "doubts": _doubts,
    "conflicts": _conflicts,
    "reviews": _reviews,
    "graphs": _graphs,
    "runs": _runs,
}


async def home(visit: Visit) -> Response:
    figures = await visit.ask(analytics, limit=_PROJECTS, **visit.scope)
    whole = figures.overall or figures.projects[0]
    listed = await visit.ask(list_notes, kind="handoff", limit=_HANDOFFS, **visit.scope)
    # What an agent wrote says more than the snapshot that a hook took after it.
    latest = min(listed.memories, key=is_snapshot, default=None)
    return await visit.page(
        "home.html",
        figures=figures,
        whole=whole,
        trend=trend_line(whole.trend),
        handoff=latest and last_handoff(await visit.ask(read, latest.id, cwd=visit.cwd)),
        handoff_note=latest,
        trays={name: await fill(visit, _ON_HOME, 0) for name, fill in _TRAYS.items()},
    )


async def inbox(visit: Visit) -> Response:
    """Without `show`, it opens at the first tray that has anything in it."""
    # Linting takes seconds in a large repository, so it waits to be asked for.
    fills = {**_TRAYS, "findings": _findings}
    if (name := visit.given("show")) and name not in fills:
        need(invalid("show", f"must be one of {', '.join(fills)}"))
    trays = {
        each: await fill(visit, _IN_INBOX, visit.offset if each == name else 0)
        for each, fill in fills.items()
        if each in _TRAYS or each == name
    }
    name = name or next((each for each, tray in trays.items() if tray.total), "doubts")
    return await visit.page("inbox.html", name=name, trays=trays, page_size=_IN_INBOX)


def trend_line(points: Sequence[HealthPoint]) -> list[tuple[float, float]]:
    """Places in a square of 100. A change of a point or two is not stretched into a cliff."""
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
