"""Permissions, OpenCode's plugin, and what doctor sees of hooks that would never run."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.git import make_repository, write
from threadnote.pure.setup.hook_status import codex_hash
from threadnote.pure.setup.permissions import ALLOWED_TOOLS
from threadnote.surfaces.mcp.toolsets.core import TOOLS

CLAUDE, GEMINI = ".claude/settings.json", ".gemini/policies/threadnote.toml"
COPILOT, OPENCODE = ".copilot/permissions-config.json", ".config/opencode/plugins/threadnote.js"
PLUGIN_ON = '{"enabledPlugins": {"threadnote@threadnote": true}}'


@pytest.fixture(autouse=True)
def linux(monkeypatch):
    monkeypatch.setattr("threadnote.effects.agents.PLATFORM", "linux")


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop")


def loaded(path):
    return json.loads(path.read_text())


def finding(cli, name, **options):
    """The state of one of doctor's checks, and its words."""
    [check] = [it for it in cli.json("doctor", **options)["checks"] if it["name"] == name]
    return check["state"], f"{check['detail']} {check['advice']}"


def test_only_tools_that_read_and_remember_can_be_allowed():
    tools = [tool for tool in TOOLS if tool.name in ALLOWED_TOOLS]
    assert len(tools) == len(ALLOWED_TOOLS) and not any(tool.open_world for tool in tools)
    assert {it.name for it in tools if not it.read_only} == {"remember_context", "settle_context"}


def test_tools_are_offered_then_allowed_by_name_and_taken_back(cli, user_home, shop):
    mine = {"permissions": {"allow": ["Bash(make)"], "deny": ["WebFetch"]}}
    write(user_home, {CLAUDE: json.dumps(mine), ".gemini/x": "", ".copilot/x": ""})
    offer = cli.json("install", "--apply", cwd=shop)["remarks"][-1]
    assert offer.startswith("Claude and copilot and gemini will ask") and "--allow-tools" in offer
    assert loaded(user_home / CLAUDE) == mine
    assert not (user_home / GEMINI).exists() and not (user_home / COPILOT).exists()

    cli.json("install", "--allow-tools", "--apply", cwd=shop)
    rules = ["Bash(make)", *(f"mcp__threadnote__{tool}" for tool in ALLOWED_TOOLS)]
    assert loaded(user_home / CLAUDE) == {"permissions": {"allow": rules, "deny": ["WebFetch"]}}
    [rule] = tomllib.loads((user_home / GEMINI).read_text())["rule"]
    assert (rule["mcpName"], rule["toolName"]) == ("threadnote", list(ALLOWED_TOOLS))
    approvals = loaded(user_home / COPILOT)["locations"][str(shop)]["tool_approvals"]
    assert [each["toolName"] for each in approvals] == list(ALLOWED_TOOLS)
    assert "trust" not in (user_home / ".gemini/settings.json").read_text()
    again = cli.json("install", cwd=shop)
    assert {it["action"] for it in again["changes"]} == {"none"} and not again["remarks"]

    cli.json("uninstall", "--apply")
    assert loaded(user_home / CLAUDE) == mine
    assert not (user_home / GEMINI).exists() and not (user_home / COPILOT).exists()


@pytest.mark.parametrize("answer", ["y", "n"])
def test_init_asks_before_it_allows_tools(cli, user_home, shop, monkeypatch, answer):
    write(user_home, {CLAUDE: "{}"})
    monkeypatch.setattr("threadnote.surfaces.cli.commands._is_at_a_terminal", lambda: True)
    assert "without asking?" in cli("init", cwd=shop, stdin=f"y\n{answer}\nn\n").stdout
    assert ("permissions" in loaded(user_home / CLAUDE)) is (answer == "y")


def test_opencodes_plugin_is_written_checked_and_removed(cli, user_home, tmp_path):
    cli.home, plugin = tmp_path / 'my "home"', user_home / OPENCODE
    cli.json("install", "opencode", "--with-hooks", "--apply")
    [line] = [it for it in plugin.read_text().splitlines() if it.startswith("const COMMAND")]
    program, *words = json.loads(line.partition("=")[2])
    assert words[-5:] == ["hook", "--client", "opencode", "--home", cli.home.as_posix()]
    assert finding(cli, "opencode hooks")[0] == "ok"
    plugin.write_text(plugin.read_text().replace(program, "/gone/threadnote"))
    assert finding(cli, "opencode hooks", exit_code=1)[0] == "failed"
    cli.json("uninstall", "--apply")
    assert not plugin.exists()

    plugin.write_text("export const Mine = async () => ({})\n")
    assert cli("install-hooks", "opencode", "--apply").exit_code == 1
    cli.json("uninstall", "--apply")
    assert "Mine" in plugin.read_text()


