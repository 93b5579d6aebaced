import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.support.git import make_repository, write
from threadnote.operations.flows.setup.install import TOOLSETS
from threadnote.pure.setup import jsonc
from threadnote.surfaces.mcp.toolsets import NAMES
from threadnote.version import __version__

SETTINGS = {
    ".claude.json": '{\n  "numStartups": 3\n}\n',
    ".claude/CLAUDE.md": "# Mine\n",
    ".claude/settings.json": '{\n  "model": "x"\n}\n',
    ".codex/config.toml": '# mine\nmodel = "x"\n',
    ".cursor/mcp.json": '{"mcpServers": {"a": {"command": "b"}}}',
    ".config/Code/User/mcp.json": '{\n\t// mine\n\t"inputs": [],\n}\n',
}


@pytest.fixture(autouse=True)
def linux(monkeypatch):
    monkeypatch.setattr("threadnote.effects.agents.PLATFORM", "linux")


def files_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_preview_touches_nothing(cli, user_home, home):
    write(user_home, SETTINGS)
    for words in (
        ["install", "--with-hooks"],
        ["mcp-install", "codex"],
        ["install-hooks", "claude"],
    ):
        assert "Run it again with --apply" in cli(*words).stdout
        assert not cli.json(*words, "--apply", "--dry-run")["applied"]
    assert files_in(user_home) == SETTINGS and not home.exists()


def test_installing_is_idempotent_and_uninstalling_undoes_it(cli, user_home, home):
    write(user_home, SETTINGS)
    cli.json("install", "--with-hooks", "--toolset", "full", "--apply")
    after = files_in(user_home)
    entries = [
        json.loads(after[".claude.json"])["mcpServers"]["threadnote"],
        tomllib.loads(after[".codex/config.toml"])["mcp_servers"]["threadnote"],
        json.loads(after[".cursor/mcp.json"])["mcpServers"]["threadnote"],
        jsonc.load(after[".config/Code/User/mcp.json"])["servers"]["threadnote"],
    ]
    assert {each["env"]["THREADNOTE_HOME"] for each in entries} == {str(home)}
    assert {each["env"]["THREADNOTE_MCP_TOOLSET"] for each in entries} == {"full"}
    again = cli.json("install", "--with-hooks", "--apply")
    assert {change["action"] for change in again["changes"]} == {"none"}
    troubled = [it for it in cli.json("doctor")["checks"] if it["state"] != "ok"]
    assert [(it["name"], "trust" in it["advice"]) for it in troubled] == [("codex hooks", True)]
    assert "Would update" in cli("uninstall").stdout and files_in(user_home) == after
    cli.json("uninstall", "--apply")
    assert files_in(user_home) == SETTINGS and (home / "threadnote.db").exists()


