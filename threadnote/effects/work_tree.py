"""Reading all of a checkout's files, again only those that have changed."""

# ruff: noqa: PTH118

import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from threadnote.effects.disk import open_for_reading
from threadnote.effects.sources import TICK_NS, Version, version_of
from threadnote.pure.anchors.file import File, role_of
from threadnote.pure.anchors.tree import MAX_ANCHORED_BYTES, Index, Tree
from threadnote.pure.doubt.source import Source

# Past either of these, files are known by their paths alone. Code is read first, and tests last.
MAX_TREE_FILES = 20_000
MAX_TREE_BYTES = 96 << 20
_FIRST = {"code": 0, "config": 1, "prose": 2, "test": 3}


class WorkTree:
    """One checkout, kept between requests. Its methods block, and are for one thread at a time."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self.index = Index()
        self.tree: Tree | None = None
        self.untracked: frozenset[str] = frozenset()
        # A version of None is too recent to be trusted.
        self._versions: dict[str, Version | None] = {}

    def is_current(self) -> bool:
        """Whether no file or folder has changed, which takes one `stat` for each."""
        try:
            return bool(self._versions) and all(
                version_of(os.lstat(path)) == version for path, version in self._versions.items()
            )
        except OSError:
            return False

    def read(self, tracked: list[str], untracked: list[str], elsewhere: list[str]) -> Tree:
        """`elsewhere` are files that belong to it and are not on disk, as in a sparse checkout."""
        known, self._versions = self._versions, {}
        old = self.tree.files if self.tree else {}
        files: dict[str, File] = {}
        paths, room = set(elsewhere), MAX_TREE_BYTES
        listed = sorted({*tracked, *untracked}, key=lambda it: (_FIRST.get(role_of(it), 4), it))
        began = time.time_ns()
        for path in listed:
            full = os.path.join(self._root, path)
            if (found := self._look(full, began)) is None:
                continue
            paths.add(path)
            fits = found.st_size <= min(MAX_ANCHORED_BYTES, room) and len(files) < MAX_TREE_FILES
            if fits and stat.S_ISREG(found.st_mode) and role_of(path) != "ignored":
                is_same = path in old and known.get(full) == version_of(found)
                if file := old[path] if is_same else _load(full, path, old.get(path)):
                    files[path], room = file, room - found.st_size
        for folder in _folders(paths):
            self._look(os.path.join(self._root, folder), began)
        self.untracked = frozenset(untracked)
        if self.tree is None or (self.tree.paths, self.tree.files) != (paths, files):
            if len(self.index.files) > 3 * len(files) + 1000:
                self.index = Index()
            self.tree = Tree(paths, files, self.index)
        return self.tree

    def _look(self, full: str, began: int) -> os.stat_result | None:
        try:
            found = os.lstat(full)
        except (OSError, ValueError):
            return None
        settled = began - max(found.st_mtime_ns, found.st_ctime_ns) > TICK_NS
        self._versions[full] = version_of(found) if settled else None
        return found


def _folders(paths: Iterable[str]) -> set[str]:
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders


def _load(full: str, path: str, old: File | None) -> File | None:
    try:
        with os.fdopen(open_for_reading(Path(full))[0], "rb", buffering=0) as opened:
            source = Source(path, opened.read(MAX_ANCHORED_BYTES))
    except OSError:
        return None
    if source.text is None:
        return None
    return old if old and old.digest == source.digest else File(source)
