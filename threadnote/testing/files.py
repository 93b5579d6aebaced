"""A file system in memory."""

import posixpath
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from io import BytesIO
from itertools import count
from pathlib import Path

import trio

from threadnote.effects.files import (
    CHUNK_BYTES,
    FileKind,
    FileMissing,
    FileProblem,
    FileStat,
    FileTooLarge,
    IsAFolder,
    NotAFolder,
    Reader,
    Writer,
)
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["FakeFiles"]

_ROOT = Path("/")


class FakeFiles:
    """Files and folders, without links or modes. Relative paths start from the root.

    Read `contents` to see what was written, and call `fail` to stage a fault.
    """

    def __init__(self, files: Mapping[str, str | bytes] | None = None) -> None:
        self.contents: dict[Path, bytes] = {}
        self._stats: dict[Path, FileStat] = {}
        self._faults: dict[Path, FileProblem] = {}
        self._changes = count(1)
        self._record(_ROOT, FileKind.FOLDER)
        for path, data in (files or {}).items():
            self.put(Path(path), data)

    def put(self, path: Path, data: str | bytes) -> None:
        """Set up a file, and the folders above it."""
        place = _absolute(path)
        self._add_folders(place.parent)
        self.contents[place] = data.encode() if isinstance(data, str) else data
        self._record(place, FileKind.FILE, len(self.contents[place]))

    def fail(self, problem: FileProblem) -> None:
        """From now on, answer any use of `problem.path` with `problem`."""
        self._faults[_absolute(problem.path)] = problem

    async def read_bytes(self, path: Path, limit: int) -> Outcome[bytes, FileProblem]:
        if problem := await self._unreadable(path):
            return Failure(problem)
        data = self.contents[_absolute(path)]
        return Failure(FileTooLarge(path, limit)) if len(data) > limit else Success(data)

    async def write_bytes(
        self, path: Path, data: bytes, *, in_place: bool = False
    ) -> Outcome[None, FileProblem]:
        if problem := await self._unwritable(path):
            return Failure(problem)
        self.put(path, data)
        return Success(None)

    @asynccontextmanager
    async def open_reader(
        self, path: Path, *, start: int = 0
    ) -> AsyncIterator[Outcome[Reader, FileProblem]]:
        if problem := await self._unreadable(path):
            yield Failure(problem)
        else:
            with BytesIO(self.contents[_absolute(path)][start:]) as data:
                yield Success(_FakeReader(self, path, data))

    @asynccontextmanager
    async def open_writer(
        self, path: Path, *, in_place: bool = False
    ) -> AsyncIterator[Outcome[Writer, FileProblem]]:
        if problem := await self._unwritable(path):
            yield Failure(problem)
        else:
            with BytesIO() as draft:
                yield Success(_FakeWriter(self, path, draft))

    async def stat(self, path: Path) -> Outcome[FileStat, FileProblem]:
        if problem := await self._obstacle(path):
            return Failure(problem)
        found = self._stats.get(_absolute(path))
        return Failure(FileMissing(path)) if found is None else Success(found)

    async def stat_many(self, paths: Iterable[Path]) -> tuple[Outcome[FileStat, FileProblem], ...]:
        return tuple([await self.stat(path) for path in paths])

    @fallible
    async def walk(
        self, ok: Ok[FileProblem], folder: Path, *, prune: Callable[[Path], bool] = lambda _: False
    ) -> tuple[Path, ...]:
        ok(await self.stat(folder))
        top = _absolute(folder)
        if top in self.contents:
            ok.fail(NotAFolder(folder))
        found: list[Path] = []
        for name in sorted(place.name for place in self._stats if place.parent == top != place):
            if prune(folder / name):
                continue
            if top / name in self.contents:
                found.append(folder / name)
            elif isinstance(below := await self.walk(folder / name, prune=prune), Failure):
                return ok(below)
            else:
                found += below.unwrap()
        return tuple(found)

    async def make_folder(self, path: Path) -> Outcome[None, FileProblem]:
        if problem := await self._obstacle(path):
            return Failure(problem)
        if _absolute(path) in self.contents:
            return Failure(NotAFolder(path))
        self._add_folders(_absolute(path))
        return Success(None)

    async def remove(self, path: Path) -> Outcome[None, FileProblem]:
        problem = await self._unreadable(path)
        if problem is None:
            del self.contents[_absolute(path)], self._stats[_absolute(path)]
        elif not isinstance(problem, FileMissing):
            return Failure(problem)
        return Success(None)

    async def resolve(self, path: Path) -> Outcome[Path, FileProblem]:
        await trio.lowlevel.checkpoint()
        return Success(_absolute(path))

    async def _obstacle(self, path: Path) -> FileProblem | None:
        await trio.lowlevel.checkpoint()
        place = _absolute(path)
        if any(parent in self.contents for parent in place.parents):
            return NotAFolder(path)
        return self._faults.get(place)

    async def _unwritable(self, path: Path) -> FileProblem | None:
        if problem := await self._obstacle(path):
            return problem
        place = _absolute(path)
        if place in self._stats and place not in self.contents:
            return IsAFolder(path)
        return None if place.parent in self._stats else FileMissing(path)

    async def _unreadable(self, path: Path) -> FileProblem | None:
        problem = await self._unwritable(path)
        return problem or (None if _absolute(path) in self.contents else FileMissing(path))

    def _add_folders(self, place: Path) -> None:
        for folder in (place, *place.parents):
            if folder not in self._stats:
                self._record(folder, FileKind.FOLDER)

    def _record(self, place: Path, kind: FileKind, size: int = 0) -> None:
        change = next(self._changes)
        self._stats[place] = FileStat(
            kind=kind, size=size, mtime_ns=change, ctime_ns=change, inode=change
        )


class _FakeReader:
    def __init__(self, files: FakeFiles, path: Path, data: BytesIO) -> None:
        self._files, self._path, self._data = files, path, data

    async def read(self, size: int = CHUNK_BYTES) -> Outcome[bytes, FileProblem]:
        problem = await self._files._obstacle(self._path)
        return Failure(problem) if problem else Success(self._data.read(size))


class _FakeWriter:
    def __init__(self, files: FakeFiles, path: Path, draft: BytesIO) -> None:
        self._files, self._path, self._draft = files, path, draft

    async def write(self, data: bytes) -> Outcome[None, FileProblem]:
        if problem := await self._files._obstacle(self._path):
            return Failure(problem)
        self._draft.write(data)
        return Success(None)

    async def publish(self) -> Outcome[None, FileProblem]:
        with self._draft:
            return await self._files.write_bytes(self._path, self._draft.getvalue())


def _absolute(path: Path) -> Path:
    return Path(posixpath.normpath((_ROOT / path).as_posix()))
