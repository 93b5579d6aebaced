"""Doctor's findings, and backup."""

from starlette.responses import Response

from threadnote.operations.flows.setup.doctor import doctor as diagnose
from threadnote.surfaces.web.visit import Visit


async def doctor(visit: Visit) -> Response:
    """Examining the store reads every note, so opening the page does not."""
    return await _findings(visit, quick=True)


async def examine(visit: Visit) -> Response:
    return await _findings(visit, quick=False)


async def _findings(visit: Visit, *, quick: bool) -> Response:
    found = await visit.ask(diagnose, quick=quick)
    folder = visit.env.settings.user_home
    return await visit.page("doctor.html", found=found, quick=quick, folder=folder)
