"""Short descriptions of test failures. pytest's own are slow: it parses each frame's file."""

from __future__ import annotations

import linecache
import re
import traceback
from typing import Any

from .places import Places

_MOST_FRAMES = 12
_MOST_CAUSES = 3
# The host cuts further, after it has redacted.
_MOST_CHARACTERS = 20_000


def describe_error(error: BaseException, places: Places) -> dict[str, Any]:
    """Describe an exception by `message`, `detail`, and the innermost project `file` and `line`."""
    frames = _frames(error, places)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append((places.source_name(error.filename) or error.filename, error.lineno, ""))
    file, line, _ = frames[-1] if frames else (None, None, "")
    parts: list[str] = []
    link: BaseException | None = error
    while link is not None and len(parts) < _MOST_CAUSES:
        parts.append(_traceback_text(link, places))
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return {
        "message": _summary(error)[:_MOST_CHARACTERS],
        "detail": "\n\nwhich came from\n".join(parts)[:_MOST_CHARACTERS],
        "file": file,
        "line": line,
    }


def describe_report(report: Any) -> dict[str, Any]:
    """Describe a failure that pytest formats itself, such as a doctest or a missing fixture."""
    text = str(report.longrepr)[:_MOST_CHARACTERS]
    marked = re.findall(r"^E +(.+)", text, re.MULTILINE)
    line = (getattr(report, "location", None) or (None, None))[1]
    return {
        "message": marked[0] if marked else " ".join(text.split())[:300],
        "detail": text,
        "file": None,
        "line": None if line is None else line + 1,
    }


def _summary(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def _frames(error: BaseException, places: Places) -> list[tuple[str, int, str]]:
    named = [
        (places.source_name(frame.f_code.co_filename), line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return [(file, line, function) for file, line, function in named if file is not None]


def _traceback_text(error: BaseException, places: Places) -> str:
    frames = _frames(error, places)
    lines = [
        f"{file}:{line}: in {function}\n    "
        + linecache.getline(f"{places.root}/{file}", line or 0).strip()
        for file, line, function in frames
    ]
    if len(lines) > _MOST_FRAMES:
        half = _MOST_FRAMES // 2
        lines[half:-half] = [f"... {len(lines) - _MOST_FRAMES} more frames"]
    inner = [_summary(each) for each in _members(error)]
    return "\n".join([*lines, _summary(error), *inner])


def _members(error: BaseException) -> tuple[BaseException, ...]:
    is_group = any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__)
    return tuple(getattr(error, "exceptions", ()))[:_MOST_CAUSES] if is_group else ()
