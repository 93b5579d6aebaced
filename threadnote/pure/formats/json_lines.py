"""JSON Lines: one note a line, as an object with a draft's fields."""

import json
from typing import Any

from threadnote.pure.encoding import to_json
from threadnote.pure.formats.fields import exported_fields
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success

_ARRAY_ADVICE = "turn an array into lines with jq -c '.[]'"
# A raw tab inside a string has one meaning. NaN, as pandas writes it, means no value.
_decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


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
    """The object on one line, or else how to mend it. `example` is what a line should be like."""
    read = read_object(line, number)
    if isinstance(read, Success):
        return read
    usual = f"write one object a line, such as {example}"
    advice = _ARRAY_ADVICE if line.startswith("[") else usual
    return Failure(Malformed(number, f"{read.failure().reason}; {advice}"))


def write_row(note: Note) -> str:
    """The whole note on one line, with its line ending."""
    line = to_json(exported_fields(note))
    # JSON allows these raw, but `str.splitlines` and some editors break lines at them.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"
