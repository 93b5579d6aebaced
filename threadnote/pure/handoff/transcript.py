"""Extracting the state of a conversation from the end of its transcript.

The formats are JSON Lines, and none is documented, so anything unrecognised is skipped. Tool calls
and their results are never included, except for the to-do list: they contain files, and are where
secrets tend to be.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from threadnote.pure.handoff.text import Progress
from threadnote.pure.hooks.typed import typed_in
from threadnote.pure.memory.summary import opening
from threadnote.pure.redaction import redact_conversation, without_private

_REQUESTS = 4
_MOST_TODOS = 10
_LONG, _SHORT = 1000, 200
_ASIDES = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "agentId")
_ROLES = {"user": "user", "assistant": "assistant", "gemini": "assistant"}
_CREATED = re.compile(r"Task #(\w+) created")
_AFTER_SUMMARY = re.compile(
    rb'(?m)^\{"id":"([\w-]+)".{0,150}"text":"Got it\. Thanks for the additional context!"'
)


def progress_in(transcript: str) -> Progress:
    r"""The last requests, the last reply, and what is open on the to-do list; all redacted.

    >>> progress_in('half a line"}\n{"type": "user", "message": {"content": "Fix tax"}}').task
    'Fix tax'
    """
    requests: list[str] = []
    reply, todos = "", _Todos()
    for role, block in _blocks(transcript):
        if not (text := _said(role, block)):
            todos.take(block)
        elif role == "assistant":
            reply = text
        else:
            requests.append(text)
            reply = ""
    *earlier, last = requests[-_REQUESTS:] or [""]
    waiting = list(todos.open.values())[:_MOST_TODOS]
    return Progress(
        task=_brief(last, _LONG),
        next_step="\n".join(f"- {_brief(each, _SHORT)}" for each in waiting),
        outcome=_brief(reply, _LONG),
        earlier_requests="\n".join(f"- {_brief(each, _SHORT)}" for each in earlier),
    )


def compactions_in(transcript: bytes) -> list[str]:
    """List the ids of the synthetic replies that Gemini CLI inserts after compacting a chat."""
    return [each.decode() for each in _AFTER_SUMMARY.findall(transcript)]


def requests_in(transcript: str) -> list[str]:
    """All that the user typed, not yet redacted."""
    return [
        it for role, block in _blocks(transcript) if role == "user" and (it := _said(role, block))
    ]


def _said(role: str, block: dict[str, Any]) -> str:
    text = block.get("text")
    if not isinstance(text, str) or block.get("type", "text") not in (
        "text",
        "input_text",
        "output_text",
    ):
        return ""
    return typed_in(text) if role == "user" else without_private(text).strip()


def _blocks(transcript: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in transcript.split("\n"):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if (found := _message(entry)) and not any(map(entry.get, _ASIDES)):
            role, content = found
            blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
            result = {"result": entry.get("toolUseResult")}
            yield from ((role, block | result) for block in blocks if isinstance(block, dict))


def _message(entry: Any) -> tuple[str, Any] | None:
    match entry:
        case {"attachment": {"type": "queued_command", "prompt": content} as queued}:
            return ("user", content) if queued.get("commandMode", "prompt") == "prompt" else None
        case (
            {"type": str(role), "message": {"content": content}}  # Claude Code
            | {"role": str(role), "message": {"content": content}}  # Cursor
            | {"payload": {"type": "message", "role": str(role), "content": content}}  # Codex
            | {"type": str(role), "data": {"content": content}}  # Copilot CLI
            | {"type": str(role), "content": content}  # Gemini CLI
        ) if (role := role.removesuffix(".message")) in _ROLES:
            return _ROLES[role], content
    return None


class _Todos:
    """Tracks the open items of a to-do list, by id, from the calls to the to-do tools."""

    def __init__(self) -> None:
        self.open: dict[str, str] = {}
        self._subjects: dict[str, str] = {}

    def take(self, block: dict[str, Any]) -> None:
        match block:
            case {"name": "TodoWrite", "input": {"todos": list(todos)}}:
                items = (it for it in todos if isinstance(it, dict) and it.get("content"))
                left = (str(it["content"]) for it in items if it.get("status") != "completed")
                self.open = {f"todo {number}": it for number, it in enumerate(left)}
            case {"name": "TaskCreate", "input": {"subject": str(subject)}}:
                # The task's id arrives with the result. Until then it is keyed by the call's id.
                self.open[str(block.get("id", len(self.open) + 1))] = subject
            case {"type": "tool_result", "tool_use_id": str(call)} if call in self.open:
                if task := _task_id(block):
                    self.open[task] = self._subjects[task] = self.open.pop(call)
            case {"name": "TaskUpdate", "input": {"taskId": key} as change}:
                task = str(key)
                named = change.get("subject") or self._subjects.get(task)
                if change.get("status") in ("completed", "deleted"):
                    self.open.pop(task, None)
                elif named and ("status" in change or task in self.open):
                    self.open[task] = self._subjects[task] = str(named)


def _task_id(result: dict[str, Any]) -> str | None:
    match result["result"]:
        case {"task": {"id": task}}:
            return str(task)
    said = json.dumps(result.get("content"))
    found = _CREATED.search(said) or re.search(r'id\\?":\s*\\?"?(\w+)', said)
    return found[1] if found else None


def _brief(text: str, length: int) -> str:
    """Redact text and then truncate it. In the other order, half a secret would go unrecognised."""
    return opening(redact_conversation(text.encode(errors="replace").decode()), length)
