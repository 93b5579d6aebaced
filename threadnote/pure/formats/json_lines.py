"""JSON Lines: one note a line, as an object with a draft's fields."""

import json
from typing import Any

from threadnote.pure.encoding import to_json
from threadnote.pure.formats.fields import exported_fields, row_fields
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success

_ADVICE = 'write one object a line, such as {"text": "..."}'
_ARRAY_ADVICE = "turn an array into lines with jq -c '.[]'"
# A raw tab inside a string has one meaning. NaN, as pandas writes it, means no value.
_decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_row(line: str, number: int) -> Outcome[dict[str, Any], Malformed]:
    """Read the line with this number.

    >>> read_row('{"Text": "Use helm.", "colour": "red"}', 1).unwrap()
    {'text': 'Use helm.', 'extra': {'colour': 'red'}}
    """
    # Files joined with `cat` have a BOM in the middle.
    line = line.removeprefix("\ufeff")
    advice = _ARRAY_ADVICE if line.startswith("[") else _ADVICE
    try:
        row = _decoder.decode(line)
    except json.JSONDecodeError as error:
        fault = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        return Failure(Malformed(number, f"not JSON ({fault}); {advice}"))
    except (ValueError, RecursionError):
        return Failure(Malformed(number, "holds a number too long or a value nested too deep"))
    if not isinstance(row, dict):
        return Failure(Malformed(number, f"not a JSON object; {advice}"))
    return Success(row_fields(row))


def write_row(note: Note) -> str:
    """The whole note on one line, with its line ending."""
    line = to_json(exported_fields(note))
    # JSON allows these raw, but `str.splitlines` and some editors break lines at them.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"
