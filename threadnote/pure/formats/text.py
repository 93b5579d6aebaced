"""Bytes to text: UTF-8, UTF-16 or UTF-32, with or without a BOM, and with any line ending."""

import codecs
import io
import json
import re
from typing import TypeAlias

from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.outcome import Failure, Outcome, Success

# Room for a note of 1 MiB in which JSON escapes every character, and for its other fields.
MAX_LINE_CHARS = 8 * 2**20

Line: TypeAlias = tuple[int, str]

# Undecodable bytes become a lone surrogate, which no valid input yields, so that one bad line
# does not cost the lines after it.
_MARK = "\udcff"
_MARKING = "threadnote.mark"
codecs.register_error(_MARKING, lambda error: (_MARK, getattr(error, "end", 0)))

_NOT_TEXT = "not UTF-8 or UTF-16 text; save the file as UTF-8"
_ENCODING_BYTES = 4


def _decoder(head: bytes) -> io.IncrementalNewlineDecoder:
    decoder = codecs.getincrementaldecoder(json.detect_encoding(head))(_MARKING)
    return io.IncrementalNewlineDecoder(decoder, translate=True)


def decode_text(data: bytes) -> Outcome[str, Malformed]:
    r"""Decode a whole file, ending its lines with `\n`.

    >>> decode_text("caf\xe9\r\n".encode("utf-16")).unwrap()
    'café\n'
    """
    text = _decoder(data).decode(data, final=True)
    if bad := re.search(f"[{_MARK}\0]", text):
        reason = _NOT_TEXT if bad[0] == _MARK else "holds a NUL byte, as binary files do; remove it"
        return Failure(Malformed(text.count("\n", 0, bad.start()) + 1, reason))
    return Success(text)


def decode_anyway(data: bytes) -> str:
    r"""As `decode_text`, for text that is better damaged than lost.

    >>> decode_anyway(b"caf\xe9\r\n") == "caf\ufffd\n"
    True
    """
    return _decoder(data).decode(data, final=True).replace(_MARK, "\ufffd")


def lines_of(data: bytes) -> list[Line | Malformed]:
    """The numbered lines of a whole file, as a `LineSplitter` gives them."""
    splitter = LineSplitter()
    return splitter.feed(data) + splitter.feed(b"")


def trimmed(body: str) -> str:
    """Without blank lines at either end. The first line keeps its indent, which may mean code."""
    indent_start = body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1
    return body[indent_start:].rstrip()


class LineSplitter:
    r"""Turns a file's chunks into numbered lines, holding at most `limit` characters between them.

    Blank lines are counted and left out. A line that is too long, or is not text, comes out as a
    `Malformed`, and the lines after it are read as usual. An empty chunk ends the file.

    >>> splitter = LineSplitter()
    >>> splitter.feed(b"one\r\n\r\nthr"), splitter.feed(b"ee"), splitter.feed(b"")
    ([(1, 'one')], [], [(3, 'three')])
    """

    def __init__(self, limit: int = MAX_LINE_CHARS) -> None:
        self._limit = limit
        self._head = b""
        self._decoder: io.IncrementalNewlineDecoder | None = None
        self._number = 1
        self._pieces: list[str] = []
        self._length = 0

    def feed(self, chunk: bytes) -> list[Line | Malformed]:
        """Give the lines that this chunk completes, and any that it makes too long."""
        text = self._decode(chunk) if chunk else self._decode(b"") + "\n"
        *complete, rest = text.split("\n")
        lines: list[Line | Malformed] = []
        if complete:
            lines += self._hold(complete[0])
            complete[0] = "".join(self._pieces)
            self._pieces, self._length = [], 0
        for number, line in enumerate(complete, self._number):
            if len(line) > self._limit:
                lines.append(self._too_long(number))
            elif _MARK in line:
                lines.append(Malformed(number, _NOT_TEXT))
            elif line and not line.isspace():
                lines.append((number, line))
        self._number += len(complete)
        return lines + self._hold(rest)

    def _decode(self, chunk: bytes) -> str:
        final = not chunk
        if self._decoder is None:
            self._head += chunk
            if len(self._head) < _ENCODING_BYTES and not final:
                return ""
            chunk, self._head = self._head, b""
            self._decoder = _decoder(chunk)
        return self._decoder.decode(chunk, final)

    def _hold(self, piece: str) -> list[Line | Malformed]:
        """Keep part of the current line, or refuse the line once, when it passes the limit."""
        already_refused = self._length > self._limit
        self._length += len(piece)
        if self._length <= self._limit:
            self._pieces.append(piece)
            return []
        self._pieces = []
        return [] if already_refused else [self._too_long(self._number)]

    def _too_long(self, number: int) -> Malformed:
        return Malformed(number, f"longer than {self._limit:,} characters; split the note")
