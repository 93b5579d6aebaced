"""Which files of a folder are seeded: those that a glob names and no ignore rule covers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import TypeVar
from unicodedata import normalize

from pathspec import GitIgnoreSpec

P = TypeVar("P", bound=PurePath)

IGNORE_FILE = ".threadnoteignore"

# Ignored by default. A repository's own rules come after these, so it can override one with `!`.
_CLUTTER = (
    *(".git", ".hg/", ".svn/", "node_modules/", ".venv/", "venv/", "__pycache__/", ".tox/"),
    *("/build/", "/dist/", "/target/", "/vendor/", "_build/", ".next/", ".claude/worktrees/"),
    *("*.lock", "*.min.js", "*.map", "*.log", ".ds_store"),
)
# Always ignored: no rule can override these.
_SECRETS = GitIgnoreSpec.from_lines(
    (
        *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".git-credentials"),
        *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfstate", "*.tfvars"),
        *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh/", ".aws/", ".gnupg/"),
        *("credentials", "credentials.json", ".credentials.json", "secrets.json", "secrets.y*ml"),
        "!credentials/",
    )
)


def is_secret(relative: PurePath) -> bool:
    """Whether a file's name says that it holds credentials."""
    return bool(_SECRETS.match_file(_folded(relative.as_posix())))


def not_ignored(paths: Iterable[P], top: PurePath, ignore_text: str) -> list[P]:
    """Keep the paths that are not excluded by the ignore rules of `top`, a folder above them."""
    rules = _spec(_folded(ignore_text).splitlines())
    return [it for it in paths if not rules.match_file(_folded(it.relative_to(top).as_posix()))]


class Choice:
    """Decides which files of a folder are seeded.

    Globs are relative to the folder, and ignore rules use .gitignore syntax. Case is ignored.

    >>> choice = Choice(["README.md", "docs/**/*.md"], "drafts/")
    >>> [choice.takes(PurePath(each)) for each in ("readme.md", "a/README.md", "docs/drafts/x.md")]
    [True, False, False]
    """

    def __init__(self, globs: Sequence[str], ignore_text: str) -> None:
        bare = [_folded(glob).removeprefix("./").lstrip("/") for glob in globs]
        self._ways = [glob.rstrip("/").split("/") for glob in bare]
        self._wanted = _spec([f"!/{it[1:]}" if it[:1] == "!" else f"/{it}" for it in bare])
        self._ignored = _spec([*_CLUTTER, *_folded(ignore_text).splitlines()])

    def takes(self, relative: PurePath) -> bool:
        path = _folded(relative.as_posix())
        wanted = self._wanted.match_file(path) and not self._ignored.match_file(path)
        return bool(wanted) and not is_secret(relative)

    def passes_over(self, relative: PurePath) -> bool:
        """Whether nothing at or under a path can be taken, so that a walk need not enter it."""
        path = _folded(relative.as_posix())
        if not any(_leads_into(way, path.split("/")) for way in self._ways):
            return True
        return self._ignored.match_file(f"{path}/") and not self.takes(relative)


def _folded(text: str) -> str:
    return normalize("NFC", text).lower()


def _leads_into(glob: Sequence[str], path: Sequence[str]) -> bool:
    for pattern, name in zip(glob, path, strict=False):
        if pattern == "**" or "\\" in pattern or "[^" in pattern:
            return True
        if not fnmatchcase(name, pattern):
            return False
    return True


def _spec(lines: Sequence[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(list(_valid(lines)))


def _valid(lines: Sequence[str]) -> Iterator[str]:
    """Skip the lines that are not valid patterns. As in git, they match nothing."""
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            yield line