def test_the_registered_commands_run_without_a_path(cli, user_home, tmp_path):
    cli.home = tmp_path / "my 'home'"
    cli.json("install", "claude", "--with-hooks", "--apply")
    entry = json.loads((user_home / ".claude.json").read_text())["mcpServers"]["threadnote"]
    bare = {"HOME": str(user_home), "PATH": ""}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    with subprocess.Popen(
        [entry["command"], *entry["args"]], env=bare | entry["env"], **pipes
    ) as it:
        it.stdin.write(json.dumps(request).encode() + b"\n")
        it.stdin.flush()
        assert json.loads(it.stdout.readline())["result"]["serverInfo"]["name"] == "threadnote"
    hooks = json.loads((user_home / ".claude/settings.json").read_text())["hooks"]
    shop = make_repository(tmp_path / "shop")
    cli("handoff", "--task", "Fix the tax", cwd=shop)
    hook, alone = hooks["SessionStart"][0]["hooks"][0], bare | {"THREADNOTE_RESIDENT": "0"}
    command = [hook["command"], *hook["args"]]
    ran = subprocess.run(command, env=alone, cwd=shop, input=b"{}", capture_output=True)
    assert ran.returncode == 0 and b"Fix the tax" in ran.stdout


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("cursor", ".cursor/mcp.json", '{"mcpServers": {'),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": []}'),
        ("claude", ".claude.json", "[]"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(cli, user_home, client, name, text):
    write(user_home, {name: text})
    for words in (["mcp-install", client], ["install"], ["uninstall"]):
        result = cli(*words, "--apply")
        assert result.exit_code == 1 and f"Left alone {user_home / name}" in result.stdout
    assert files_in(user_home) == {name: text}


def test_a_linked_file_keeps_its_link_and_mode(cli, user_home, tmp_path):
    write(tmp_path, {"dotfiles/AGENTS.md": ""})
    real, link = tmp_path / "dotfiles/AGENTS.md", user_home / ".codex/AGENTS.md"
    real.chmod(0o644)
    link.parent.mkdir()
    link.symlink_to(real)
    cli.json("mcp-install", "codex", "--apply")
    assert "recall_context" in real.read_text() and real.stat().st_mode & 0o777 == 0o644
    cli.json("uninstall", "--apply")
    assert link.is_symlink() and real.read_text() == ""


def test_scopes(cli, user_home, tmp_path):
    shop = make_repository(tmp_path / "shop", {"src/a.py": ""})
    words = ["mcp-install", "claude", "--name", "memory", "--apply", "--scope"]
    cli.json(*words, "project", cwd=shop / "src")
    assert "memory" in json.loads((shop / ".mcp.json").read_text())["mcpServers"]
    cli.json(*words, "project", "--remove", cwd=shop)
    assert json.loads((shop / ".mcp.json").read_text()) == {}
    cli.json(*words, "local", cwd=shop)
    state = user_home / ".claude.json"
    assert "memory" in json.loads(state.read_text())["projects"][str(shop)]["mcpServers"]
    cli.json("uninstall", "--apply")
    assert json.loads(state.read_text()) == {}
    assert cli("mcp-install", "codex", "--scope", "local").exit_code == 2
    assert cli("mcp-install", "codex", "--toolset", "ful").exit_code == 2


def test_erasing_takes_our_files_and_no_others(cli, home):
    cli("remember", "zebra")
    write(home, {"mine.txt": "", "logs/other.log": "", "logs/threadnote-2026-01-01.log": ""})
    write(home, {"share/t1.git/objects/ab/cd": "", "share/mine.txt": ""})
    assert "every note" in cli("uninstall", "--erase-memories").stdout
    assert cli.json("list")["total"] == 1
    cli.json("uninstall", "--erase-memories", "--apply")
    left = files_in(home)
    assert {"mine.txt", "logs/other.log", "share/mine.txt"} <= left.keys()
    assert not {"threadnote.db", "logs/threadnote-2026-01-01.log"} & left.keys()
    assert "share/t1.git/objects/ab/cd" not in left


def test_doctor_notices_a_command_that_is_gone(cli, user_home):
    entry = {"command": "/gone/bin/threadnote", "args": ["mcp-server"]}
    write(user_home, {".cursor/mcp.json": json.dumps({"mcpServers": {"threadnote": entry}})})
    assert "mcp-install cursor --apply" in cli("doctor").stdout
    cli.json("doctor", exit_code=1)
    cli.json("mcp-install", "cursor", "--apply")
    assert cli.json("doctor")["healthy"]


def test_every_toolset_can_be_registered():
    assert set(NAMES) <= set(TOOLSETS)


def test_the_other_clients_get_their_own_shapes(cli, user_home, monkeypatch):
    write(user_home, {".config/opencode/opencode.jsonc": "// mine\n{}\n", ".gemini/x": ""})
    write(user_home, {".copilot/config.json": "{}", ".cursor/x": ""})
    cli.json("install", "--with-hooks", "--apply")
    files = files_in(user_home)
    opencode = jsonc.load(files[".config/opencode/opencode.jsonc"])
    assert opencode["mcp"]["threadnote"]["command"][-3:] == ["mcp-server", "--replies", "text"]
    assert opencode["instructions"] == [str(user_home / ".config/opencode/threadnote.md")]
    assert json.loads(files[".copilot/mcp-config.json"])["mcpServers"]["threadnote"]["tools"]
    gemini = json.loads(files[".gemini/settings.json"])
    assert gemini["mcpServers"] and gemini["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 15_000
    assert "alwaysApply" in files[".cursor/plugins/local/threadnote/rules/threadnote.mdc"]
    assert not (user_home / ".config/Code").exists()
    cli.json("uninstall", "--apply")
    assert "threadnote" not in json.dumps(files_in(user_home))


def test_the_store_is_passed_on_but_not_committed(cli, user_home, tmp_path, monkeypatch):
    cli.json("install", "codex", "--apply")
    monkeypatch.setenv("THREADNOTE_STORE", store := "postgresql://127.0.0.1:9/notes")
    assert "not given this THREADNOTE_STORE" in cli("doctor").stdout
    cli.json("mcp-install", "codex", "--apply")
    cli.json("install-hooks", "codex", "--apply")
    assert store in (user_home / ".codex/config.toml").read_text()
    assert store in (cli.home / "hooks/variables").read_text()
    shop = make_repository(tmp_path / "shop")
    cli.json("mcp-install", "codex", "--scope", "project", "--apply", cwd=shop)
    committed = (shop / ".codex/config.toml").read_text()
    assert store not in committed and "THREADNOTE_STORE" in committed


def test_instructions_that_a_client_would_not_read_are_mended(cli, user_home):
    cli.json("install", "codex", "--apply")
    write(user_home, {".codex/AGENTS.override.md": "Mine\n"})
    said = " ".join(cli("doctor").stdout.split())
    assert "hides our instructions" in said
    cli.json("install", "--apply")
    assert "recall_context" in (user_home / ".codex/AGENTS.override.md").read_text()
    assert cli.json("doctor", "--strict")["healthy"]


@pytest.mark.parametrize(
    "program",
    ["threadnote", "'/a b/threadnote' --home /h", "THREADNOTE_USER=ann python -m threadnote"],
)
def test_doctor_reports_old_hooks_and_install_replaces_them(cli, user_home, home, program):
    mine = {"type": "command", "command": "echo hi"}

    def group(command):
        old = {"type": "command", "command": f"{program} {command}", "timeout": 7}
        return [{"_threadnote": "managed", "matcher": "", "hooks": [old, mine]}]

    hooks = {"SessionStart": group("session-start-hook"), "PreCompact": group("pre-compact-hook")}
    write(user_home, {".claude/settings.json": json.dumps({"hooks": hooks})})
    [failed] = [it for it in cli.json("doctor", exit_code=1)["checks"] if it["state"] == "failed"]
    assert failed["advice"] == "Run `threadnote install claude --apply`."

    cli.json("install", "claude", "--apply")
    after = json.loads((user_home / ".claude/settings.json").read_text())["hooks"]
    assert after.keys() == hooks.keys()
    for event, moment in (("SessionStart", "start"), ("PreCompact", "compact")):
        [[ours, other]] = [each["hooks"] for each in after[event]]
        words = ["hook", "--client", "claude", "--event", moment, "--home", home.as_posix()]
        assert (ours["args"][-7:], ours["timeout"], other) == (words, 7, mine)
    assert cli.json("doctor", "--strict")["healthy"]


def test_an_old_hook_beside_a_current_one_is_removed(cli, user_home):
    cli.json("install", "claude", "--with-hooks", "--apply")
    path = user_home / ".claude/settings.json"
    current, settings = json.loads(path.read_text()), json.loads(path.read_text())
    old = {"type": "command", "command": "threadnote session-start-hook"}
    settings["hooks"]["SessionStart"].insert(0, {"hooks": [old]})
    path.write_text(json.dumps(settings))
    cli.json("install", "--apply")
    assert json.loads(path.read_text()) == current


@pytest.mark.parametrize("settings", ['{"model": "x"}', "{broken"])
def test_without_old_hooks_a_plain_install_leaves_the_hooks_file_alone(cli, user_home, settings):
    write(user_home, {".claude/settings.json": settings})
    cli.json("install", "--apply")
    assert (user_home / ".claude/settings.json").read_text() == settings


def test_a_worktrees_local_server_is_filed_under_its_main_checkout(cli, user_home, tmp_path):
    shop = make_repository(tmp_path / "shop", {"a.py": ""})
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "side"], cwd=shop, check=True)
    cli.json("mcp-install", "claude", "--scope", "local", "--apply", cwd=tmp_path / "side")
    state = user_home / ".claude.json"
    assert list(json.loads(state.read_text())["projects"]) == [str(shop)]
    state.write_text(state.read_text().replace(str(shop), str(tmp_path / "side")))
    assert "never started" in " ".join(cli("doctor").stdout.split())


