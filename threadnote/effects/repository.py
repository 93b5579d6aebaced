"""Finding the git repository around a folder.

This runs on every recall, so it reads git's files instead of starting git, and works on strings,
which cost a fraction of what Path objects do.
"""

# ruff: noqa: PTH116, PTH118, PTH123

import os
import stat
from functools import lru_cache
from pathlib import Path
from typing import Protocol, TypeAlias

from threadnote.pure.memory.repository import (
    Repository,
    config_value,
    linked_git_dir,
    normalise_remote,
    repository_name,
)

__all__ = [
    "LiveRepositories",
    "Repositories",
    "Repository",
    "checked_out_branch",
    "checked_out_commit",
]

_MOST_BYTES = 1 << 20

_Version: TypeAlias = tuple[int, int, int, int] | None


class Repositories(Protocol):
    def find(self, cwd: Path) -> Repository | None:
        """The innermost repository around `cwd`, or None. A submodule is its own repository.

        `cwd` need not exist. GIT_DIR and related variables are ignored, since they describe the
        parent process's repository.
        """


class LiveRepositories:
    def find(self, cwd: Path) -> Repository | None:
        try:
            folder = os.path.realpath(cwd)
        except (OSError, ValueError):
            return None
        while (found := _repository_at(folder)) is None:
            folder, child = os.path.split(folder)
            if not child:
                break
        return found


def checked_out_branch(repository: Repository) -> str | None:
    """Return the current branch, or None if HEAD is detached or unreadable, as with reftable."""
    branch = _head(repository).partition("ref: refs/heads/")[2]
    return None if branch in ("", ".invalid") else branch


def checked_out_commit(repository: Repository) -> str | None:
    """Return HEAD's commit, or None before the first commit or if the refs cannot be read."""
    head, folder = _head(repository), str(repository.common_dir)
    if ref := head.partition("ref: ")[2]:
        head = _read(os.path.join(folder, ref)).strip()
        packed = "" if head else _read(os.path.join(folder, "packed-refs"))
        if f" {ref}\n" in packed:
            head = packed.partition(f" {ref}\n")[0].rpartition("\n")[2]
    return head if head.isalnum() else None


def _head(repository: Repository) -> str:
    root = str(repository.root)
    git_dir = os.path.join(root, linked_git_dir(_read(os.path.join(root, ".git"))) or ".git")
    return _read(os.path.join(git_dir, "HEAD")).strip()


def _repository_at(root: str) -> Repository | None:
    git_dir = os.path.join(root, ".git")
    try:
        linked = not stat.S_ISDIR(os.lstat(git_dir).st_mode)
    except OSError:
        return None
    common_dir, main = git_dir, True
    if linked:
        git_dir = os.path.join(root, linked_git_dir(_read(git_dir)) or ".git")
        shared = _read(os.path.join(git_dir, "commondir")).rstrip("\r\n")
        common_dir, main = os.path.join(git_dir, shared), not shared
    if _version(os.path.join(git_dir, "HEAD")) is None:
        return None
    return _describe(root, common_dir, main, _version(os.path.join(common_dir, "config")))


@lru_cache(maxsize=256)
def _describe(root: str, common_dir: str, main: bool, _config_version: _Version) -> Repository:
    """Build a cached Repository. `_config_version` makes an edit to the config miss the cache."""
    common = Path(os.path.realpath(common_dir))
    config = _read(os.path.join(common, "config"))
    main_work_tree = Path(root) if main else None
    if work_tree := config_value(config, "core.worktree"):
        main_work_tree = Path(os.path.normpath(common / work_tree))
    origin = config_value(config, "remote.origin.url")
    name = repository_name(common, main_work_tree)
    remote = normalise_remote(origin) if origin else None
    stable_ids = () if remote else _birthmarks(common, name)
    return Repository(
        root=Path(root), common_dir=common, name=name, remote=remote, stable_ids=stable_ids
    )


def _birthmarks(common: Path, name: str) -> tuple[str, ...]:
    """Return identifiers by which a repository can be recognised after it is moved.

    Git writes `description` once, so its mtime is the repository's creation time, and a move
    preserves it.

    A move within one disk also keeps the inode, and a move to another usually keeps the name.
    """
    if (version := _version(os.path.join(common, "description"))) is None:
        return ()
    inode, _, born, _ = version
    # Archives and images round times to the second, which many repositories then share.
    return (f"{born}:{inode}", f"{born}/{name}") if born % 10**9 else (f"{born}:{inode}",)


def _version(path: str) -> _Version:
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _read(path: str) -> str:
    """Read a regular file as text. Returns "" for anything else, since a pipe would block."""
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):
            return ""
        with open(path, "rb", buffering=0) as file:
            data = file.read(min(found.st_size, _MOST_BYTES))
    except (OSError, ValueError):
        return ""
    return data.decode(errors="surrogateescape").replace("\r\n", "\n")
