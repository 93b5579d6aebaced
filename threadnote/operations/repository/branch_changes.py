"""What a branch has changed, line by line, and whether another checkout has those changes."""

import re
from collections.abc import Collection
from typing import TypeAlias

from threadnote.operations.repository.git import Git

# A file's header in the patch, and an added or removed line of it with its sign.
ChangedLine: TypeAlias = tuple[bytes, bytes]

_PATCH = (
    "-p",
    "-U0",
    "--full-index",
    "--no-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
)
# Beyond this the whole tree is compared, to keep the command line short.
_MOST_PATHS = 100


async def contains(git: Git, tip: str, paths: Collection[str]) -> bool:
    """Whether HEAD has every line that a branch changed in `paths`, or in all files if none.

    A squash or a rebase leaves no common commit, but it does make the same changes.
    """
    if (base := await git.fork(tip)) is None:
        return False
    theirs = await _lines(git, "diff-tree", "-r", base, tip, paths=paths)
    if not theirs:
        return False
    return theirs <= await _lines(git, "log", "--format=", f"{base}..HEAD", paths=paths)


async def text_changed_here(git: Git, fork: str, paths: Collection[str]) -> str:
    """Return the lines added to or removed from some files since `fork`, in the work tree.

    The names of new, untracked and deleted files are included.
    """
    lines = await _lines(git, "diff-index", fork, paths=paths)
    untracked = await git.run("ls-files", "--others", "-z", "--", *_limits(paths))
    whole_files = (name for name, line in lines if line.startswith((b"new ", b"deleted ")))
    parts = [untracked.value_or(b""), *whole_files, *(line for _, line in lines)]
    return b"\n".join(parts).decode(errors="replace").strip()


async def has_any_word(
    git: Git, commit: str, words: Collection[str], paths: Collection[str]
) -> bool:
    """Whether any of the words is in the names of some files, or in their content at a commit."""
    if any(word in path.lower() for word in words for path in paths):
        return True
    patterns = [f"-e{word}" for word in sorted(words)[:_MOST_PATHS]]
    asked = ("grep", "-liwF", *patterns, commit, "--", *_limits(paths))
    return bool(patterns and (await git.run(*asked, statuses=(0, 1))).value_or(b""))


async def _lines(git: Git, command: str, *words: str, paths: Collection[str]) -> set[ChangedLine]:
    patch = (await git.run(command, *_PATCH, *words, "--", *_limits(paths))).value_or(b"")
    found, name = set(), b""
    for line in patch.split(b"\n"):
        if line.startswith(b"diff --git "):
            name = line.removeprefix(b"diff --git ")
        elif re.match(rb"(?!\+\+\+ |--- )[-+]|(?:new|deleted) file", line):
            found.add((name, line))
    return found


def _limits(paths: Collection[str]) -> list[str]:
    return [f":(literal){it}" for it in paths] if len(paths) <= _MOST_PATHS else []
