"""Where a conversation stands, from the end of a Claude Code transcript.

The format is JSON Lines, and is not a published one, so whatever is not understood is passed over.
Tool calls and their results are never taken: they hold files, and are where secrets tend to be.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from threadnote.pure.handoff.text import Progress
from threadnote.pure.memory.summary import opening
from threadnote.pure.redaction import redact

_REQUESTS = 4
_MOST_TODOS = 10
_LONG, _SHORT = 1000, 200
# What the client adds to the user's turn: reminders, slash commands and their output.
_NOT_TYPED = re.compile(r"<[a-z]+[-_][a-z_-]+>|\[Request interrupted")
_ASIDES = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


def progress_in(transcript: str) -> Progress:
    r"""The last requests, the last reply, and what is open on the to-do list; all redacted.

    >>> progress_in('half a line"}\n{"type": "user", "message": {"content": "Fix tax"}}').task
    'Fix tax'
    """
    requests: list[str] = []
    reply = ""
    todos: list[str] = []
    for role, block in _blocks(transcript):
        text = block.get("text") if block.get("type") == "text" else None
        if isinstance(text, str) and (text := text.strip()):
            if role == "assistant":
                reply = text
            elif not _NOT_TYPED.match(text):
                requests.append(text)
                reply = ""
        elif block.get("name") == "TodoWrite":
            todos = _open_todos(block.get("input"))
    *earlier, last = requests[-_REQUESTS:] or [""]
    return Progress(
        task=_brief(last, _LONG),
        next_step="\n".join(f"- {_brief(each, _SHORT)}" for each in todos[:_MOST_TODOS]),
        outcome=_brief(reply, _LONG),
        earlier_requests="\n".join(f"- {_brief(each, _SHORT)}" for each in earlier),
    )


def _blocks(transcript: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in transcript.split("\n"):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        match entry:
            case {"type": "user" | "assistant" as role, "message": {"content": content}}:
                if any(map(entry.get, _ASIDES)):
                    continue
                blocks = (
                    content if isinstance(content, list) else [{"type": "text", "text": content}]
                )
                yield from ((role, block) for block in blocks if isinstance(block, dict))


def _open_todos(given: object) -> list[str]:
    todos = given.get("todos") if isinstance(given, dict) else None
    return [
        str(each["content"])
        for each in (todos if isinstance(todos, list) else ())
        if isinstance(each, dict) and each.get("content") and each.get("status") != "completed"
    ]


def _brief(text: str, length: int) -> str:
    """Redacted before it is cut, since half a secret is no longer recognised as one."""
    return opening(redact(text.encode(errors="replace").decode())[0], length)
