"""Looking at notes: the list, and one note with its history and its neighbours."""

from typing import Any

import trio
from starlette.responses import RedirectResponse, Response

from threadnote.operations.doubt.feedback import feedback_on
from threadnote.operations.features.links.relations import relations
from threadnote.operations.flows import read
from threadnote.operations.flows.copies import copies
from threadnote.operations.flows.recall import answer
from threadnote.operations.search.request import Recall
from threadnote.pure.outcome import Success, invalid
from threadnote.surfaces.web.diffs import changes_between
from threadnote.surfaces.web.drawings import relation_drawing
from threadnote.surfaces.web.refusals import titles_in
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import PAGE_SIZE, Visit

_FILTERS: dict[str, dict[str, Any]] = {
    "": {},
    "handoffs": {"kind": "handoff"},
    "incidents": {"kind": "incident"},
    "preferences": {"kind": "preference"},
    "archived": {"status": "archived"},
    "superseded": {"status": "superseded"},
}
_RELATIONS_BESIDE = 8
_REVISIONS = 10


async def listing(visit: Visit) -> Response:
    if (chosen := _FILTERS.get(visit.given("show"))) is None:
        chosen = need(invalid("show", f"must be one of {', '.join(filter(None, _FILTERS))}"))
    listed = await visit.ask(
        read.list_notes,
        tags=visit.all_given("tag"),
        limit=PAGE_SIZE,
        offset=visit.offset,
        **chosen,
        **visit.scope,
    )
    visit.stay_within(listed.total)
    return await visit.page("notes.html", listed=listed)


async def open_ref(visit: Visit) -> Response:
    """Redirect from any URI that a note has had to the note's page."""
    found = await visit.ask(read.read, visit.given("ref"), cwd=visit.cwd)
    return RedirectResponse(visit.url(f"/notes/{found.id}"), 303)


async def read_subject(visit: Visit) -> read.ReadNote:
    return await visit.ask(read.read, visit.subject, cwd=visit.cwd)


async def note(visit: Visit) -> Response:
    found = await read_subject(visit)
    related = await visit.ask(relations, found.id, limit=_RELATIONS_BESIDE)
    marked = await visit.ask(feedback_on, found.id, project=visit.project)
    titles = await titles_in(visit.env, found.warnings)
    return await visit.page("note.html", note=found, related=related, marked=marked, titles=titles)


async def confirm_forgetting(visit: Visit) -> Response:
    note = await read_subject(visit)
    found = await visit.ask(copies, note.id)
    return await visit.page("forget.html", note=note, found=found)


async def history(visit: Visit) -> Response:
    found = await read_subject(visit)
    revisions = (await visit.ask(read.history, found.id)).revisions
    steps = list(zip((None, *revisions), revisions, strict=False))[::-1]
    shown = steps[visit.offset :][:_REVISIONS]

    def compare() -> list[tuple[object, ...]]:
        return [(old, new, old and changes_between(old.text, new.text)) for old, new in shown]

    return await visit.page(
        "history.html",
        note=found,
        steps=await trio.to_thread.run_sync(compare),
        total=len(steps),
        page_size=_REVISIONS,
    )


async def graph(visit: Visit) -> Response:
    found, depth = await read_subject(visit), visit.integer("depth") or 2
    related = await visit.ask(
        relations, found.id, depth=depth, limit=PAGE_SIZE, offset=visit.offset
    )
    drawing = relation_drawing(related, lambda note_id: visit.url(f"/notes/{note_id}/graph"))
    offered = await _worth_linking(visit, found)
    return await visit.page(
        "graph.html", note=found, related=related, depth=depth, drawing=drawing, offered=offered
    )


async def _worth_linking(visit: Visit, note: read.ReadNote) -> dict[str, str]:
    """Suggest notes to link to, as titles by id: the most similar, then the latest."""
    scope: dict[str, Any] = {"project": note.project, "all_projects": note.project is None}
    alike = await answer(visit.env, Recall(note.title, threshold=0, mode="lexical", **scope))
    hits = alike.unwrap()[1].results if isinstance(alike, Success) else ()
    latest = await visit.ask(read.list_notes, limit=PAGE_SIZE, **scope)
    titles = {it.id: it.title for it in hits} | {it.id: it.title for it in latest.memories}
    return {other: title for other, title in titles.items() if other != note.id}
