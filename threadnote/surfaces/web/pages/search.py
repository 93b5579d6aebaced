"""Search, as an agent would see it and with the reasons."""

import re
from collections import Counter
from typing import get_args

from starlette.responses import Response

from threadnote.operations.flows.read import list_notes
from threadnote.operations.flows.recall import answer
from threadnote.operations.search.request import MAX_HITS, Recall, Recalled
from threadnote.pure.decoding import decode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Kind
from threadnote.pure.outcome import Failure, Problem
from threadnote.surfaces.web.refusals import message_of, titles_in
from threadnote.surfaces.web.visit import Visit

_HITS = 10
_NOTES_TO_COMPLETE_FROM = 200
_WORD = re.compile(r"\w{2,}")


async def search(visit: Visit) -> Response:
    asked = any(visit.given(name).strip() for name in ("q", "kind", "tags", "about"))
    offset = min(visit.offset, MAX_HITS - _HITS)
    query, limit = visit.given("q"), offset + _HITS + 1
    outcome = await _recall(visit, query, limit) if asked else None
    found = outcome.value_or(None) if outcome else None
    completed = found and not found.results and await _completed(visit, query)
    if completed:
        found = (await _recall(visit, completed, limit)).value_or(found)
    hits = found.results[offset:] if found else ()
    return await visit.page(
        "search.html",
        kinds=get_args(Kind),
        found=found,
        completed=completed,
        titles=await titles_in(visit.env, (each for hit in hits for each in hit.warnings)),
        problem=message_of(outcome.failure()) if isinstance(outcome, Failure) else None,
        hits=hits[:_HITS],
        next_offset=offset + _HITS if len(hits) > _HITS else None,
        page_size=_HITS,
    )


async def _completed(visit: Visit, query: str) -> str | None:
    """Complete the query's half-typed last word with its commonest match in the latest notes.

    The index knows words only by their hashes, so it cannot match the start of one.
    """
    begun = "".join(_WORD.findall(query)[-1:])
    if not begun or not query.endswith(begun):
        return None
    latest = await visit.ask(list_notes, limit=_NOTES_TO_COMPLETE_FROM, **visit.scope)
    text = " ".join(f"{note.title} {note.excerpt}" for note in latest.memories).lower()
    words = Counter[str](it for it in _WORD.findall(text) if it.startswith(begun.lower()))
    if not words or begun.lower() in words:
        return None
    return query.removesuffix(begun) + max(words, key=words.__getitem__)


@fallible
async def _recall(ok: Ok[Problem], visit: Visit, query: str, limit: int) -> Recalled:
    """Search without counting uses, since a person's typing is not an agent's use of a note."""
    arguments = {
        **visit.scope,
        "query": query,
        "kind": visit.given("kind") or None,
        "tags": comma_separated(visit.given("tags")),
        "about": visit.given("about").strip() or None,
        "as_of": end_of_day(visit.given("as_of")),
        "include_archived": bool(visit.given("archived")),
        "threshold": 0 if visit.given("weak") else None,
        "limit": min(limit, MAX_HITS),
        "cwd": visit.cwd,
    }
    return ok(await answer(visit.env.at(visit.cwd), ok(decode(Recall, arguments))))[1]


def comma_separated(text: str) -> list[str]:
    return [word for each in text.split(",") if (word := each.strip())]


def end_of_day(date: str) -> str | None:
    """Extend a date to its last instant, to include that whole day. Other text is left as it is."""
    return f"{date}T23:59:59.999999Z" if len(date) == len("2026-01-31") else date or None