def test_doctor_sees_the_plugin_and_install_does_not_double_it(cli, user_home, monkeypatch):
    write(user_home, {CLAUDE: PLUGIN_ON})
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    cli.json("install", "--with-hooks", "--allow-tools", "--apply")
    settings = loaded(user_home / CLAUDE)
    assert "hooks" not in settings and not (user_home / ".claude.json").exists()
    assert "mcp__plugin_threadnote_threadnote__recall_context" in settings["permissions"]["allow"]
    state, words = finding(cli, "claude")
    assert state == "ok" and "plugin" in words
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(user_home))
        assert "not on this PATH" in finding(cli, "claude")[1]
    cli.json("install-hooks", "claude", "--apply")
    state, words = finding(cli, "claude")
    assert state == "warning" and "twice" in words


def test_a_projects_settings_decide_on_the_plugin_there(cli, user_home, shop):
    write(user_home, {CLAUDE: PLUGIN_ON})
    write(shop, {".claude/settings.local.json": PLUGIN_ON.replace("true", "false")})
    assert "plugin" in finding(cli, "claude")[1]
    assert "Not connected" in finding(cli, "claude", cwd=shop)[1]


def test_doctor_names_the_hooks_that_codex_would_skip(cli, user_home):
    """The real Codex checks the hash itself, in tests/clients."""
    cli.json("install", "codex", "--with-hooks", "--apply")
    path, config = (user_home / ".codex/hooks.json").resolve(), user_home / ".codex/config.toml"
    hooks, servers = loaded(path), config.read_text()
    names = {"SessionStart": "session_start", "Stop": "stop", "PreToolUse": "pre_tool_use"}
    hooks["hooks"] = {event: hooks["hooks"][event] for event in names}
    path.write_text(json.dumps(hooks))
    assert "SessionStart, Stop, PreToolUse" in finding(cli, "codex hooks")[1]

    def trusted(event, name):
        [group] = hooks["hooks"][event]
        mark = codex_hash(name, group.get("matcher"), group["hooks"][0])
        return f"[hooks.state.'{path}:{name}:0:0']\ntrusted_hash = '{mark}'\n"

    trust = servers + "".join(trusted(*each) for each in names.items())
    config.write_text(trust)
    assert finding(cli, "codex hooks")[0] == "ok"
    config.write_text(trust + "enabled = false\n")
    assert "off: PreToolUse." in finding(cli, "codex hooks")[1]
    config.write_text(trust)
    path.write_text(path.read_text().replace("--event stop", "--event  stop"))
    assert "off: Stop." in finding(cli, "codex hooks")[1]


def test_doctor_sees_a_setting_that_turns_hooks_off(cli, user_home):
    write(user_home, {CLAUDE: '{"disableAllHooks": true}'})
    write(user_home, {".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'})
    cli.json("install", "--with-hooks", "--apply")
    assert "disableAllHooks" in finding(cli, "hooks")[1]
    assert "hooksConfig.enabled" in finding(cli, "gemini hooks")[1]


def test_the_last_releases_hooks_are_reported_and_brought_up_to_date(cli, user_home):
    hook = {"type": "command", "command": "threadnote", "args": ["hook", "--event", "tool"]}
    group = {"matcher": "Read|Edit|MultiEdit|NotebookEdit|Write", "hooks": [hook]}
    write(user_home, {CLAUDE: json.dumps({"hooks": {"PostToolUse": [group]}})})
    assert "no hook for the end of a turn" in finding(cli, "hooks")[1]
    cli.json("install-hooks", "claude", "--apply")
    [group] = loaded(user_home / CLAUDE)["hooks"]["PostToolUse"]
    assert "matcher" not in group and finding(cli, "hooks")[0] == "ok"


def test_on_windows_geminis_hooks_are_for_powershell(cli, user_home, monkeypatch):
    monkeypatch.setattr("threadnote.effects.agents.PLATFORM", "win32")
    cli.json("install-hooks", "gemini", "--apply")
    [group] = loaded(user_home / ".gemini/settings.json")["hooks"]["BeforeAgent"]
    assert group["hooks"][0]["command"].startswith(f"& '{Path(sys.executable).as_posix()}' ")
    assert finding(cli, "gemini hooks")[0] == "ok"
    again = cli.json("install-hooks", "gemini", "--apply")
    assert {change["action"] for change in again["changes"]} == {"none"}
