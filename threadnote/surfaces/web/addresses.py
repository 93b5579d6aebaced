"""Addresses within the manager. None of them can lead to another site."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from starlette.requests import Request

_LOCAL = re.compile(r"/(?![/\\])[!-~]*")


def address(path: str, **query: object) -> str:
    """Build a local URL. Empty query values are left out, and a list repeats its name per item."""
    return _joined(path, query.items())


def address_of(request: Request, /, **changes: object) -> str:
    """The request's own address, with some of its query replaced or, by None, removed."""
    kept = [pair for pair in request.query_params.multi_items() if pair[0] not in changes]
    return _joined(request.scope["path"], [*kept, *changes.items()])


def local(given: str | None, otherwise: str) -> str:
    """Return an address from a form, or `otherwise` if a browser could read it as off-site."""
    return given if given and _LOCAL.fullmatch(given) else otherwise


def _joined(path: str, query: Iterable[tuple[str, object]]) -> str:
    text = urlencode([pair for pair in query if pair[1] not in (None, "")], True, errors="replace")
    return "/" + quote(path.lstrip("/"), errors="replace") + (f"?{text}" if text else "")
