"""Merging an OpenViking server's hits into a recall. It is loaded only where one is connected."""

from functools import partial

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.operations.features.viking.lookup import consult
from threadnote.operations.search.candidates import Gathered, Search, gather
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.viking.ranking import with_outsiders

_ELSEWHERE = "only OpenViking has this; `threadnote viking pull` copies it here"


async def with_outside_hits(
    env: Env, search: Search, found: Gathered
) -> tuple[Gathered, tuple[str, ...]]:
    """What was gathered, with the server's hits; or as it was, with a warning, if that is down."""
    request = search.request
    # The server knows no past, and its search is by meaning.
    if request.as_of or request.mode == "lexical" or not found.query.words:
        return found, ()
    advice = await consult(env, request.query, partial(_admits, search, found))
    if advice.nominations:
        again = evolve(search, nominated=advice.nominations)
        found = (await env.store.read(partial(gather, env, again))).value_or(found)
    if advice.outsiders:
        notes = {note.id: note for note, _ in advice.outsiders}
        marks = [
            Adjustment(
                note_id=each, code="authority", detail="external", factor=0.97, warning=_ELSEWHERE
            )
            for each in notes
        ]
        found = evolve(
            found,
            shortlist=with_outsiders(found.shortlist, found.query, advice.outsiders),
            notes={**found.notes, **notes},
            adjustments=[*found.adjustments, *marks],
        )
    return found, (advice.warning,) if advice.warning else ()


def _admits(search: Search, found: Gathered, note: Note) -> bool:
    request = search.request
    expired = note.valid_to is not None and note.valid_to < search.now
    return (
        not (request.uri or request.about)
        and (found.projects is None or note.project is None or note.project in found.projects)
        and request.kind in (None, note.kind)
        and set(map(tidy_name, request.tags)) <= set(note.tags)
        and (request.include_archived or (note.status == "active" and not expired))
    )
