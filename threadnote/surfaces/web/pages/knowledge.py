"""The pages of guides, work sessions and reasoning graphs."""

from collections.abc import Iterable

from markupsafe import Markup
from starlette.responses import Response

from threadnote.operations.features.knowledge.guides import list_guides, read_guide
from threadnote.operations.features.knowledge.session_log import list_sessions, read_session
from threadnote.operations.features.reasoning.approval import check_approval
from threadnote.operations.features.reasoning.reports import list_graphs, show_graph
from threadnote.operations.flows.read import read
from threadnote.pure.reasoning.diagram import diagram
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit


async def guides(visit: Visit) -> Response:
    task = visit.given("task").strip() or None
    listed = await visit.ask(list_guides, task=task, limit=PAGE_SIZE, offset=visit.offset)
    visit.stay_within(listed.total)
    return await visit.page("guides.html", listed=listed)


async def guide(visit: Visit) -> Response:
    found = await visit.ask(read_guide, visit.given("name"))
    ids = list(dict.fromkeys([*found.source_notes, *found.validated_by, *found.related_notes]))
    titles = await _titles(visit, ids[visit.offset :][:PAGE_SIZE])
    return await visit.page("guide.html", guide=found, titles=titles, total=len(ids))


async def sessions(visit: Visit) -> Response:
    listed = await visit.ask(
        list_sessions,
        virtual=visit.given("show") == "tracked",
        limit=PAGE_SIZE,
        offset=visit.offset,
        **visit.scope,
    )
    return await visit.page("sessions.html", listed=listed)


async def session(visit: Visit) -> Response:
    report = await visit.ask(read_session, visit.subject)
    touched = report.notes[visit.offset :][:PAGE_SIZE]
    titles = await _titles(visit, (each.note for each in touched))
    return await visit.page("session.html", report=report, touched=touched, titles=titles)


async def _titles(visit: Visit, ids: Iterable[str]) -> dict[str, str]:
    found = [(await read(visit.env, each)).value_or(None) for each in ids]
    return {note.id: note.title for note in found if note}


_ATOMS = 60


async def graphs(visit: Visit) -> Response:
    listed = await visit.ask(list_graphs, limit=PAGE_SIZE, offset=visit.offset, **visit.scope)
    visit.stay_within(listed.total)
    return await visit.page("arguments.html", listed=listed)


async def graph(visit: Visit) -> Response:
    # First take in any review that the graph's page saved as a download, so that it is shown.
    await visit.ask(check_approval, visit.given("id"), cwd=visit.cwd)
    shown = await visit.ask(
        show_graph, visit.given("id"), limit=_ATOMS, offset=visit.offset, cwd=visit.cwd
    )
    drawing = Markup(diagram(shown.title, shown.atoms))
    return await visit.page("argument.html", graph=shown, drawing=drawing, page_size=_ATOMS)
