"""Files and folders: bounded reads, and writes that are atomic, durable and private."""

import os
import stat
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from enum import StrEnum
from pathlib import Path
from typing import Protocol, TypeVar

import trio
from attrs import frozen

from threadnote.effects import disk
from threadnote.effects.file_problems import (
    DiskFull,
    FileDenied,
    FileFailed,
    FileMissing,
    FileProblem,
    FileTooLarge,
    IsAFolder,
    NotAFolder,
    file_problem,
)
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = [
    "DiskFull",
    "FileDenied",
    "FileFailed",
    "FileKind",
    "FileMissing",
    "FileProblem",
    "FileStat",
    "FileTooLarge",
    "Files",
    "IsAFolder",
    "LiveFiles",
    "NotAFolder",
    "Reader",
    "Writer",
]

T = TypeVar("T")

CHUNK_BYTES = 1 << 20


class FileKind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    OTHER = "other"


@frozen(kw_only=True)
class FileStat:
    """A file's metadata: enough to tell whether it has changed without reading it."""

    kind: FileKind
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int


class Reader(Protocol):
    async def read(self, size: int = CHUNK_BYTES) -> Outcome[bytes, FileProblem]:
        """Read up to `size` bytes. The result is empty only at the end of the file."""


class Writer(Protocol):
    async def write(self, data: bytes) -> Outcome[None, FileProblem]:
        """Append to the draft. Each call hops to a thread, so write large pieces."""

    async def publish(self) -> Outcome[None, FileProblem]:
        """Put the draft in place, durably. It fails if any `write` did."""


class Files(Protocol):
    async def read_bytes(self, path: Path, limit: int) -> Outcome[bytes, FileProblem]:
        """The whole file, or `FileTooLarge` without reading far past `limit` bytes."""

    async def write_bytes(
        self, path: Path, data: bytes, *, in_place: bool = False
    ) -> Outcome[None, FileProblem]:
        """Replace a file, atomically and durably, with one that only its owner can read.

        `in_place` is for editing the user's own files: it keeps an existing file's mode, and
        writes through a symbolic link instead of replacing it. The folder must exist.
        """

    def open_reader(
        self, path: Path, *, start: int = 0
    ) -> AbstractAsyncContextManager[Outcome[Reader, FileProblem]]:
        """Read a file or a pipe piece by piece. Waiting for a pipe is cancellable.

        A regular file is read from the byte `start` on.
        """

    def open_writer(
        self, path: Path, *, in_place: bool = False
    ) -> AbstractAsyncContextManager[Outcome[Writer, FileProblem]]:
        """`write_bytes`, piece by piece. Leaving the block without `publish` changes nothing.

        A pipe or a device, such as /dev/stdout, gets each piece as it is written.
        """

    async def stat(self, path: Path) -> Outcome[FileStat, FileProblem]:
        """Describe what `path` leads to, following symbolic links."""

    async def stat_many(self, paths: Iterable[Path]) -> tuple[Outcome[FileStat, FileProblem], ...]:
        """`stat` for each path in order, at the cost of one call."""

    async def walk(
        self, folder: Path, *, prune: Callable[[Path], bool] = ...
    ) -> Outcome[tuple[Path, ...], FileProblem]:
        """Every regular file under `folder`, sorted. Links to folders are not followed.

        Files and folders that satisfy `prune` are left out, with all that they hold.
        """

    async def make_folder(self, path: Path) -> Outcome[None, FileProblem]:
        """Make a private folder and any missing parents. One that exists is left as it is."""

    async def remove(self, path: Path) -> Outcome[None, FileProblem]:
        """Remove a file or a link, never a folder. Succeeds if it is already gone."""

    async def resolve(self, path: Path) -> Outcome[Path, FileProblem]:
        """The absolute path, without links or `..`. It need not exist."""


