"""Search, as an agent would see it and with the reasons."""

from typing import get_args

from starlette.responses import Response

from threadnote.operations.search.recalling import answer
from threadnote.operations.search.request import MAX_HITS, Recall, Recalled
from threadnote.pure.decoding import decode
from threadnote.pure.memory.note import Kind
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.surfaces.web.visit import Visit

_HITS = 10


async def search(visit: Visit) -> Response:
    asked = any(visit.given(name).strip() for name in ("q", "kind", "tags", "about"))
    offset = min(visit.offset, MAX_HITS - _HITS)
    outcome = await _recall(visit, offset + _HITS + 1) if asked else None
    found = outcome.value_or(None) if outcome else None
    hits = found.results[offset:] if found else ()
    return await visit.page(
        "search.html",
        kinds=get_args(Kind),
        found=found,
        problem=outcome.failure().message if isinstance(outcome, Failure) else None,
        hits=hits[:_HITS],
        next_offset=offset + _HITS if len(hits) > _HITS else None,
        page_size=_HITS,
    )


async def _recall(visit: Visit, limit: int) -> Outcome[Recalled, Problem]:
    """A person's keystrokes are not an agent's use of a note, so they are not counted as one."""
    request = decode(
        Recall,
        {
            **visit.scope,
            "query": visit.given("q"),
            "kind": visit.given("kind") or None,
            "tags": comma_separated(visit.given("tags")),
            "about": visit.given("about").strip() or None,
            "as_of": end_of_day(visit.given("as_of")),
            "include_archived": bool(visit.given("archived")),
            "threshold": 0 if visit.given("weak") else None,
            "limit": min(limit, MAX_HITS),
            "cwd": visit.cwd,
        },
    )
    if isinstance(request, Failure):
        return request
    answered = await answer(visit.env, request.unwrap())
    return answered if isinstance(answered, Failure) else Success(answered.unwrap()[1])


def comma_separated(text: str) -> list[str]:
    return [word for each in text.split(",") if (word := each.strip())]


def end_of_day(date: str) -> str | None:
    """As of a day means with all that was written on it. Anything else is left as it is."""
    return f"{date}T23:59:59.999999Z" if len(date) == len("2026-01-31") else date or None
