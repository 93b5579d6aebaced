"""One request for a page: what it asks, the operations that it calls, and how it is answered."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import trio
from attrs import evolve, field, frozen
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from threadnote.effects.env import Env
from threadnote.operations.notes.projects import list_projects
from threadnote.operations.operation import Operation
from threadnote.pure.outcome import invalid
from threadnote.surfaces.web.actions import form_fields
from threadnote.surfaces.web.addresses import address, address_of, local
from threadnote.surfaces.web.notices import Notice
from threadnote.surfaces.web.rendering import html_response
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.sign_in import cookie_name

P = ParamSpec("P")
R = TypeVar("R")

PAGE_SIZE = 30
_MOST_NOTICES = 50


class PastTheEnd(Exception):
    """Raised when the requested page of a list is now empty. `offset` starts the last page."""

    def __init__(self, offset: int) -> None:
        self.offset = offset


@frozen
class Visit:
    """One request for a page. `drawn` is set once its response, of any kind, is ready."""

    env: Env
    cwd: Path | None
    request: Request
    form: QueryParams
    drawn: trio.Event = field(factory=trio.Event)

    def given(self, name: str) -> str:
        """Get a value from the form, or else the query string, with CRLF line ends made LF."""
        value = self.form.get(name, self.request.query_params.get(name, ""))
        return value.replace("\r\n", "\n")

    def all_given(self, name: str) -> list[str]:
        values = self.form.getlist(name) or self.request.query_params.getlist(name)
        return [each.replace("\r\n", "\n") for each in values]

    def integer(self, name: str) -> int | None:
        given = self.given(name)
        if given and not (given.isdecimal() and len(given) <= 12):
            need(invalid(name, "must be a whole number"))
        return int(given) if given else None

    @property
    def subject(self) -> str:
        """The id in the path."""
        return str(self.request.path_params["id"])

    @property
    def is_refresh(self) -> bool:
        """Whether this is an open page's automatic refresh, which nobody is waiting for."""
        return "x-refresh" in self.request.headers

    @property
    def offset(self) -> int:
        return self.integer("offset") or 0

    def stay_within(self, total: int, page_size: int = PAGE_SIZE) -> None:
        """Go to the last page of a list, if the address asks for one beyond it."""
        if self.offset and self.offset >= total:
            raise PastTheEnd(max(total - 1, 0) // page_size * page_size)

    @property
    def project(self) -> str | None:
        """The project being looked at. It is always in the address, and none means all."""
        return self.request.query_params.get("project") or None

    @property
    def scope(self) -> dict[str, Any]:
        return {"project": self.project, "all_projects": self.project is None}

    async def ask(self, operation: Operation[P, R, Any], /, *args: P.args, **kw: P.kwargs) -> R:
        """Run an operation that the page needs. A failure raises Refused."""
        return need(await operation(self.env, *args, **kw))

    def url(self, path: str, **query: object) -> str:
        """An address that stays in the project being looked at."""
        return address(path, **{"project": self.project, **query})

    def back(self) -> str:
        return local(self.form.get("back"), self.url("/"))

    async def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        key = self.request.cookies.get(cookie_name(self.request, "notice"), "")
        # A refresh shows no notice, and must leave it for the page that follows the action.
        key = "" if self.is_refresh else key
        frame = {
            "visit": self,
            "project": self.project,
            "projects": (await list_projects(self.env)).value_or(None),
            "notice": self._notices.pop(key, None),
            "now": self.env.time.now(),
            "url": self.url,
            "here": partial(address_of, self.request),
            "page_size": PAGE_SIZE,
            "form_fields": form_fields,
            "follows": self.request.method == "GET",
        }
        # Long Markdown takes a while, and this thread also serves the API and the live tests.
        return await trio.to_thread.run_sync(html_response, template, frame | context, status)

    def go(self, target: str, notice: Notice, *, saved: Sequence[str] = ()) -> Response:
        """Redirect after a post. `saved` are the form's fields that were stored; by default, all.

        The notice is kept on the server, not in the cookie, since any local server can set a
        cookie.
        """
        if notice.tone != "bad":
            notice = evolve(notice, saved=(self.given("draft"), *saved))
        key, notices = self.env.ids.hex(24), self._notices
        notices[key] = notice
        if len(notices) > _MOST_NOTICES:
            del notices[next(iter(notices))]
        response = RedirectResponse(target, 303)
        name = cookie_name(self.request, "notice")
        response.set_cookie(name, key, max_age=60, httponly=True, samesite="strict")
        return response

    @property
    def _notices(self) -> dict[str, Notice]:
        return self.env.shared(Notice, dict)
