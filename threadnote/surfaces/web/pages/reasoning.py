"""Reasoning graphs, for a person to approve or send back."""

from markupsafe import Markup
from starlette.responses import Response

from threadnote.operations.features.reasoning.reports import list_graphs, show_graph
from threadnote.pure.reasoning.diagram import diagram
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit

_ATOMS = 60


async def graphs(visit: Visit) -> Response:
    listed = await visit.ask(list_graphs, limit=PAGE_SIZE, offset=visit.offset, **visit.scope)
    return await visit.page("arguments.html", listed=listed)


async def graph(visit: Visit) -> Response:
    shown = await visit.ask(
        show_graph, visit.given("id"), limit=_ATOMS, offset=visit.offset, cwd=visit.cwd
    )
    drawing = Markup(diagram(shown.title, shown.atoms))
    return await visit.page("argument.html", graph=shown, drawing=drawing, page_size=_ATOMS)
