"""The page of live tests: pytest's, or those of the project's own command."""

from typing import get_args

from starlette.responses import Response

from threadnote.operations.doubt.checked import CheckedNote
from threadnote.operations.features.live.command_watch import command_tests
from threadnote.operations.features.live.reports import explanation_of, state_at
from threadnote.operations.flows.doubts import with_evidence
from threadnote.pure.live import report
from threadnote.pure.live.query import matching, query_of
from threadnote.pure.live.verdict import Status
from threadnote.pure.outcome import invalid
from threadnote.pure.paging import page_of
from threadnote.surfaces.web.attention import doubts_in, marks_now, project_here
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit

_EXPLAINED = 5
_MOST_REFUTED = 10


async def tests(visit: Visit) -> Response:
    """Show the latest test results. Only the page's buttons start a run."""
    if (wanted := visit.given("show")) not in ("", *get_args(Status)):
        need(invalid("show", f"must be one of {', '.join(get_args(Status))}"))
    if own := need(await command_tests(visit.env.at(visit.cwd))):
        state, status = own.state, own.status
    else:
        root, state = need(await state_at(visit.env, visit.cwd))
        status = report.status(root, state)
    cases = matching(state.suite, query_of(status.root, visit.given("pattern").strip() or None))
    listed = [it for case in cases if wanted in ("", (it := report.report(state, case)).status)]
    visit.stay_within(len(listed))
    failing = [state.suite.cases[each.id] for each in status.failed[:_EXPLAINED]]
    refuted, is_pending = await _refuted(visit) if failing else ([], False)
    return await visit.page(
        "tests.html",
        own=own,
        status=status,
        tests=page_of(listed, visit.offset, PAGE_SIZE),
        total=len(listed),
        failures=[explanation_of(state, each) for each in failing],
        refuted=refuted,
        is_pending=is_pending,
    )


async def _refuted(visit: Visit) -> tuple[list[CheckedNote], bool]:
    """Find the notes that the project's failing tests refute, and whether more may follow."""
    project = await project_here(visit)
    survey = await doubts_in(visit, project, await marks_now(visit))
    ids = survey.value.refuted[:_MOST_REFUTED] if survey.value else ()
    notes = need(await with_evidence(visit.env.at(visit.cwd), ids, project))
    return [each for each in notes if each.evidence_state == "refuted"], not survey.is_current
