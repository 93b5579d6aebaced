"""Citations in files: an object in a JSON row, and the same object on one line in a header."""

import json
from contextlib import suppress
from typing import Any

from threadnote.pure.code.citation import Citation, parse_citation
from threadnote.pure.encoding import to_document


def write_citation(citation: Citation) -> str:
    return json.dumps(to_document(citation), separators=(",", ":"))


def is_written_citation(value: object) -> bool:
    """Whether a header's value is ours. In other people's Markdown, `cites` lists papers."""
    return isinstance(value, str) and value.startswith("{") and '"path"' in value


def read_citations(value: Any) -> list[Any]:
    """Citations as objects, for the decoder. One given as plain text has no fingerprint yet.

    >>> read_citations(["a.py::f", '{"path":"b.py"}'])
    [{'path': 'a.py', 'kind': 'symbol', 'symbol': 'f'}, {'path': 'b.py'}]
    """
    items = value if isinstance(value, list) else [value] if value else []
    return [_read(item) if isinstance(item, str) else item for item in items]


def _read(text: str) -> Any:
    if is_written_citation(text):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        return text
    return to_document(parse_citation(text.removeprefix("./")))
