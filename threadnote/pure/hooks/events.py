"""The events of each client, in one shape. Whatever is not understood is passed over."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

Moment: TypeAlias = Literal["start", "prompt", "tool", "compact", "end"]

# For each client, its name for each moment at which it has a hook that we can use.
NAMES: Mapping[str, Mapping[Moment, str]] = {
    "claude": {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "tool": "PostToolUse",
        "compact": "PreCompact",
        "end": "SessionEnd",
    },
    "gemini": {
        "start": "SessionStart",
        "prompt": "BeforeAgent",
        "tool": "AfterTool",
        "compact": "PreCompress",
        "end": "SessionEnd",
    },
    "cursor": {
        "start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "tool": "postToolUse",
        "compact": "preCompact",
        "end": "sessionEnd",
    },
    "copilot": {
        "start": "sessionStart",
        "prompt": "userPromptTransformed",
        "tool": "postToolUse",
        "compact": "preCompact",
        "end": "sessionEnd",
    },
}
NAMES = {**NAMES, "codex": NAMES["claude"]}

_READS = frozenset({"read", "read_file", "view"})
_EDITS = frozenset(
    {"edit", "multiedit", "notebookedit", "write", "write_file", "replace", "create", "delete"}
    | {"apply_patch"}
)
_PATH_KEYS = ("file_path", "absolute_path", "notebook_path", "path", "target_file")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
_MOST_PATHS = 20
_LONGEST_NAME = 400


class Event(NamedTuple):
    """A start `continues` if it is no new conversation. A tool has `read` or `edited` paths."""

    session: str | None = None
    cwd: str | None = None
    transcript: str | None = None
    prompt: str = ""
    continues: bool = False
    read: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()


def read_event(data: bytes) -> Event:
    """
    >>> read_event(b'{"toolName": "view", "toolArgs": "{\\\\"path\\\\": \\\\"a.py\\\\"}"}').read
    ('a.py',)
    """
    fields = _object(data)
    roots = fields.get("workspace_roots")
    tool = (_text(fields, "tool_name", "toolName") or "").lower()
    paths = tuple(_paths(fields.get("tool_input") or fields.get("toolArgs")))[:_MOST_PATHS]
    session = _text(fields, "session_id", "sessionId", "conversation_id")
    return Event(
        session=session and session[:_LONGEST_NAME],
        cwd=_text(fields, "cwd")
        or (_text({"": roots[0]}, "") if isinstance(roots, list) and roots else None),
        transcript=_text(fields, "transcript_path", "transcriptPath"),
        prompt=_text(fields, "transformedPrompt", "prompt") or "",
        continues=fields.get("source") in ("compact", "resume"),
        read=paths if tool in _READS else (),
        edited=paths if tool in _EDITS else (),
    )


def hears(client: str, moment: Moment) -> bool:
    """Whether what a hook says then reaches the model."""
    return moment in ("start", "prompt", "tool") and (client, moment) != ("cursor", "prompt")


def reply(client: str, moment: Moment, event: Event, context: str) -> bytes:
    """One JSON object, or nothing. It never has a key that decides anything."""
    said: dict[str, object]
    if not context:
        return b""
    if client == "cursor":
        said = {"additional_context": context}
    elif client == "copilot" and moment == "prompt":
        said = {"modifiedTransformedPrompt": f"{event.prompt}\n\n{context}"}
    elif client == "copilot":
        said = {"additionalContext": context}
    else:
        name = NAMES[client][moment]
        said = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
    return json.dumps(said, ensure_ascii=False).encode(errors="replace")


def _object(data: object) -> Mapping[str, Any]:
    if isinstance(data, str | bytes):
        with suppress(ValueError, RecursionError):
            data = json.loads(data)
    return data if isinstance(data, dict) else {}


def _text(fields: Mapping[str, Any], *keys: str) -> str | None:
    values = (fields.get(key) for key in keys)
    found = next((it for it in values if isinstance(it, str) and it), None)
    return found and found.replace("\0", " ").encode(errors="replace").decode()


def _paths(given: object) -> Iterator[str]:
    arguments = _object(given)
    if path := _text(arguments, *_PATH_KEYS):
        yield path
        return
    # A patch is one text, under a key that has changed between versions.
    for value in arguments.values() if arguments else [given]:
        for text in value if isinstance(value, list) else [value]:
            yield from _PATCHED.findall(text) if isinstance(text, str) else ()
