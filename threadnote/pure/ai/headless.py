"""How each coding agent is run as a reader, with no tools and no hooks, and how it answers.

It runs in an empty folder of its own, so it loads nothing of the repository. The user's own
settings stay in force, since they hold the login and the provider.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from threadnote.pure.ai.reading import SCHEMA, ReaderFailed, Reply, listed
from threadnote.pure.outcome import Failure, Outcome, Success

AgentName: TypeAlias = Literal["claude", "codex", "gemini", "copilot", "opencode"]


class Call(NamedTuple):
    """The `arguments` and `variables` of a run, and the `files` that its folder must hold."""

    arguments: Sequence[str]
    variables: Mapping[str, str]
    files: Mapping[str, str]


class Agent(NamedTuple):
    """`call` takes the folder and the instructions, and `reply` the JSON that was printed."""

    title: str
    call: Callable[[Path, str], Call]
    reply: Callable[[Sequence[Any]], Reply | None]


def prompt_of(cases: Mapping[str, str]) -> str:
    r"""The cases as JSON. Agents attach any file that follows an at sign, so that is escaped.

    >>> print(prompt_of({"a": "@.env"}))
    {"cases": [{"id": "a", "text": "\u0040.env"}]}
    """
    return json.dumps({"cases": listed(cases)}, ensure_ascii=False).replace("@", "\\u0040")


def reply_of(agent: Agent, output: str) -> Outcome[Reply, ReaderFailed]:
    """The answer in an agent's output."""
    reply = agent.reply(_documents(output))
    return Failure(ReaderFailed("printed no answer.")) if reply is None else Success(reply)


def _documents(output: str) -> list[Any]:
    """One JSON document, or else each line that is one."""
    for texts in ([output], output.split("\n")):
        found = []
        for text in texts:
            try:
                found.append(json.loads(text))
            except (ValueError, RecursionError):
                continue
        if found:
            return found
    return []


def _claude_call(folder: Path, instructions: str) -> Call:
    files = {"settings.json": '{"disableAllHooks": true}', "instructions.md": instructions}
    arguments = [
        *("--print", "--output-format", "json", "--no-session-persistence"),
        *("--tools", "", "--strict-mcp-config"),
        *("--settings", str(folder / "settings.json")),
        *("--system-prompt-file", str(folder / "instructions.md")),
    ]
    return Call(arguments, {}, files)


def _claude_reply(documents: Sequence[Any]) -> Reply | None:
    match documents:
        case [*_, {"result": str(text), "usage": dict(usage)} as result]:
            counts = (n for name, n in usage.items() if name.endswith("put_tokens"))
            return Reply(text, sum(counts), result.get("total_cost_usd"))
    return None


def _codex_call(folder: Path, instructions: str) -> Call:
    files = {"schema.json": json.dumps(SCHEMA), "AGENTS.md": instructions}
    arguments = [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *("--disable", "hooks", "--disable", "shell_tool"),
        *("--output-schema", str(folder / "schema.json")),
    ]
    return Call(arguments, {}, files)


def _codex_reply(documents: Sequence[Any]) -> Reply | None:
    text = tokens = None
    for event in documents:
        match event:
            case {"item": {"type": "agent_message", "text": str(said)}}:
                text = said
            case {"usage": {"input_tokens": int(sent), "output_tokens": int(received)}}:
                tokens = sent + received
    return None if text is None else Reply(text, tokens)


AGENTS: Mapping[AgentName, Agent] = {
    "claude": Agent("Claude Code", _claude_call, _claude_reply),
    "codex": Agent("Codex", _codex_call, _codex_reply),
}
