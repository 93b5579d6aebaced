"""Whether a URL stays on this machine."""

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
    """None unless it is a sound http or https URL."""
    # Parsers disagree about these characters, and ours must not disagree with the HTTP client's.
    if any(each == "\\" or each.isspace() or not each.isprintable() for each in url):
        return None
    try:
        parts = urlsplit(url)
        return parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        return None
