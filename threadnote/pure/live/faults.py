"""Failures as they are kept and shown: redacted, and then bounded."""

import re
from collections.abc import Mapping
from typing import Any

from threadnote.pure.live.suite import Fault
from threadnote.pure.redaction import redact

MAX_MESSAGE = 600
MAX_DETAIL = 4000

_STACK_LINE = re.compile(r'File "(.+)", line (\d+) in (.+)')


def fault_of(said: Mapping[str, Any]) -> Fault:
    return Fault(
        message=_safe(said["message"], MAX_MESSAGE),
        detail=_safe(said.get("detail", ""), MAX_DETAIL),
        file=said.get("file"),
        line=said.get("line"),
        id=said.get("id"),
    )


def fault_from_output(message: str, output: str, root: str) -> Fault:
    r"""For a process that died or hung. Python's dump of its stack tells where.

    >>> fault_from_output("It hung.", 'File "/p/a.py", line 3 in f\nFile "/x.py", line 1 in g', "/p").place
    'a.py:3'
    """  # noqa: E501
    frames = [
        (path[len(root) + 1 :], int(line), function)
        for path, line, function in _STACK_LINE.findall(output)
        if path.startswith((f"{root}/", f"{root}\\")) and "site-packages" not in path
    ]
    if not frames:
        return fault_of({"message": message, "detail": output})
    stack = [f"{path}:{line}: in {function}" for path, line, function in reversed(frames)]
    file, line, _ = frames[0]
    detail = "\n".join([*stack, message])
    return fault_of({"message": message, "detail": detail, "file": file, "line": line})


def _safe(text: str, most: int) -> str:
    """Cutting first could leave half a secret that no longer looks like one."""
    text, _ = redact(text.encode(errors="backslashreplace").decode().replace("\0", "\\x00"))
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n... {len(text) - most:,} characters cut ...\n{text[-most // 2 :]}"
