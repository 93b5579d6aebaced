"""URLs: whether one stays on this machine, and how to show one without its credentials."""

import re
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    """Whether a URL names this machine outright. No name but `localhost` is resolved or trusted.

    >>> is_loopback("http://127.0.0.1:11434/v1"), is_loopback("http://[::1]/v1")
    (True, True)
    >>> is_loopback("http://127.0.0.1.example.org"), is_loopback("http://localhost@example.org")
    (False, False)
    """
    host = host_of(url) or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return ((isinstance(address, IPv6Address) and address.ipv4_mapped) or address).is_loopback


def host_of(url: str) -> str | None:
    """The host of a well-formed http or https URL, and None for anything else."""
    # Parsers disagree about these characters, and ours must not disagree with the HTTP client's.
    if any(each == "\\" or each.isspace() or not each.isprintable() for each in url):
        return None
    try:
        parts = urlsplit(url)
        return parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        return None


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
