"""A hash of a repository's source, used to tell whether a reported test result is current."""

import re
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.outcome import Success

_SECONDS = 60.0
_MOST_OUTPUT = 256 << 20
_DOCUMENT = re.compile(r"(?i)\.(?:md|mdx|mdc|rst|adoc)$")
# Files that a test run leaves behind, in case git does not ignore them.
_LEFT_BEHIND = re.compile(
    r"\.(?:xml|json|log|out|pyc|info)$|(?:^|/)(?:\.[^/]+|coverage|target|build|reports?)/"
    r"|(?:^|/)\.coverage"
)


@frozen
class SourceState:
    """The blob of each file that a test may depend on. Committing changes none of it."""

    blobs: dict[str, str]
    deleted: tuple[str, ...]

    def mark(self, reports: Collection[str]) -> str:
        listing = sorted(item for item in self.blobs.items() if item[0] not in reports)
        return sha256(repr(listing).encode()).hexdigest()[:24]


async def source_state(env: Env, root: Path) -> SourceState | None:
    """Read the blob id of every source file in the work tree, or return None if git fails."""

    async def git(*words: str, stdin: bytes | None = None) -> str | None:
        ran = await env.command.run(
            "git", *words, cwd=root, stdin=stdin, timeout=_SECONDS, max_output=_MOST_OUTPUT
        )
        return (
            ran.unwrap().stdout_bytes.decode(errors="replace") if isinstance(ran, Success) else None
        )

    staged = await git("ls-files", "-z", "-s")
    differing = await git("ls-files", "-z", "-t", "-m", "-d", "-o", "--exclude-standard")
    if staged is None or differing is None:
        return None
    rows = (line.split("\t", 1) for line in staged.split("\0") if line)
    blobs = {path: facts.split()[1] for facts, path in rows}
    tagged = [(line[0], line[2:]) for line in differing.split("\0") if line]
    deleted = {path for tag, path in tagged if tag == "R"}
    edited = [
        path for tag, path in tagged if path not in deleted and (tag != "?" or _is_source(path))
    ]
    stats = await env.files.stat_many([root / path for path in edited])
    files = [
        path
        for path, stat in zip(edited, stats, strict=True)
        if isinstance(stat, Success) and stat.unwrap().kind is FileKind.FILE and "\n" not in path
    ]
    listing = "".join(f"./{path}\n" for path in files).encode()
    if (
        hashes := await git("hash-object", "--stdin-paths", stdin=listing) if files else ""
    ) is None:
        return None
    blobs |= dict(zip(files, hashes.split(), strict=True))
    kept = {
        it: blob for it, blob in blobs.items() if it not in deleted and not _DOCUMENT.search(it)
    }
    return SourceState(kept, tuple(it for it in deleted if not _DOCUMENT.search(it)))


def _is_source(untracked: str) -> bool:
    return role_of(untracked) in ("code", "test", "config") and not _LEFT_BEHIND.search(untracked)
