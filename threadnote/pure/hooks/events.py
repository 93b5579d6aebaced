"""Parsing every client's hook events into one form. Anything unrecognised is ignored."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

from threadnote.pure.cues.commands import only_looks
from threadnote.pure.cues.shell import commands_in

Moment: TypeAlias = Literal[
    "start", "subagent", "prompt", "before", "tool", "failure", "stop", "pause", "compact", "end"
]

# For each client, its name for each moment at which it has a hook that we can use. "before", "tool"
# and "failure" are before a tool runs, after it has run, and after it has failed. "stop" is the
# end of a turn. "pause" follows a turn in a client that never says when a session ends.
NAMES: Mapping[str, Mapping[Moment, str]] = {
    "claude": {
        "start": "SessionStart",
        "subagent": "SubagentStart",
        "prompt": "UserPromptSubmit",
        "before": "PreToolUse",
        "tool": "PostToolUse",
        "failure": "PostToolUseFailure",
        "stop": "Stop",
        "compact": "PreCompact",
        "end": "SessionEnd",
    },
    "codex": {
        "start": "SessionStart",
        "subagent": "SubagentStart",
        "prompt": "UserPromptSubmit",
        "before": "PreToolUse",
        "tool": "PostToolUse",
        "stop": "Stop",
        "compact": "PreCompact",
        "end": "SessionEnd",
    },
    "gemini": {
        "start": "SessionStart",
        "subagent": "BeforeTool",
        "prompt": "BeforeAgent",
        "tool": "AfterTool",
        "stop": "AfterAgent",
        "compact": "PreCompress",
        "end": "SessionEnd",
    },
    "cursor": {
        "start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "tool": "postToolUse",
        "stop": "stop",
        "compact": "preCompact",
        "end": "sessionEnd",
    },
    "copilot": {
        "start": "sessionStart",
        "prompt": "userPromptTransformed",
        "tool": "postToolUse",
        "stop": "agentStop",
        "compact": "preCompact",
        "end": "sessionEnd",
    },
    # Our own plugin makes the events from these.
    "opencode": {
        "start": "chat.message",
        "subagent": "chat.message",
        "prompt": "chat.message",
        "tool": "tool.execute.after",
        "stop": "session.idle",
        "pause": "session.idle",
        "compact": "experimental.session.compacting",
    },
}
GEMINI_SUBAGENT_TOOL = "invoke_agent"

_READS = frozenset({"read", "read_file", "view"})
_EDITS = frozenset(
    {"edit", "multiedit", "notebookedit", "write", "write_file", "replace", "create", "delete"}
    | {"apply_patch"}
)
_SHELLS = frozenset({"bash", "shell", "powershell", "run_shell_command", "exec_command"})
# Tools that change no file of a project. A subagent's own tools have events of their own.
_HARMLESS = re.compile(
    r"grep\w*|glob|rg|ls|list\w*|read_many_files|view_image|\w*search|web_?fetch|\w*todo\w*"
    r"|task(?:create|update|get|list)?|\w*agents?|complete_task|\w*plan_?(?:mode)?|skill|ask\w+"
    r"|.*threadnote.*"
)
_REMEMBERS = ("remember_context", "review_session_context")
_RESULT_KEYS = ("error", "tool_response", "tool_output", "toolResult", "tool_result")
_OUTPUT_KEYS = (
    *("stdout", "stderr", "output", "llmContent", "textResultForLlm", "text_result_for_llm"),
)
_FAILED = re.compile(r"(?i)\bexit(?:ed with)?(?: exit)? code:? [1-9]")
_PASSED = re.compile(r"completed with exit code 0>")
_READS_AS_FAILURE = re.compile(
    r"(?im)(?:^|\W)(?:\w*error|fatal|exception|panic)(?:\[\w+\]| \w+\d)?:|\b[1-9]\d* (?:fail|error)"
    r"|^\W*(?:fail(?:ed|ure)?|traceback|npm err(?:or)?|error)\b|\bbuild failed\b|\*\*\* "
    r"|not found$|no such file|permission denied|no module named"
)
_PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "path", "target_file")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
_MOST_PATHS = 20
_OUTPUT_JUDGED = 4000
_LONGEST_NAME = 400


class Event(NamedTuple):
    """One hook event, in a form common to all clients.

    `agent` is set if a subagent is the caller. A tool event has `read` or `edited` paths, or a
    shell `command`, which was run in `folder` under `cwd`. `error` is the command's output, if it
    may have failed. A compaction `is_automatic` unless the user asked for it. A turn `must_stop` if
    a hook has already made it continue once, or if it was interrupted. `delegation` has the
    arguments of the tool call with which Gemini CLI starts a subagent.
    """

    session: str | None = None
    agent: str | None = None
    cwd: str | None = None
    transcript: str | None = None
    prompt: str = ""
    is_automatic: bool = False
    read: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    command: str = ""
    folder: str = ""
    error: str = ""
    has_failed: bool = False
    tool: str = ""
    must_stop: bool = False
    delegation: Mapping[str, Any] | None = None
    is_from_cursor: bool = False

    @property
    def has_remembered(self) -> bool:
        return self.tool.endswith(_REMEMBERS)

    @property
    def may_write_any_file(self) -> bool:
        """Whether the tool may have changed files that it does not name."""
        if self.tool in _SHELLS:
            return not all(map(only_looks, commands_in(self.command)))
        is_known = self.edited or self.tool in _READS or _HARMLESS.fullmatch(self.tool)
        return bool(self.tool) and not (is_known or self.tool.endswith("_context"))


def read_event(data: bytes) -> Event:
    """Read an event of any client.

    >>> read_event(b'{"toolName": "view", "toolArgs": "{\\\\"path\\\\": \\\\"a.py\\\\"}"}').read
    ('a.py',)
    """
    fields = _object(data)
    roots = fields.get("workspace_roots")
    tool = (_text(fields, "tool_name", "toolName") or "").lower()
    given = fields.get("tool_input") or fields.get("toolArgs")
    paths = tuple(_paths(given))[:_MOST_PATHS]
    shell = _object(given) if tool in _SHELLS else {}
    # In Copilot CLI a subagent has a session id of its own.
    session = _text(fields, "parentAgentId", "session_id", "sessionId", "conversation_id")
    agent, command = _text(fields, "agent_id", "agentId"), _command(shell)
    error, has_failed = _failure(fields, command) if command else ("", False)
    is_cut_short = fields.get("status") in ("aborted", "error")
    return Event(
        session=session and session[:_LONGEST_NAME],
        agent=agent and agent[:_LONGEST_NAME],
        cwd=_text(fields, "cwd")
        or (_text({"": roots[0]}, "") if isinstance(roots, list) and roots else None),
        transcript=_text(fields, "transcript_path", "transcriptPath"),
        prompt=_text(fields, "transformedPrompt", "prompt") or "",
        is_automatic=fields.get("trigger") == "auto",
        read=paths if tool in _READS else (),
        edited=paths if tool in _EDITS or (shell and not _text(shell, *_PATH_KEYS)) else (),
        command=command,
        folder=_text(shell, "workdir", "dir_path", "working_directory", "cwd") or "",
        error=error,
        has_failed=has_failed,
        tool=tool[:_LONGEST_NAME],
        must_stop=bool(fields.get("stop_hook_active") or fields.get("loop_count") or is_cut_short),
        delegation=_object(given) if tool == GEMINI_SUBAGENT_TOOL else None,
        is_from_cursor="cursor_version" in fields,
    )


def _command(arguments: Mapping[str, Any]) -> str:
    words = arguments.get("command")
    line = {"command": shlex.join(map(str, words))} if isinstance(words, list) else arguments
    return _text(line, "command", "cmd") or ""


def _failure(fields: Mapping[str, Any], command: str) -> tuple[str, bool]:
    """Return a command's output and whether it seems to have failed.

    The output is empty if the command certainly did not fail.

    Some clients give no exit status, and a pipe or a `;` hides it, so only the output can show a
    failure. Text that a command merely prints from a file never counts as one.
    """
    result = next(filter(None, map(fields.get, _RESULT_KEYS)), None)
    parts = _object(result)
    output = "\n".join(filter(None, (_text(parts, key) for key in _OUTPUT_KEYS)))
    output = output or _text({"": result}, "") or ""
    status = parts.get("exit_code", parts.get("exitCode"))
    if fields.get("error") or status:
        return output, True
    commands = commands_in(command)
    # Claude Code, whose result has `interrupted`, reports a failure by an event of its own.
    has_passed = status == 0 or ("interrupted" in parts and not _FAILED.search(output))
    has_passed |= bool(_PASSED.search(output))
    if all(map(only_looks, commands)) or (has_passed and len(commands) == 1):
        return "", False
    ending = output[-_OUTPUT_JUDGED:]
    return output, bool(_FAILED.search(ending) or _READS_AS_FAILURE.search(ending))


def output_reaches_model(client: str, moment: Moment) -> bool:
    """Whether a hook's output at this moment reaches the model."""
    return moment not in ("pause", "compact", "end") and (client, moment) != ("cursor", "prompt")


def reply(client: str, moment: Moment, event: Event, context: str) -> bytes:
    """Encode a hook's reply as one JSON object, or as nothing if there is no context to add.

    The only decision that a reply ever makes is that a turn continues.
    """
    said: dict[str, object]
    if not context:
        return b""
    if client == "opencode":
        said = {"additionalContext": context}
    elif moment == "subagent" and (given := event.delegation):
        # A subagent sees only its prompt, so append the context there. Our value replaces all of
        # the tool's arguments.
        task = {**given, "prompt": f"{given['prompt']}\n\n{context}"}
        said = {"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": task}}
    elif moment == "stop" and client == "cursor":
        said = {"followup_message": context}
    elif moment == "stop":
        said = {"decision": "block", "reason": context}
    elif client == "cursor":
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
    # A patch is a single string, under a key that differs between client versions, so search every
    # value.
    for value in arguments.values() if arguments else [given]:
        for text in value if isinstance(value, list) else [value]:
            yield from _PATCHED.findall(text) if isinstance(text, str) else ()
