"""Authentication: the token gives access to everything, and a browser's cookie to the pages.

Browsers share cookies between the ports of a host, and count those ports as one site. So the cookie
is named for our port, holds a digest of the token that the API does not accept, and makes a post
count only if its Origin is ours.
"""

import hmac

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from threadnote.pure.credentials import same_secret
from threadnote.surfaces.web.addresses import address_of
from threadnote.surfaces.web.guard import bearer_token, unauthorised
from threadnote.surfaces.web.rendering import html_response
from threadnote.surfaces.web.responses import refusal

EVENTS = "/events"


def is_api(path: str) -> bool:
    return path.startswith("/api/") or path == "/openapi.json"


def cookie_name(request: Request, purpose: str) -> str:
    _, port = request.scope["server"]
    return f"threadnote-{purpose}-{port}"


class RequireSignIn:
    """Lets through the static files, the token's bearers, and signed-in browsers."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token
        self._pass = hmac.new(token.encode(), b"pages", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send)

    def _answer(self, request: Request) -> Response | None:
        """Return a refusal or a sign-in response, or None to let the request through."""
        path, reading = request.scope["path"], request.method in ("GET", "HEAD")
        bearer = same_secret(bearer_token(request.headers), self._token)
        if is_api(path):
            return None if bearer else unauthorised()
        if path.startswith("/static/"):
            return None
        known = same_secret(request.cookies.get(cookie_name(request, "pass"), ""), self._pass)
        if reading and path != EVENTS and "token" in request.query_params:
            if bearer or known or same_secret(_token_in(request), self._token):
                return self._welcome(request)
            return _form(request, refused=True)
        if bearer:
            return None
        if not known:
            return unauthorised() if path == EVENTS else _form(request, refused=False)
        # The guard has refused any Origin but ours.
        if reading or "origin" in request.headers:
            return None
        return refusal(403, "no_origin", "A post that relies on the cookie must state its Origin.")

    def _welcome(self, request: Request) -> Response:
        address = address_of(request, token=None)
        response: Response = RedirectResponse(address, 303)
        if request.headers.get("sec-fetch-site") == "cross-site":
            # Browsers withhold a SameSite=Strict cookie throughout a redirect that another site
            # began.
            response = html_response("signed_in.html", {"address": address})
            response.headers["Refresh"] = f"0; url={address}"
        name = cookie_name(request, "pass")
        response.set_cookie(name, self._pass, httponly=True, samesite="strict")
        return response


def _token_in(request: Request) -> str:
    """Extract the token from the query, where people may have pasted the whole printed link."""
    return request.query_params["token"].rpartition("token=")[2].partition("&")[0].strip()


def _form(request: Request, *, refused: bool) -> Response:
    reading = request.method in ("GET", "HEAD")
    kept = [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
    # An editor keeps its draft in the browser, and shows it again.
    unsaved = not reading and request.scope["path"].startswith(("/notes/", "/merge"))
    action = "" if reading or unsaved else "/"
    context = {"refused": refused, "action": action, "kept": kept, "unsaved": unsaved}
    response = html_response("sign_in.html", context, 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response
