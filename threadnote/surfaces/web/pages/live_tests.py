"""Live tests. The page shows results; only its buttons start a run."""

from starlette.responses import Response

from threadnote.operations.features.live.reports import (
    explain_test_failure,
    list_tests,
    live_test_status,
)
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit

_EXPLAINED = 5


async def tests(visit: Visit) -> Response:
    status = await visit.ask(live_test_status, cwd=visit.cwd)
    arguments = {
        "pattern": visit.given("pattern").strip() or None,
        "status": visit.given("show") or None,
        "limit": PAGE_SIZE,
        "offset": visit.offset,
        "cwd": visit.cwd,
    }
    listed = need(await list_tests.run(visit.env, arguments))
    # A test may vanish between two calls, as the watcher takes in an edit.
    explained = [
        (await explain_test_failure(visit.env, each.id, cwd=visit.cwd)).value_or(None)
        for each in status.failed[:_EXPLAINED]
    ]
    failures = [each for each in explained if each]
    return await visit.page("tests.html", status=status, listed=listed, failures=failures)
