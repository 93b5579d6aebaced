"""What must not leave this machine: secrets always, and paths in a home folder unless redacted."""

import re
from collections.abc import Collection
from typing import TypeAlias

from attrs import frozen

from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success
from threadnote.pure.redaction import redact

LOCAL_PATH = "<local-path>"

# A slash that follows a word or a port belongs to a URL or a relative path.
_START = r"(?:file://|(?<![\w.~/}>-]))"
_HOMES = r"(?:/mnt/[a-z]|/var)?/(?:home|Users)/|[A-Za-z]:[\\/]+(?i:Users)[\\/]+|/root/"
_REST = r"[^\s\"'`<>|,;)\]}]*"


@frozen
class SecretFound(Problem):
    code = "secret_found"
    blame = Blame.CONFLICT

    place: str
    kinds: tuple[str, ...]

    @property
    def message(self) -> str:
        return (
            f"{self.place} holds a secret ({', '.join(self.kinds)}), so it was not shared. "
            "Take the secret out and try again."
        )


@frozen
class HomePathFound(Problem):
    code = "home_path_found"
    blame = Blame.CONFLICT

    place: str
    path: str

    @property
    def message(self) -> str:
        return (
            f"{self.place} holds a path in a home folder ({self.path:.200}), so it was not shared. "
            f"Take it out, or use --redact to send {LOCAL_PATH} in its place."
        )


LeakProblem: TypeAlias = SecretFound | HomePathFound


@frozen(kw_only=True)
class Screen:
    """Checks text for secrets and home folder paths before it is shared.

    `home` is this user's home folder. With `redact`, home paths are replaced instead of refused.
    """

    home: str
    redact: bool = False

    def home_paths(self, text: str) -> list[str]:
        r"""The paths in a text that lie in a home folder.

        >>> Screen(home="/srv/me").home_paths("/srv/me/a, /Users/b/c. https://x.org/home/d ~/e")
        ['/srv/me/a', '/Users/b/c']
        """
        own = self.home.rstrip("/\\")
        homes = rf"(?:{_HOMES})[\w.]" + (rf"|{re.escape(own)}(?![\w-])" if len(own) > 3 else "")
        return [each.rstrip(".:!?") for each in re.findall(f"{_START}(?:{homes}){_REST}", text)]

    def cleaned(self, text: str, public: Collection[str] = ()) -> str:
        """Replace the home paths in a text, except those in `public`, if `redact` is set."""
        paths = set(self.home_paths(text)).difference(public) if self.redact else ()
        for path in sorted(paths, key=len, reverse=True):
            text = text.replace(path, LOCAL_PATH)
        return text

    def check(
        self, place: str, text: str, public: Collection[str] = ()
    ) -> Outcome[str, LeakProblem]:
        """The text, if it is safe to share. `public` paths are those that the team already has."""
        if kinds := redact(text)[1]:
            return Failure(SecretFound(place, kinds))
        text = self.cleaned(text, public)
        leaked = next((each for each in self.home_paths(text) if each not in public), None)
        return Success(text) if leaked is None else Failure(HomePathFound(place, leaked))
