"""Workflow runs, and one run at any of its versions."""

from starlette.responses import Response

from threadnote.operations.features.workflow.reports import list_runs, show_graph, show_run
from threadnote.surfaces.web.drawings import workflow_drawing
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit

_STEPS = 12


async def runs(visit: Visit) -> Response:
    arguments = {"status": visit.given("show") or None, "limit": PAGE_SIZE, "offset": visit.offset}
    return await visit.page("runs.html", listed=need(await list_runs.run(visit.env, arguments)))


async def run(visit: Visit) -> Response:
    run_id = visit.given("id")
    shown = await visit.ask(show_run, run_id, version=visit.integer("version"), limit=_STEPS)
    drawing = workflow_drawing(await visit.ask(show_graph, run_id), shown)
    return await visit.page("run.html", shown=shown, run=shown.run, drawing=drawing)
