"""Zip archives, written and read as streams. Nothing is ever extracted to disk."""

import hashlib
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import trio
from attrs import frozen

from threadnote.effects.file_problems import FileProblem, file_problem
from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["ArchiveBroken", "ArchiveReader", "ArchiveWriter", "open_archive"]

_CHUNK_BYTES = 1 << 20
# The exceptions that zipfile can raise on a corrupt archive.
_GARBLED = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, KeyError),
    *(NotImplementedError, RuntimeError, OSError, ValueError, OverflowError),
)


class ArchiveBroken(Exception):
    """The archive is corrupt or exceeds a size limit.

    This is an exception, not a Failure, because the reader is called from deep inside a
    transaction.
    """


class _Spool(io.RawIOBase):
    """A buffer for zipfile's output. It is not seekable, so zipfile only ever appends to it."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


class ArchiveWriter:
    """Builds a zip archive incrementally. The caller stores the bytes that each call returns."""

    def __init__(self, now: datetime) -> None:
        self._spool = _Spool()
        self._zip = zipfile.ZipFile(self._spool, "w")
        self._member: IO[bytes] | None = None
        self._hashes: dict[str, Any] = {}
        self._date = min(max(now.timetuple()[:6], (1980, 1, 1, 0, 0, 0)), (2107, 1, 1, 0, 0, 0))

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each member so far."""
        return {name: hashed.hexdigest() for name, hashed in self._hashes.items()}

    def append(self, name: str, data: bytes) -> bytes:
        """Add to the member being written, or begin the next. Gives the bytes that are ready."""
        if self._member is None or name not in self._hashes:
            self._end_member()
            entry = zipfile.ZipInfo(name, self._date)
            entry.compress_type = zipfile.ZIP_DEFLATED
            self._member = self._zip.open(entry, "w", force_zip64=True)
            self._hashes[name] = hashlib.sha256()
        self._member.write(data)
        self._hashes[name].update(data)
        return self._take()

    def close(self) -> bytes:
        """End the archive, and give the last of its bytes."""
        self._end_member()
        self._zip.close()
        return self._take()

    def _end_member(self) -> None:
        if self._member is not None:
            self._member.close()

    def _take(self) -> bytes:
        pieces, self._spool.pieces = self._spool.pieces, []
        return b"".join(pieces)


@frozen
class ArchiveReader:
    """Reads the members of a zip archive.

    The methods block, so call them in a worker thread. They raise `ArchiveBroken`.
    """

    _file: IO[bytes]

    def names(self) -> list[str]:
        with self._opened() as archive:
            return archive.namelist()

    def checksum(self, name: str) -> str:
        hashed = hashlib.sha256()
        with self._opened() as archive, archive.open(name) as member:
            while chunk := member.read(_CHUNK_BYTES):
                trio.from_thread.check_cancelled()
                hashed.update(chunk)
        return hashed.hexdigest()

    def read(self, name: str, limit: int) -> bytes:
        with self._opened() as archive, archive.open(name) as member:
            data = member.read(limit + 1)
        if len(data) > limit:
            raise ArchiveBroken(f"{name} is over {limit:,} bytes")
        return data

    def lines(self, name: str, limit: int) -> Iterator[bytes]:
        """A member's lines, of at most `limit` bytes each."""
        with self._opened() as archive, archive.open(name) as member:
            while line := member.readline(limit + 1):
                trio.from_thread.check_cancelled()
                if len(line) > limit:
                    raise ArchiveBroken(f"{name} has a line of over {limit:,} bytes")
                yield line

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._file) as archive:
                yield archive
        except _GARBLED as error:
            raise ArchiveBroken(f"it is not a whole zip archive ({error!s:.100})") from error


@asynccontextmanager
async def open_archive(path: Path) -> AsyncIterator[Outcome[ArchiveReader, FileProblem]]:
    """Open a zip archive for reading.

    The file stays open, so every pass reads the same archive even if the path is replaced.
    """
    try:
        file = await trio.to_thread.run_sync(lambda: path.open("rb"))
    except (OSError, ValueError) as error:
        yield Failure(file_problem(path, error))
        return
    with file:
        yield Success(ArchiveReader(file))
