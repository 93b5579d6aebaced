"""Preparing test failures for storage and display: they are redacted, and then truncated."""

import re
from collections.abc import Mapping
from typing import Any

from threadnote.pure.live.suite import Fault
from threadnote.pure.redaction import redact

MAX_MESSAGE = 600
MAX_DETAIL = 4000

_SHORTENED = re.compile(r"(?<![\w-])([\w-]{6,200}+)\.\.\.([\w+/=-]{4,200}+)")
_FILLING = "q7Rt2Zk9Lm4X" * 6
_STACK_LINE = re.compile(r'File "(.+)", line (\d+) in (.+)')


class HiddenIds:
    """Redacts secrets in the parameters of test ids, and restores the real ids for the worker."""

    def __init__(self) -> None:
        self._hidden: dict[str, str] = {}
        self._real: dict[str, str] = {}

    def real(self, node_id: str) -> str:
        return self._real.get(node_id, node_id)

    def hidden_in(self, said: dict[str, Any]) -> dict[str, Any]:
        if "tests" in said:
            said["tests"] = [(self._hide(name), it) for name, it in dict(said["tests"]).items()]
        if "closes" in said:
            said["closes"] = [*map(self._hide, said["closes"])]
        return said | {"id": self._hide(said["id"])} if said.get("id") else said

    def _hide(self, node_id: str) -> str:
        if "[" in node_id and node_id not in self._hidden:
            test, _, parameters = node_id.partition("[")
            hidden = f"{test}[{redact(parameters.removesuffix(']'))[0]}]"
            if "[REDACTED:" not in hidden or hidden == node_id:
                return node_id
            # Two secrets of one kind must still be two tests.
            names = (hidden, *(f"{hidden[:-1]}{n}]" for n in range(2, len(self._real) + 2)))
            hidden = next(name for name in names if name not in self._real)
            self._hidden[node_id], self._real[hidden] = hidden, node_id
        return self._hidden.get(node_id, node_id)


def fault_of(said: Mapping[str, Any]) -> Fault:
    return Fault(
        message=_safe(said["message"], MAX_MESSAGE),
        detail=_safe(said.get("detail", ""), MAX_DETAIL),
        file=said.get("file"),
        line=said.get("line"),
        id=said.get("id"),
    )


def may_be_from_another_test(fault: Fault) -> bool:
    """Whether a failure may have been caused by another test.

    pytest blames an exception in a finalizer or a thread on whichever test is running.
    """
    return re.search("(?i)(unraisable|thread) ?exception", fault.message) is not None


def fault_from_output(message: str, output: str, root: str) -> Fault:
    r"""Build a Fault for a process that died or hung, located by Python's stack dump.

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


def _without_secret(shortened: re.Match[str]) -> str:
    """Redact a value whose middle pytest cut out, if the whole value could have been a secret."""
    head, tail = shortened.groups()
    _, kinds = redact(f"{head}{_FILLING}{tail}")
    _, exact = (
        redact((head + _FILLING.upper())[:20]) if head.startswith(("AKIA", "ASIA")) else ("", ())
    )
    return f"[REDACTED:{(kinds or exact)[0]}]" if kinds or exact else shortened[0]


def _safe(text: str, most: int) -> str:
    """Redact text and then truncate it. Truncating first could leave half a secret unnoticed."""
    text = text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
    text, _ = redact(_SHORTENED.sub(_without_secret, text) if "..." in text else text)
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n... {len(text) - most:,} characters cut ...\n{text[-most // 2 :]}"