class LiveFiles:
    """The real file system. A call that has begun finishes before it is cancelled."""

    async def read_bytes(self, path: Path, limit: int) -> Outcome[bytes, FileProblem]:
        match await _in_thread(path, lambda: _read_regular(path, limit)):
            case Failure() as failure:
                return failure
            case Success(found):
                read = await self._read_pipe(path, limit + 1) if found is None else found
        if isinstance(read, Success) and len(read.unwrap()) > limit:
            return Failure(FileTooLarge(path, limit))
        return read

    @fallible
    async def _read_pipe(self, ok: Ok[FileProblem], path: Path, most: int) -> bytes:
        data = bytearray()
        async with self.open_reader(path) as opened:
            reader = ok(opened)
            while len(data) < most:
                read = ok(await reader.read(min(most - len(data), CHUNK_BYTES)))
                if not read:
                    break
                data += read
        return bytes(data)

    async def write_bytes(
        self, path: Path, data: bytes, *, in_place: bool = False
    ) -> Outcome[None, FileProblem]:
        def write() -> None:
            with closing(disk.Draft(path, in_place=in_place)) as draft:
                draft.write(data)
                draft.publish()

        return await _in_thread(path, write)

    @asynccontextmanager
    async def open_reader(
        self, path: Path, *, start: int = 0
    ) -> AsyncIterator[Outcome[Reader, FileProblem]]:
        match await _in_thread(path, lambda: disk.open_for_reading(path)):
            case Failure() as failure:
                yield failure
            case Success(opened):
                descriptor, regular = opened
                try:
                    if regular and start:
                        os.lseek(descriptor, start, os.SEEK_SET)
                    yield Success(_LiveReader(path, descriptor, regular))
                finally:
                    os.close(descriptor)

    @asynccontextmanager
    async def open_writer(
        self, path: Path, *, in_place: bool = False
    ) -> AsyncIterator[Outcome[Writer, FileProblem]]:
        match await _in_thread(path, lambda: disk.Draft(path, in_place=in_place)):
            case Failure() as failure:
                yield failure
            case Success(draft):
                with closing(draft):
                    yield Success(_LiveWriter(path, draft))

    async def stat(self, path: Path) -> Outcome[FileStat, FileProblem]:
        return (await self.stat_many([path]))[0]

    async def stat_many(self, paths: Iterable[Path]) -> tuple[Outcome[FileStat, FileProblem], ...]:
        return await trio.to_thread.run_sync(tuple, map(_stat, tuple(paths)))

    async def walk(
        self, folder: Path, *, prune: Callable[[Path], bool] = lambda _: False
    ) -> Outcome[tuple[Path, ...], FileProblem]:
        def prune_or_stop(path: Path) -> bool:
            trio.from_thread.check_cancelled()
            return prune(path)

        try:
            return Success(await trio.to_thread.run_sync(disk.walk, folder, prune_or_stop))
        except (OSError, ValueError) as error:
            culprit = getattr(error, "filename", None) or folder
            return Failure(file_problem(Path(culprit), error))

    async def make_folder(self, path: Path) -> Outcome[None, FileProblem]:
        return await _in_thread(path, lambda: disk.make_folder(path))

    async def remove(self, path: Path) -> Outcome[None, FileProblem]:
        return await _in_thread(path, lambda: disk.remove(path))

    async def resolve(self, path: Path) -> Outcome[Path, FileProblem]:
        return await _in_thread(path, lambda: Path(os.path.realpath(path)))


class _LiveReader:
    def __init__(self, path: Path, descriptor: int, regular: bool) -> None:
        self._path = path
        self._descriptor = descriptor
        self._regular = regular

    async def read(self, size: int = CHUNK_BYTES) -> Outcome[bytes, FileProblem]:
        if not self._regular and sys.platform != "win32":
            # A thread stuck on a silent pipe could not be cancelled. Devices that refuse to be
            # waited for, such as /dev/null, are always ready.
            with suppress(OSError):
                await trio.lowlevel.wait_readable(self._descriptor)
        return await _in_thread(self._path, lambda: os.read(self._descriptor, size))


class _LiveWriter:
    def __init__(self, path: Path, draft: disk.Draft) -> None:
        self._path = path
        self._draft = draft
        self._so_far: Outcome[None, FileProblem] = Success(None)

    async def write(self, data: bytes) -> Outcome[None, FileProblem]:
        return await self._unless_failed(lambda: self._draft.write(data))

    async def publish(self) -> Outcome[None, FileProblem]:
        return await self._unless_failed(self._draft.publish)

    async def _unless_failed(self, step: Callable[[], None]) -> Outcome[None, FileProblem]:
        if isinstance(self._so_far, Success):
            self._so_far = await _in_thread(self._path, step)
        return self._so_far


async def _in_thread(path: Path, call: Callable[[], T]) -> Outcome[T, FileProblem]:
    try:
        return Success(await trio.to_thread.run_sync(call))
    except (OSError, ValueError) as error:
        return Failure(file_problem(path, error))


def _read_regular(path: Path, limit: int) -> Outcome[bytes, FileProblem] | None:
    """Read a regular file, up to one byte past `limit`.

    Returns None for a pipe or a device, since reading one might block the thread.
    """
    found = path.stat()
    if not stat.S_ISREG(found.st_mode):
        return None
    if found.st_size > limit:
        return Failure(FileTooLarge(path, limit))
    with path.open("rb") as file:
        # `read` allocates all that it is asked for, so go by the size and then look for growth.
        data = file.read(found.st_size + 1)
        grown = len(data) > found.st_size
        return Success(data + file.read(limit + 1 - len(data)) if grown else data)


def _stat(path: Path) -> Outcome[FileStat, FileProblem]:
    try:
        found = path.stat()
    except (OSError, ValueError) as error:
        return Failure(file_problem(path, error))
    kinds = {stat.S_IFREG: FileKind.FILE, stat.S_IFDIR: FileKind.FOLDER}
    return Success(
        FileStat(
            kind=kinds.get(stat.S_IFMT(found.st_mode), FileKind.OTHER),
            size=found.st_size,
            mtime_ns=found.st_mtime_ns,
            ctime_ns=found.st_ctime_ns,
            inode=found.st_ino,
        )
    )
