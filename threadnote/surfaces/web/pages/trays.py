"""The trays of the inbox: each kind of thing that waits for a person, a page at a time."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial

from attrs import frozen

from threadnote.operations.doubt.checked import CheckedNote
from threadnote.operations.features.links.conflicts import open_conflicts
from threadnote.operations.features.reasoning.approval import check_approval
from threadnote.operations.features.reasoning.reports import list_graphs
from threadnote.operations.features.review.reviews import waiting_proposals
from threadnote.operations.features.workflow.reports import list_runs
from threadnote.operations.flows.doubts import DoubtSurvey, with_evidence
from threadnote.operations.notes.scope import Paged, read_in
from threadnote.pure.decoding import decode
from threadnote.pure.memory.summary import DOUBTED
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.paging import page_of
from threadnote.surfaces.web.attention import Marks, doubts_in, linted, marks_now, project_here
from threadnote.surfaces.web.kept import Kept
from threadnote.surfaces.web.refusals import message_of, titles_in
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import Visit
from threadnote.surfaces.web.wording import can_confirm, counted


@frozen
class Tray:
    """One page of an inbox tray. `caveat` says what `total` leaves out.

    While `is_pending`, the total comes from an earlier survey, or is 0 if there was none.
    `titles` holds the titles of the other notes that its items name.
    """

    items: Sequence[object]
    total: int
    caveat: str = ""
    is_pending: bool = False
    titles: Mapping[str, str] | None = None


@frozen
class Group:
    """Doubted notes that have the same change behind them."""

    cause: str
    notes: Sequence[CheckedNote]

    @property
    def can_confirm(self) -> bool:
        """Whether one click may confirm them all."""
        states = {each.state for note in self.notes for each in note.evidence}
        return "missing" not in states and all(map(can_confirm, self.notes))


@frozen
class _Look:
    """The data that all trays share, gathered once per visit."""

    visit: Visit
    marks: Marks
    doubts: Kept[DoubtSurvey]


def by_cause(notes: Iterable[CheckedNote]) -> list[Group]:
    """Group notes by the cause of their doubt, keeping the order in which they come."""
    groups: dict[str, list[CheckedNote]] = {}
    for note in notes:
        groups.setdefault(_cause(note), []).append(note)
    return [Group(*each) for each in groups.items()]


def _cause(note: CheckedNote) -> str:
    if not note.changes:
        return "For other reasons than a change to the code"
    change = note.changes[0]
    if change.is_test:
        return f"Tests in `{change.path}`"
    return f"Since the commit `{change.commit}`" if change.commit else f"Changes to `{change.path}`"


async def _notes(verdict: str, look: _Look, limit: int, offset: int) -> Tray:
    """Fill the tray of notes with one verdict.

    The total comes from the cached survey. The notes shown are judged again, so none is stale.
    """
    if (survey := look.doubts.value) is None:
        return Tray((), 0, is_pending=True)
    ids = survey.false if verdict == "false" else survey.unchecked
    page, env = page_of(ids, offset, limit), look.visit.env.at(look.visit.cwd)
    judged = need(await with_evidence(env, page, survey.project))
    notes = [each for each in judged if each.verdict == verdict]
    caveat = ""
    if survey.postponed and verdict == "unchecked":
        waiting = counted(survey.postponed, "imported note")
        caveat = f"{waiting} are not yet tied to code. `threadnote check` examines them."
    return Tray(
        by_cause(notes),
        len(ids) - (len(page) - len(notes)),
        caveat,
        is_pending=not look.doubts.is_current,
        titles=await titles_in(env, (each for note in notes for each in note.warnings)),
    )


async def _findings(look: _Look, limit: int, offset: int) -> Tray:
    """Fill the tray of lint findings. It is empty for any project but the server's own."""
    visit = look.visit
    if look.marks.here is None or visit.project not in (None, await project_here(visit)):
        return Tray((), 0)
    latest = await linted(visit, look.marks)
    if latest.value is None:
        return Tray((), 0, is_pending=True)
    if isinstance(latest.value, Failure):
        return Tray((), 0, f"They could not be checked. {message_of(latest.value.failure())}")
    result = latest.value.unwrap()
    found = [each for each in result.statements if each.doubt >= DOUBTED]
    found.sort(key=lambda each: -each.doubt)
    caveat = f"Not all could be checked: {result.not_judged[0]}" if result.not_judged else ""
    return Tray(page_of(found, offset, limit), len(found), caveat, is_pending=not latest.is_current)


async def _conflicts(look: _Look, limit: int, offset: int) -> Tray:
    visit = look.visit
    request = need(decode(Paged, {"limit": max(limit, 1), "offset": offset, **visit.scope}))
    page = need(await open_conflicts(visit.env.at(visit.cwd), request, most=0))
    caveat = f"Notes not yet compared with the others: {page.queued:,}." if page.queued else ""
    return Tray(page.conflicts, page.total, caveat)


async def _reviews(look: _Look, limit: int, offset: int) -> Tray:
    request = need(decode(Paged, look.visit.scope))
    waiting = need(await read_in(look.visit.env, request, waiting_proposals))
    return Tray(page_of(waiting, offset, limit), len(waiting))


async def _graphs(look: _Look, limit: int, offset: int) -> Tray:
    visit, asked = look.visit, {"limit": max(limit, 1), "offset": offset, **look.visit.scope}
    page = await visit.ask(list_graphs, awaiting=True, **asked)
    # A graph may have been reviewed on its own page, which saves the review as a download.
    checked = [await check_approval(visit.env, each.id, cwd=visit.cwd) for each in page.graphs]
    if any(it.unwrap().status != "PENDING" for it in checked if isinstance(it, Success)):
        page = await visit.ask(list_graphs, awaiting=True, **asked)
    return Tray(page.graphs, page.total)


async def _runs(look: _Look, limit: int, offset: int) -> Tray:
    page = await look.visit.ask(list_runs, status="paused", limit=max(limit, 1), offset=offset)
    return Tray(page.runs, page.total)


TRAYS: Mapping[str, Callable[[_Look, int, int], Awaitable[Tray]]] = {
    "doubts": partial(_notes, "false"),
    "unchecked": partial(_notes, "unchecked"),
    "findings": _findings,
    "conflicts": _conflicts,
    "reviews": _reviews,
    "graphs": _graphs,
    "runs": _runs,
}


async def every_tray(visit: Visit, limit: int) -> dict[str, Tray]:
    """Return the first `limit` items of each tray."""
    look = await _look(visit)
    return {name: await fill(look, limit, 0) for name, fill in TRAYS.items()}


async def one_tray(visit: Visit, name: str, limit: int) -> tuple[str, dict[str, Tray]]:
    """A page of one tray, by default the first that has anything, and the totals of the rest."""
    look = await _look(visit)
    trays = {each: await fill(look, 0, 0) for each, fill in TRAYS.items()}
    name = name or next((each for each, tray in trays.items() if tray.total), "doubts")
    visit.stay_within(trays[name].total, limit)
    return name, trays | {name: await TRAYS[name](look, limit, visit.offset)}


async def _look(visit: Visit) -> _Look:
    marks = await marks_now(visit)
    return _Look(visit, marks, await doubts_in(visit, visit.project, marks))
