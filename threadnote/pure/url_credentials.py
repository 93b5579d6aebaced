"""Keeping what a URL may hide out of messages."""

import re

__all__ = ["shown_url", "without_url_credentials"]


def shown_url(url: str) -> str:
    """A URL without its user, password, query and fragment.

    >>> shown_url("https://me:hunter2@example.org/v1?key=abc")
    'https://example.org/v1'
    >>> shown_url("https://example.org/v1?to=me@example.org&key=abc")
    'https://example.org/v1'
    """
    scheme, separator, rest = url.partition("://")
    if not separator:
        scheme, rest = "", url
    authority = re.split("[/?#]", rest)[0]
    # A colon with no port after it starts a password, in which a / or # may be unescaped.
    if not re.fullmatch(r"(\[[^\]]*\]|[^:]*)(:\d+)?", authority.rpartition("@")[2]):
        rest = rest.rpartition("@")[2]
    else:
        rest = authority.rpartition("@")[2] + rest[len(authority) :]
    return scheme + separator + re.split("[?#]", rest)[0]


def without_url_credentials(text: str) -> str:
    """The text, with `shown_url` applied to each URL in it.

    >>> without_url_credentials("cannot reach 'https://me:hunter2@example.org/a.git'")
    "cannot reach 'https://example.org/a.git'"
    """
    return re.sub(r"://\S+", lambda url: shown_url(url[0]), text)
