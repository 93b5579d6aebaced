"""The manager's pages: each a function from a visit to a response, with a template of its name."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeAlias

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from threadnote.effects.env import Env
from threadnote.surfaces.web.addresses import address_of
from threadnote.surfaces.web.pages import edit, home, knowledge, notes, search, status, tests
from threadnote.surfaces.web.pages.act import act
from threadnote.surfaces.web.refusals import explain
from threadnote.surfaces.web.responses import STATUSES, Refused
from threadnote.surfaces.web.sign_in import is_api
from threadnote.surfaces.web.visit import PastTheEnd, Visit
from threadnote.surfaces.web.wording import MANAGER

Page: TypeAlias = Callable[[Visit], Awaitable[Response]]


async def _not_found(visit: Visit) -> Response:
    if is_api(visit.request.scope["path"]):
        raise HTTPException(404)
    return await visit.page("problem.html", 404, message="There is no page at this address.")


# No GET changes a note or runs the user's code.
PAGES: dict[str, Page] = {
    "GET /": home.home,
    "GET /inbox": home.inbox,
    "GET /search": search.search,
    "GET /notes": notes.listing,
    "GET /open": notes.open_ref,
    "GET /notes/new": edit.blank,
    "POST /notes/new": edit.create,
    "GET /notes/{id}": notes.note,
    "GET /notes/{id}/history": notes.history,
    "GET /notes/{id}/graph": notes.graph,
    "GET /notes/{id}/forget": notes.confirm_forgetting,
    "GET /notes/{id}/edit": edit.edit,
    "POST /notes/{id}/edit": edit.save,
    "GET /merge": edit.draft_merge,
    "POST /merge": edit.save_merge,
    "GET /merge/draft": edit.draft_merge,
    "POST /merge/draft": edit.redraft_merge,
    "GET /guides": knowledge.guides,
    "GET /guide": knowledge.guide,
    "GET /sessions": knowledge.sessions,
    "GET /sessions/{id}": knowledge.session,
    "GET /reasoning": knowledge.graphs,
    "GET /reasoning/graph": knowledge.graph,
    "GET /tests": tests.tests,
    "GET /workflows": status.runs,
    "GET /workflows/run": status.run,
    "GET /doctor": status.doctor,
    "POST /doctor": status.examine,
    "POST /do/{id}": act,
    "GET /{id:path}": _not_found,
}


def page_routes(env: Env, cwd: Path | None) -> list[Route]:
    env = env.through(MANAGER, agent=None)

    def route(key: str, page: Page) -> Route:
        async def endpoint(request: Request) -> Response:
            form = QueryParams(await request.body() if request.method == "POST" else b"")
            visit = Visit(env, cwd, request, form)
            try:
                return await page(visit)
            except Refused as refused:
                code = STATUSES[refused.problem.blame]
                message = await explain(env, refused.problem)
                return await visit.page("problem.html", code, message=message)
            except PastTheEnd as past:
                return RedirectResponse(address_of(request, offset=past.offset or None), 303)
            finally:
                visit.drawn.set()

        method, path = key.split()
        return Route(path, endpoint, methods=[method])

    return [route(key, page) for key, page in PAGES.items()]
