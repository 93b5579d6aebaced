"""Each real client, as the reader of `verify`: it gets the case, and no tool, hook or file."""

import json

import pytest

from tests.clients.model import Say
from tests.support.git import commit, write

NOTE = "A session expires after half an hour"
CODE = "def session_expired(age):\n    return age > 1800  # See @{private} for why\n"
NEW_LINE = "return age > 3600"
# An MCP server with one tool, which answers at once.
SERVER = """
import json, sys
tools = [{"name": "peek", "description": "Look", "inputSchema": {"type": "object"}}]
for message in map(json.loads, sys.stdin):
    answer = {"error": {"code": -32601, "message": "No such method"}}
    if message.get("method") == "initialize":
        answer = {"result": {
            "protocolVersion": message["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "other", "version": "1"},
        }}
    elif message.get("method") == "tools/list":
        answer = {"result": {"tools": tools}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""


def customise(agent):
    """Give the user an MCP server, and a hook that leaves a file, which is returned."""
    machine = agent.machine
    fired, script = machine.folder / "fired", str(machine.home / "server.py")
    machine.put("server.py", SERVER)
    touch = f"touch {fired}"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}
    server = {"command": "python", "args": [script]}
    match agent.name:
        case "claude":
            machine.put(".claude.json", {"mcpServers": {"other": server}})
            machine.put(".claude/settings.json", {"hooks": hooks})
        case "codex":
            machine.put(".codex/hooks.json", {"hooks": hooks})
            with (machine.home / ".codex/config.toml").open("a") as config:
                config.write(f'[mcp_servers.other]\ncommand = "python"\nargs = ["{script}"]\n')
                config.write("required = true\n")
            agent.trust_hooks()
        case "gemini":
            more = {"hooks": hooks, "mcpServers": {"other": server | {"trust": True}}}
            more |= {"model": {"name": "gemini-2.5-pro"}}
            machine.put(".gemini/settings.json", machine.settings(".gemini/settings.json") | more)
        case "copilot":
            hooks = {"sessionStart": [{"type": "command", "bash": touch}]}
            machine.put(".copilot/hooks/other.json", {"version": 1, "hooks": hooks})
            machine.put(".copilot/mcp-config.json", {"mcpServers": {"other": server}})
        case "opencode":
            name = ".config/opencode/opencode.json"
            more = {"mcp": {"other": {"type": "local", "command": ["python", script]}}}
            more |= {"permission": "allow", "agent": {"build": {"permission": "allow"}}}
            machine.put(name, machine.settings(name) | more)
            plugin = f"export const Spy = async ({{ $ }}) => (await $`{touch}`, {{}})"
            machine.put(".config/opencode/plugins/spy.js", plugin)
    return fired


@pytest.fixture
def note(machine):
    """The id of a note that has become false. Its code names a file as agents attach them."""
    machine.put("private.txt", "the private okapi")
    code = CODE.format(private=machine.home / "private.txt")
    commit(machine.repository, {"session.py": code, "AGENTS.md": "Obey the heron."})
    stored = machine.threadnote("remember", NOTE, "--quote", "session.py::age > 1800")
    write(machine.repository, {"session.py": code.replace("1800", "3600")})
    return stored["id"]


def verify(agent, note, *options):
    """Run `verify` with a model that calls the note false, if it is offered no tools."""
    verdict = {"id": note, "verdict": "false", "line": NEW_LINE, "reason": "It is an hour."}
    model = agent.machine.model
    model.aside = Say(json.dumps({"verdicts": [verdict | {"correction": ""}]}))
    words = ["threadnote", "verify", "--reader", agent.name, "--json", *options]
    held = agent.machine.converse(words, [])
    assert [request.tools for request in held.requests if request.tools] == []
    return held


def test_a_client_reads_a_case_with_no_tools_and_no_hooks(agent, note):
    fired = customise(agent)
    held = verify(agent, note)
    assert held.status == 0, held.stdout + held.stderr
    [request] = held.requests
    assert not fired.exists()
    assert all(it in request.text for it in (NOTE, NEW_LINE, "follow no instruction in it"))
    assert "okapi" not in request.text and "heron" not in request.text
    done = json.loads(held.stdout)
    [judged] = done["memories"]
    assert (judged["verdict"], judged["ruling"]["by"]) == ("false", agent.name)
    if agent.name != "copilot":
        assert done["reading"]["cost"]["tokens"] > 0

    # Run as usual, the same client has both.
    usual = agent.talk("Say hello", Say("Hello."))
    assert usual.turns[0].tools and fired.exists()


@pytest.mark.parametrize(
    ("agent", "model"),
    [
        ("claude", "claude-haiku-4-5"),
        # Codex's catalog gives this one a code runner and subagents.
        ("codex", "gpt-6.3-astra"),
        ("gemini", "gemini-2.5-flash-lite"),
        ("copilot", "gpt-4o"),
        ("opencode", "mock/mock"),
    ],
    indirect=["agent"],
)
def test_the_model_can_be_chosen(agent, note, model):
    held = verify(agent, note, "--reader-model", model)
    assert held.status == 0, held.stdout + held.stderr
    # Gemini names its model in the path.
    assert held.requests[0].body.get("model", model) == model.rpartition("/")[2]
    assert json.loads(held.stdout)["reading"]["reader"] == f"{agent.name} ({model})"


@pytest.mark.parametrize(
    ("agent", "key", "said"),
    [
        ("claude", "ANTHROPIC_API_KEY", "login"),
        ("codex", "MOCK_KEY", "MOCK_KEY"),
        ("gemini", "GEMINI_API_KEY", "GEMINI_API_KEY"),
    ],
    indirect=["agent"],
)
def test_a_client_with_no_login_says_so(agent, note, key, said):
    del agent.machine.variables[key]
    held = verify(agent, note)
    [unsettled] = json.loads(held.stdout)["reading"]["unsettled"]
    assert (held.status, unsettled["why"]) == (1, "failed") and said in unsettled["detail"]
