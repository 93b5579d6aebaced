"""A cache of a repository's files, which rereads a file only when it has changed.

This runs on every recall that finds a citation, so an unchanged file costs one `stat`.
"""

# ruff: noqa: PTH116, PTH118

import os
import stat
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

import trio
from attrs import frozen

from threadnote.effects.disk import open_for_reading
from threadnote.pure.doubt.source import MAX_FILE_BYTES, Source

T = TypeVar("T")

# File systems keep time in ticks of up to two seconds. Until a file's tick has passed, it can be
# saved again and look the same.
TICK_NS = 2_500_000_000
# A syntax tree is some thirty times the size of its text.
_KEPT_BYTES = 4 << 20
_LEAST_BYTES = 4096

Version: TypeAlias = tuple[int, int, int, int, int]


@frozen
class NoSource:
    """Why a file was not read. It is `absent` if the repository has no such file."""

    reason: str
    absent: bool = True


IS_A_FOLDER = NoSource("is a folder")


class _CacheEntry(NamedTuple):
    source: Source
    version: Version | None


class Sources:
    def __init__(self) -> None:
        self._kept: dict[tuple[Path, str], _CacheEntry] = {}
        self._bytes = 0
        # Some releases of Python cannot build syntax trees in two threads at once.
        self._worker = trio.CapacityLimiter(1)

    async def read(self, root: Path, path: str) -> Source | NoSource:
        """The file at `path` under `root`. Links are followed only as far as they stay inside."""
        kept = self._kept.get((root, path))
        if kept and kept.version and kept.version == _version_at(os.path.join(root, path)):
            return kept.source
        loaded = await trio.to_thread.run_sync(_load, root, path)
        if isinstance(loaded, NoSource):
            return loaded
        if kept and (kept.source.path, kept.source.digest) == _identity(loaded.source):
            loaded = loaded._replace(source=kept.source)
        self._keep((root, path), loaded)
        return loaded.source

    async def work(self, function: Callable[[], T]) -> T:
        """Parse or compare in a thread, so that a server goes on answering."""
        return await trio.to_thread.run_sync(function, limiter=self._worker)

    def _keep(self, key: tuple[Path, str], kept: _CacheEntry) -> None:
        if old := self._kept.pop(key, None):
            self._bytes -= _weight(old.source)
        while self._kept and self._bytes > _KEPT_BYTES:
            self._bytes -= _weight(self._kept.pop(next(iter(self._kept))).source)
        self._kept[key] = kept
        self._bytes += _weight(kept.source)


def inside(root: Path, path: Path) -> str | None:
    """Where `path` leads, from `root`, or None if that is outside. It need not exist."""
    try:
        return Path(os.path.realpath(path)).relative_to(root).as_posix()
    except (OSError, ValueError):
        return None


def exists(root: Path, path: str) -> bool:
    return _version_at(os.path.join(root, path)) is not None


def _identity(source: Source) -> tuple[str, str]:
    return source.path, source.digest


def _weight(source: Source) -> int:
    return max(len(source.text or ""), _LEAST_BYTES)


def version_of(found: os.stat_result) -> Version:
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _version_at(path: str) -> Version | None:
    try:
        return version_of(os.stat(path))
    except (OSError, ValueError):
        return None


def _load(root: Path, path: str) -> _CacheEntry | NoSource:
    real = inside(root, root / path)
    if real is None or ".git" in real.lower().split("/"):
        return NoSource("leads out of the repository")
    began = time.time_ns()
    try:
        found = os.stat(root / real)
        if not stat.S_ISREG(found.st_mode):
            return IS_A_FOLDER if stat.S_ISDIR(found.st_mode) else NoSource("is not a file")
        if found.st_size > MAX_FILE_BYTES:
            return NoSource(f"is over {MAX_FILE_BYTES >> 20} MiB", absent=False)
        with os.fdopen(open_for_reading(root / real)[0], "rb") as file:
            data = file.read(MAX_FILE_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return NoSource("does not exist")
    except OSError as error:
        return NoSource(f"cannot be read ({error.strerror})", absent=False)
    settled = began - max(found.st_mtime_ns, found.st_ctime_ns) > TICK_NS
    return _CacheEntry(Source(real, data), version_of(found) if settled else None)
