"""An open file of the `Files` service as an ordinary stream, which the `io` module can decode."""

import io
from typing import Any

import trio

from threadnote.effects.files import FileProblem, Reader
from threadnote.pure.outcome import Failure

# `io` asks for 8 KiB at a time, and each call to the service hops between threads.
_CHUNK_BYTES = 256 * 1024
_LONGEST_BOM = 4


class ReadFailed(Exception):
    """Raised when a `BlockingReader` fails to read. The reader's `problem` has the cause."""


class BlockingReader(io.RawIOBase):
    """Wraps a `Reader` for code under `trio.to_thread.run_sync`. Reads can still be cancelled."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._chunk = io.BytesIO()
        self.bytes_read = 0
        self.problem: FileProblem | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._chunk.readinto(buffer):
            return count
        data = self._read_chunk()
        # A pipe may deliver less than a whole BOM at first, and `peek` reads only once.
        while self.bytes_read < _LONGEST_BOM and (more := self._read_chunk()):
            data += more
        self._chunk = io.BytesIO(data)
        return self._chunk.readinto(buffer)

    def _read_chunk(self) -> bytes:
        read = trio.from_thread.run(self._reader.read, _CHUNK_BYTES)
        if isinstance(read, Failure):
            self.problem = read.failure()
            raise ReadFailed
        self.bytes_read += len(read.unwrap())
        return read.unwrap()
