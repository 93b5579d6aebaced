"""The edits that let an agent read and remember without asking, in each client's own form.

Each tool is named. No rule covers the whole server, which can also publish and erase.
"""

import json
from pathlib import Path
from typing import Any

from threadnote.pure.setup import jsonc
from threadnote.pure.setup.agent_edits import SERVER_NAME, at, with_listed, without_listed

ALLOWED_TOOLS = (
    *("recall_context", "read_context", "list_context", "threadnote_guide"),
    *("remember_context", "settle_context"),
)

_CLAUDE_RULES = ("permissions", "allow")
_CLAUDE_SERVER, _CLAUDE_PLUGIN = f"mcp__{SERVER_NAME}", f"mcp__plugin_threadnote_{SERVER_NAME}"
# Low, so that any rule of the user's own outranks ours.
_GEMINI_PRIORITY = 0


def with_claude_rules(text: str, *, for_plugin: bool) -> str:
    for tool in ALLOWED_TOOLS:
        rule = f"{_CLAUDE_PLUGIN if for_plugin else _CLAUDE_SERVER}__{tool}"
        text = with_listed(_CLAUDE_RULES, rule, text)
    return text


def without_claude_rules(text: str) -> str:
    for server in (_CLAUDE_SERVER, _CLAUDE_PLUGIN):
        for tool in ALLOWED_TOOLS:
            text = without_listed(_CLAUDE_RULES, f"{server}__{tool}", text)
    return text


def with_gemini_policy(_text: str) -> str:
    """Return Gemini CLI's policy file. It is ours alone, so it is written whole."""
    rule = {
        "mcpName": SERVER_NAME,
        "toolName": ALLOWED_TOOLS,
        "decision": "allow",
        "priority": _GEMINI_PRIORITY,
    }
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items())


def with_copilot_approvals(root: Path, text: str) -> str:
    """Approve our tools in Copilot CLI for one repository, the only scope that it supports."""
    for approval in _copilot_approvals():
        text = with_listed(("locations", str(root), "tool_approvals"), approval, text)
    return text


def without_copilot_approvals(text: str) -> str:
    for root in at(jsonc.load(text), ("locations",), dict):
        for approval in _copilot_approvals():
            text = without_listed(("locations", root, "tool_approvals"), approval, text)
    return text


def _copilot_approvals() -> list[dict[str, Any]]:
    return [{"kind": "mcp", "serverName": SERVER_NAME, "toolName": it} for it in ALLOWED_TOOLS]
