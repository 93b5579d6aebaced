"""Merging an OpenViking server's hits into a recall. It is loaded only where one is connected."""

from functools import partial

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.operations.features.viking.lookup import ServerHits, consult
from threadnote.operations.search.candidates import Candidates, Search
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.viking.ranking import with_outsiders

_ELSEWHERE = "only OpenViking has this; `threadnote viking pull` copies it here"


async def ask_server(env: Env, search: Search, found: Candidates) -> ServerHits:
    """The server's hits for a search; or only a warning, if it is down."""
    request = search.request
    # The server has no history and searches only by meaning, so it cannot serve these queries.
    if request.as_of or request.mode == "lexical" or not found.query.words:
        return ServerHits()
    return await consult(env, request.query, partial(_admits, search, found))


def with_server_notes(found: Candidates, advice: ServerHits) -> Candidates:
    """Add the notes that only the server has to the candidates."""
    if not advice.outsiders:
        return found
    notes = {note.id: note for note, _ in advice.outsiders}
    marks = [
        Adjustment(
            note_id=each, code="authority", detail="external", factor=0.97, warning=_ELSEWHERE
        )
        for each in notes
    ]
    return evolve(
        found,
        shortlist=with_outsiders(found.shortlist, found.query, advice.outsiders),
        notes={**found.notes, **notes},
        adjustments=[*found.adjustments, *marks],
    )


def _admits(search: Search, found: Candidates, note: Note) -> bool:
    request = search.request
    projects = found.question.projects
    expired = note.valid_to is not None and note.valid_to < search.now
    return (
        not (request.uri or request.about)
        and (projects is None or note.project is None or note.project in projects)
        and request.kind in (None, note.kind)
        and set(map(tidy_name, request.tags)) <= set(note.tags)
        and (request.include_archived or (note.status == "active" and not expired))
    )
