"""Parsing an OpenViking server's responses, without assuming that they are well formed."""

import json
import math
from collections.abc import Iterator
from typing import Any

from threadnote.pure.memory.limits import MAX_REF
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.redaction import redact
from threadnote.pure.viking.server import Found, VikingRefused, is_viking_uri

_QUOTED = 300


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [_object(each) for each in value] if isinstance(value, list) else []


def _parsed(text: str) -> dict[str, Any]:
    try:
        return _object(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def as_text(value: object) -> str:
    """Return a value as text, without the lone surrogates and NULs that we cannot store."""
    text = value if isinstance(value, str) else ""
    return text.encode(errors="replace").decode().replace("\0", "")


def _refused(reason: object, said: object, retryable: bool = False) -> Failure[VikingRefused]:
    brief = " ".join(redact(as_text(said))[0].split())[:_QUOTED]
    return Failure(VikingRefused(as_text(str(reason))[:40], brief, retryable))


def envelope(status: int, text: str) -> Outcome[dict[str, Any], VikingRefused]:
    """Parse a response into its body, or into the error that it reports.

    >>> busy = '{"error": {"code": "CONFLICT", "message": "busy", "details": {"retryable": true}}}'
    >>> envelope(409, busy).failure()
    VikingRefused(reason='CONFLICT', said='busy', retryable=True)
    """
    body = _parsed(text)
    if 200 <= status < 300 and body.get("status") == "ok":
        return Success(body)
    error = _object(body.get("error"))
    said = error.get("message") or "this is not an answer of OpenViking's; check the address"
    retryable = _object(error.get("details")).get("retryable") is True
    return _refused(error.get("code") or status, said, retryable)


def _is_uri(value: object) -> bool:
    return value == as_text(value) and len(str(value)) <= MAX_REF and is_viking_uri(str(value))


def entries(body: dict[str, Any]) -> list[tuple[str, bool]]:
    """A listing's URIs, and which are folders."""
    listed = _objects(body.get("result"))
    return [(each["uri"], bool(each.get("isDir"))) for each in listed if _is_uri(each.get("uri"))]


def hits(body: dict[str, Any]) -> Iterator[Found]:
    """The memories in a search's answer, without the summaries that stand for folders."""
    for each in _objects(_object(body.get("result")).get("memories")):
        uri, score = each.get("uri"), each.get("score")
        scored = isinstance(score, int | float) and -math.inf < score < math.inf
        if scored and _is_uri(uri) and not str(uri).rpartition("/")[2].startswith("."):
            text = as_text(each.get("content") or each.get("abstract"))
            yield Found(each["uri"], min(max(each["score"], 0), 1), text)


def tool_text(status: int, text: str) -> Outcome[str, VikingRefused]:
    """Extract an MCP tool's text from a JSON response, or from the last event of a stream."""
    events = [line.removeprefix("data:") for line in text.split("\n") if line.startswith("data:")]
    body = _parsed(events[-1] if events else text)
    if "result" not in body or status != 200:
        error = _object(body.get("error"))
        return _refused(error.get("code") or status, error.get("message") or "no MCP answer")
    result = _object(body["result"])
    said = "\n".join(as_text(each.get("text")) for each in _objects(result.get("content")))
    return _refused("an error", said) if result.get("isError") else Success(redact(said)[0])
