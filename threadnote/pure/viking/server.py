"""An OpenViking server's connection settings, and the errors that it can give."""

from hashlib import sha256
from urllib.parse import urlsplit

from attrs import frozen

from threadnote.pure.memory.uri import is_safe, short_hash
from threadnote.pure.outcome import Blame, Problem

SCHEME = "viking://"
DEFAULT_URL = "http://127.0.0.1:1933"
# OpenViking gives an unrelated text about 0.5, and the same text 1.
DEFAULT_MIN_SCORE = 0.7


@frozen(kw_only=True)
class Server:
    """The settings for one server. `executable` and `config` are for starting a local one."""

    url: str = DEFAULT_URL
    user: str
    account: str | None = None
    min_score: float = DEFAULT_MIN_SCORE
    executable: str | None = None
    config: str | None = None

    @property
    def memories(self) -> str:
        return f"{SCHEME}user/{self.user}/memories"

    def pushed_uri(self, note_id: str) -> str:
        """Return the URI of a note's copy on the server.

        It is named by id, so that it reveals nothing about the note and survives every edit.
        """
        return f"{self.memories}/threadnote/{note_id}.md"

    def key(self, uri: str | None = None) -> str:
        """Return the record key for one of the server's files, or with no URI the keys' prefix."""
        named = sha256(uri.encode(errors="replace")).hexdigest()[:32] if uri else ""
        return f"{short_hash(f'{self.url} {self.account} {self.user}')}/{named}"

    @property
    def local_address(self) -> tuple[str, int] | None:
        """The host and port to start it on, if its URL is this machine's."""
        parts = urlsplit(self.url)
        if parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1"):
            return parts.hostname, parts.port or 80
        return None


def url_fault(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable():
        return f"must be the server's address, as in {DEFAULT_URL}"
    if parts.username or parts.query or parts.fragment:
        return "must hold no login or query; put a key in THREADNOTE_OPENVIKING_API_KEY"
    return None


def is_viking_uri(uri: str) -> bool:
    """Whether a string is a `viking://` URI with no path traversal.

    >>> is_viking_uri("viking://user/me/memories/"), is_viking_uri("viking://user/../x")
    (True, False)
    """
    return uri.startswith(SCHEME) and is_safe(f"threadnote://x/{uri[len(SCHEME) :].rstrip('/')}")


@frozen
class Found:
    """A hit of OpenViking's, with its score from 0 to 1."""

    uri: str
    score: float
    text: str


@frozen
class NotConnected(Problem):
    code = "openviking_not_connected"
    blame = Blame.MISSING

    @property
    def message(self) -> str:
        return "No OpenViking server is connected. Name one with `threadnote viking connect URL`."


@frozen
class VikingRefused(Problem):
    """The server answered with an error. `reason` is its own code, such as NOT_FOUND."""

    code = "openviking_refused"

    reason: str
    said: str
    retryable: bool = False

    @property
    def message(self) -> str:
        advice = ""
        if self.retryable:
            advice = " Try again when it has finished."
        elif self.reason in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
            advice = " Put a user's key in THREADNOTE_OPENVIKING_API_KEY."
        return f"OpenViking answered {self.reason}: {self.said.rstrip('.')}.{advice}"
