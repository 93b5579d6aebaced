"""JSON Lines: one note a line, as an object with a draft's fields."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, TypeAlias

from threadnote.pure.encoding import to_json
from threadnote.pure.formats.fields import exported_fields
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.text import NOT_TEXT, open_text, stream_of
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success

# Room for a note of 1 MiB in which JSON escapes every character, and for its other fields.
MAX_LINE_CHARS = 8 * 2**20

# A line's number, counted from 1, and its text.
Line: TypeAlias = tuple[int, str]

# What the "surrogateescape" error handler turns undecodable bytes into.
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_SAMPLE = 100
_ARRAY_ADVICE = "turn an array into lines with jq -c '.[]'"
# A raw tab inside a string has one meaning. NaN, as pandas writes it, means no value.
_decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def numbered_lines(
    stream: "BufferedReader[Any]", limit: int = MAX_LINE_CHARS
) -> Iterator[Line | Malformed]:
    """Yield a stream's non-blank lines with their numbers, buffering about `limit` characters.

    A line that is too long, or is not UTF-8, comes as a `Malformed`, and reading goes on.
    """
    text, number = open_text(stream, "surrogateescape"), 1
    try:
        while line := text.readline(limit + 1):
            if len(line.removesuffix("\n")) > limit:
                yield Malformed(number, f"longer than {limit:,} characters; split the note")
                while line and not line.endswith("\n"):
                    line = text.readline(limit)
            elif not line.isascii() and _BAD_BYTE.search(line):
                yield Malformed(number, NOT_TEXT)
            elif not line.isspace():
                yield number, line.removesuffix("\n")
            number += 1
    except UnicodeError:
        # The handler cannot step over damage in UTF-16 or UTF-32.
        yield Malformed(number, f"not read from here on, since part of the rest is {NOT_TEXT}")


def lines_of(data: bytes) -> Iterator[Line | Malformed]:
    r"""The numbered lines of a file in memory.

    >>> list(lines_of(b"one\r\n\r\nthree"))
    [(1, 'one'), (3, 'three')]
    """
    return numbered_lines(stream_of(data))


def read_object(text: str, number: int = 1) -> Outcome[dict[str, Any], Malformed]:
    r"""Read a JSON object that starts on the line with this number.

    >>> read_object('{"a": 1,\n b: 2}').failure().message
    'line 2: not JSON (expecting property name enclosed in double quotes at column 2)'
    """
    try:
        # Files joined with `cat` have a BOM in the middle.
        found = _decoder.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        fault = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        return Failure(Malformed(number + error.lineno - 1, f"not JSON ({fault})"))
    except (ValueError, RecursionError):
        return Failure(Malformed(number, "holds a number too long or a value nested too deep"))
    if not isinstance(found, dict):
        return Failure(Malformed(number, "not a JSON object"))
    return Success(found)


def read_line(line: str, number: int, example: str) -> Outcome[dict[str, Any], Malformed]:
    """Read the object on one line. A failure shows `example` as what a line should be like."""
    read = read_object(line, number)
    if isinstance(read, Success):
        return read
    usual = f"write one object a line, such as {example}"
    advice = _ARRAY_ADVICE if line.startswith("[") else usual
    return Failure(Malformed(number, f"{read.failure().reason}; {advice}"))


def is_one_document(text: str) -> bool:
    r"""Whether JSON that cannot be read was meant as one document, and not as a row a line.

    >>> is_one_document('{"results": [\n{"a": 1},\n]}'), is_one_document('{"a": 1,\n{"a": 2}')
    (True, False)
    """
    lines = [line for line in text.split("\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    if not lines or lines[0].startswith("[") or lines[0].rstrip().endswith(("[", "{")):
        return bool(lines)
    return not any(isinstance(read_object(line), Success) for line in lines if line[0] == "{")


def write_row(note: Note) -> str:
    """The whole note on one line, with its line ending."""
    line = to_json(exported_fields(note))
    # JSON allows these raw, but `str.splitlines` and some editors break lines at them.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"
