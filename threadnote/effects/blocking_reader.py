"""An open file of the `Files` service as an ordinary stream, which the `io` module can decode."""

import io
from typing import Any

import trio

from threadnote.effects.files import FileProblem, Reader
from threadnote.pure.outcome import Failure


class ReadFailed(Exception):
    """Stops whoever is reading a `BlockingReader`. The reader's `problem` says what went wrong."""


class BlockingReader(io.RawIOBase):
    """Wraps a `Reader` for code under `trio.to_thread.run_sync`. Reads can still be cancelled."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.bytes_read = 0
        self.problem: FileProblem | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        # A pipe may deliver less than a whole BOM at first, and `peek` reads only once.
        while self.bytes_read < 4 and (more := self._read(len(buffer) - len(data))):
            data += more
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        read = trio.from_thread.run(self._reader.read, size)
        if isinstance(read, Failure):
            self.problem = read.failure()
            raise ReadFailed
        self.bytes_read += len(read.unwrap())
        return read.unwrap()
