"""Bytes to text: UTF-8, UTF-16 or UTF-32, with or without a BOM, and with any line ending."""

import io
import json
from typing import Any

from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.outcome import Failure, Outcome, Success

NOT_TEXT = "not UTF-8 or UTF-16 text; save the file as UTF-8"


def open_text(stream: "io.BufferedReader[Any]", errors: str) -> io.TextIOWrapper:
    r"""Read a stream as text whose lines end in `\n`. `errors` is as for `bytes.decode`."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors)


def stream_of(data: bytes) -> io.BufferedReader:
    """Bytes in memory, as a stream that `open_text` can read."""
    return io.BufferedReader(io.BytesIO(data))


def decode_text(data: bytes) -> Outcome[str, Malformed]:
    r"""Decode a whole file, or name the first line that is not text.

    >>> decode_text("caf\xe9\r\n".encode("utf-16")).unwrap()
    'café\n'
    """
    try:
        text = open_text(stream_of(data), "strict").read()
    except UnicodeDecodeError as error:
        lines_before = decode_anyway(error.object[: error.start]).count("\n")
        return Failure(Malformed(lines_before + 1, NOT_TEXT))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        return Failure(Malformed(line, "holds a NUL byte, as binary files do; remove it"))
    return Success(text)


def decode_anyway(data: bytes) -> str:
    r"""Decode text without ever failing. Invalid bytes become U+FFFD.

    >>> decode_anyway(b"caf\xe9\r\n") == "caf\ufffd\n"
    True
    """
    return open_text(stream_of(data), "replace").read()


def trimmed(body: str) -> str:
    """Drop blank lines at either end. The first line keeps its indent, which may mean code."""
    indent_start = body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1
    return body[indent_start:].rstrip()
