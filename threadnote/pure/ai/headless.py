"""Running each coding agent as a reader, with no tools or hooks, and parsing its output.

The agent runs in its own empty folder, so it loads nothing from the repository. The user's own
settings stay in force, since they hold the login and the provider. Nothing long or quoted is passed
as an argument, which a Windows command file would mangle.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from threadnote.pure.ai.prompt import Reply
from threadnote.pure.ai.reading import SCHEMA, listed

AgentName: TypeAlias = Literal["claude", "codex", "gemini", "copilot", "opencode"]

# Each call expects its folder to hold the instructions under this name.
INSTRUCTIONS_FILE = "instructions.md"


class Call(NamedTuple):
    """The `arguments` and `variables` of a run, and the JSON `files` that its folder must hold."""

    arguments: Sequence[str]
    variables: Mapping[str, str | None] = {}
    files: Mapping[str, object] = {}


class Agent(NamedTuple):
    """How to run one coding agent and read its reply.

    `call` builds the run from its folder. `reply` parses the JSON documents that the run printed.

    An agent whose tools can be switched off only by name is first run with each of `queries`. Their
    output is passed to `call`, which returns None if it does not understand that output.
    """

    title: str
    call: Callable[[Path, Sequence[Any]], Call | None]
    reply: Callable[[Sequence[Any]], Reply | None]
    queries: Sequence[Sequence[str]] = ()
    reads_instructions_file: bool = True


def prompt_of(agent: Agent, instructions: str, cases: Mapping[str, str]) -> str:
    """Build the prompt. `@` is escaped, because agents attach any file named after an at sign."""
    data = json.dumps({"cases": listed(cases)}, ensure_ascii=False).replace("@", "\\u0040")
    return data if agent.reads_instructions_file else f"{instructions}\n\n{data}"


def documents_in(output: str) -> list[Any]:
    """Parse an agent's output as one JSON document, or else as one document a line."""
    with suppress(ValueError, RecursionError):
        return [json.loads(output)]
    found = []
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            found.append(json.loads(line))
    return found


def error_in(documents: Sequence[Any]) -> str | None:
    """The last error that an agent reported among its documents, such as a missing login."""
    for document in reversed(documents):
        match document:
            case (
                {"is_error": True, "result": str(said)}
                | {"error": {"message": str(said)} | {"data": {"message": str(said)}}}
                | {"type": "session.error", "data": {"message": str(said)}}
            ):
                return said
    return None


def _claude_call(folder: Path, _: Sequence[Any]) -> Call:
    arguments = [
        *("--print", "--output-format", "json", "--no-session-persistence"),
        *("--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--settings", "settings.json", "--system-prompt-file", INSTRUCTIONS_FILE),
    ]
    # Safe mode leaves out CLAUDE.md, plugins and skills. An older version ignores the variable.
    variables = {"CLAUDE_CODE_SAFE_MODE": "1", "CLAUDECODE": None}
    return Call(arguments, variables, {"settings.json": {"disableAllHooks": True}})


def _claude_reply(documents: Sequence[Any]) -> Reply | None:
    match documents:
        # With `verbose` in its settings, it prints every message.
        case [list(messages)]:
            return _claude_reply(messages)
        case [*_, {"is_error": False, "result": str(text), "usage": dict(usage)} as result]:
            counts = (count or 0 for name, count in usage.items() if name.endswith("put_tokens"))
            return Reply(text, sum(counts), result.get("total_cost_usd"))
    return None