def test_nothing_follows_a_server_that_could_not_be_written(cli, user_home, tmp_path):
    (user_home / ".claude.json").symlink_to(tmp_path / "gone" / "claude.json")
    assert cli("mcp-install", "claude", "--apply").exit_code == 1
    assert not (user_home / ".claude/CLAUDE.md").exists()


def test_init_plans_and_then_does_it_all(cli, user_home, tmp_path, monkeypatch):
    files = {"README.md": "# Shop\nWe sell hats.\n", "CLAUDE.md": "Totals are in `src/cart.py`.\n"}
    shop = make_repository(tmp_path / "shop", files | {"src/cart.py": "def total():\n    pass\n"})
    (shop / "src/cart.py").unlink()
    memory = user_home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    write(memory, {"MEMORY.md": "- [Tea](tea.md) - tea\n", "tea.md": "Prefers green tea."})
    before = files_in(user_home)
    planned = cli("init", cwd=shop)
    assert "Would import" in planned.stdout and "CLAUDE.md:1" in planned.stdout
    assert files_in(user_home) == before and not cli.home.exists()
    monkeypatch.setattr("threadnote.surfaces.cli.commands._is_at_a_terminal", lambda: True)
    assert cli("init", cwd=shop, stdin="n\n").exit_code == 0 and files_in(user_home) == before
    assert cli("init", cwd=shop, stdin="y\nn\nn\n").exit_code == 0
    assert "UserPromptSubmit" in (user_home / ".claude/settings.json").read_text()
    for query, origin in (("green tea", "imported"), ("sell hats", "seeded from a file")):
        assert [it["origin"] for it in cli.json("recall", query, cwd=shop)["results"]] == [origin]
    assert cli.json("init", "--apply", cwd=shop)["imported"]["imported"] == 0
    assert cli("init", cwd=tmp_path).exit_code == 2


def test_the_plugin_is_what_install_writes(cli, user_home):
    cli.json("install", "claude", "--with-hooks", "--apply")
    plugin, files = files_in(Path(__file__).parents[4] / "plugin"), files_in(user_home)
    installed = json.loads(files[".claude/settings.json"])["hooks"]
    for [group] in installed.values():
        [hook] = group["hooks"]
        hook |= {"command": "threadnote", "args": hook["args"][hook["args"].index("hook") : -2]}
    assert json.loads(plugin["hooks/hooks.json"])["hooks"] == installed
    assert plugin["skills/memory/SKILL.md"].partition("---\n\n")[2] in files[".claude/CLAUDE.md"]
    assert json.loads(plugin[".claude-plugin/plugin.json"])["version"] == __version__
