"""The pages that show how things are running: doctor and workflow runs."""

from starlette.responses import Response

from threadnote.operations.features.workflow.reports import list_runs, show_graph, show_run
from threadnote.operations.flows.setup.doctor import doctor as diagnose
from threadnote.surfaces.web.drawings import workflow_drawing
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit


async def doctor(visit: Visit) -> Response:
    """Show the quick checks. The full examination reads every note, so it needs a button."""
    return await _findings(visit, quick=True)


async def examine(visit: Visit) -> Response:
    return await _findings(visit, quick=False)


async def _findings(visit: Visit, *, quick: bool) -> Response:
    found = await visit.ask(diagnose, quick=quick)
    folder = visit.env.settings.user_home
    return await visit.page("doctor.html", found=found, quick=quick, folder=folder, follows=False)


_STEPS = 12


async def runs(visit: Visit) -> Response:
    arguments = {"status": visit.given("show") or None, "limit": PAGE_SIZE, "offset": visit.offset}
    listed = need(await list_runs.run(visit.env, arguments))
    visit.stay_within(listed.total)
    return await visit.page("runs.html", listed=listed)


async def run(visit: Visit) -> Response:
    run_id = visit.given("id")
    shown = await visit.ask(show_run, run_id, version=visit.integer("version"), limit=_STEPS)
    drawing = workflow_drawing(await visit.ask(show_graph, run_id), shown)
    return await visit.page("run.html", shown=shown, run=shown.run, drawing=drawing)