# These are turned off through settings, since `--disable` rejects a feature that the installed
# version does not know.
_CODEX_FEATURES_OFF = """
    hooks plugins apps memories shell_tool unified_exec view_image image_generation multi_agent
    multi_agent_v2 browser_use computer_use goals sleep_tool tool_suggest code_mode shell_snapshot
"""
_CODEX_SETTINGS = """
    web_search=disabled notify=[] skills.include_instructions=false
    include_permissions_instructions=false include_environment_context=false
    tools.update_plan.enabled=false tools.experimental_request_user_input.enabled=false
"""
# Codex's catalog gives each model some tools, apply_patch among them, that no setting removes.
_CODEX_MODEL_WITHOUT_TOOLS: Mapping[str, object] = {
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def _codex_call(folder: Path, learnt: Sequence[Any]) -> Call | None:
    match learnt:
        case [list(servers), {"models": list(models)}]:
            catalog = {"models": [{**model, **_CODEX_MODEL_WITHOUT_TOOLS} for model in models]}
        case _:
            return None
    settings = [
        f"model_instructions_file={folder / INSTRUCTIONS_FILE}",
        f"model_catalog_json={folder / 'models.json'}",
        *_CODEX_SETTINGS.split(),
        *(f"features.{name}=false" for name in _CODEX_FEATURES_OFF.split()),
        *(f"mcp_servers.{server['name']}.enabled=false" for server in servers),
    ]
    arguments = [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *("--output-schema", "schema.json"),
        *(word for setting in settings for word in ("-c", setting)),
    ]
    return Call(arguments, files={"schema.json": SCHEMA, "models.json": catalog})


def _codex_reply(documents: Sequence[Any]) -> Reply | None:
    text = tokens = None
    for event in documents:
        match event:
            case {"item": {"type": "agent_message", "text": str(said)}}:
                text = said
            case {"usage": {"input_tokens": int(sent), "output_tokens": int(received)}}:
                tokens = sent + received
    return None if text is None else Reply(text, tokens)


def _gemini_call(folder: Path, _: Sequence[Any]) -> Call:
    arguments = [
        *("--output-format", "json", "--approval-mode", "default"),
        *("--allowed-mcp-server-names", "none", "--extensions", "none"),
    ]
    settings = {
        "hooksConfig": {"enabled": False},
        "tools": {"core": []},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False},
        "context": {"fileName": "none.md", "includeDirectoryTree": False},
    }
    # A folder's settings count only if it is trusted.
    variables = {
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_SYSTEM_MD": str(folder / INSTRUCTIONS_FILE),
    }
    return Call(arguments, variables, {".gemini/settings.json": settings})


def _gemini_reply(documents: Sequence[Any]) -> Reply | None:
    match documents:
        case [{"response": str(text), "stats": {"models": dict(models)}}]:
            return Reply(text, sum(it.get("tokens", {}).get("total", 0) for it in models.values()))
    return None


def _copilot_call(folder: Path, _: Sequence[Any]) -> Call:
    arguments = [
        *("--output-format", "json", "--trust-folder", "--no-custom-instructions"),
        # An empty list would mean all tools, so the list names one that does not exist.
        *("--available-tools", "none", "--disable-builtin-mcps", "--no-remote-export"),
    ]
    return Call(arguments, files={".github/copilot/settings.json": {"disableAllHooks": True}})


def _copilot_reply(documents: Sequence[Any]) -> Reply | None:
    for event in reversed(documents):
        match event:
            case {"type": "assistant.message", "data": {"content": str(text)}}:
                return Reply(text)
    return None


def _opencode_call(folder: Path, _: Sequence[Any]) -> Call:
    # An agent's own permissions outrank the user's, so the reader is an agent of its own.
    prompt = f"{{file:./{INSTRUCTIONS_FILE}}}"
    reader = {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}
    settings = {"agent": {"threadnote-reader": reader}, "share": "disabled", "snapshot": False}
    arguments = [
        *("run", "--pure", "--format", "json"),
        *("--agent", "threadnote-reader", "--title", "threadnote-reader"),
    ]
    variables = {"OPENCODE_DISABLE_PROJECT_CONFIG": None, "OPENCODE_AUTO_SHARE": None}
    return Call(arguments, variables, {"opencode.json": settings})


def _opencode_reply(documents: Sequence[Any]) -> Reply | None:
    texts, tokens, dollars = [], None, None
    for event in documents:
        match event:
            case {"type": "text", "part": {"text": str(text)}}:
                texts.append(text)
            case {"type": "step_finish", "part": {"tokens": dict(counts)} as part}:
                # It says 0 for a model whose price it does not know.
                tokens, dollars = counts.get("total"), part.get("cost") or None
    return Reply("".join(texts), tokens, dollars) if texts else None


AGENTS: Mapping[AgentName, Agent] = {
    "claude": Agent("Claude Code", _claude_call, _claude_reply),
    "codex": Agent(
        "Codex",
        _codex_call,
        _codex_reply,
        queries=[("mcp", "list", "--json", "-c", "features.plugins=false"), ("debug", "models")],
    ),
    "gemini": Agent("Gemini CLI", _gemini_call, _gemini_reply),
    "copilot": Agent("Copilot CLI", _copilot_call, _copilot_reply, reads_instructions_file=False),
    "opencode": Agent("OpenCode", _opencode_call, _opencode_reply),
}
