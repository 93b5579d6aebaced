import json
import tomllib
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.outcome import Success
from threadnote.pure.setup import agent_edits, hook_edits, jsonc
from threadnote.pure.setup.clients import ServerList, find_places
from threadnote.pure.setup.settings_file import diff_of, edited

ENTRY = {"command": "/v/bin/threadnote", "args": ["mcp-server"], "env": {"THREADNOTE_HOME": "/h"}}
JSON = ServerList(Path("mcp.json"), ("servers",))
TOML = ServerList(Path("config.toml"), ("mcp_servers",))

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*"\\{,\n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text("ab/"), values, min_size=1), values, st.sampled_from([None, 2, "\t"])
)
def test_putting_then_removing_restores_any_json(document, value, indent):
    text = json.dumps(document, indent=indent)
    put = jsonc.put(text, ["new", "key"], value)
    assert json.loads(put) == document | {"new": {"key": value}}
    assert jsonc.remove(put, ["new", "key"]) == text


@given(st.lists(st.sampled_from([*"{}[],:1\n", '"k"', "//", "/*", "*/"]), max_size=9).map("".join))
def test_an_edit_is_refused_or_changes_only_its_key(text):
    result = edited(text.encode(), lambda it: jsonc.put(it, ["k"], 2))
    if isinstance(result, Success):
        assert jsonc.load(result.unwrap().after) == jsonc.load(text) | {"k": 2}


@pytest.mark.parametrize(
    "text",
    [
        '{\n\t// mine\n\t"servers": {\n\t\t"a": {"url": "http://x/*y"}, // why\n\t},\n}\n',
        '{\n  "servers": {\n    "a": {} // last\n    /* more */\n  }\n}\n',
        '{\n  "servers": {\n    // none yet\n  }\n}\n',
        '/* top */ {"inputs": [], "servers": {"a": {}}}',
        '{"a": 1, // one\n "b": 2}',
    ],
)
def test_comments_survive_connecting_and_disconnecting(text):
    connected = agent_edits.with_server(JSON, "threadnote", ENTRY, text)
    assert jsonc.load(connected)["servers"]["threadnote"] == ENTRY
    assert agent_edits.with_server(JSON, "threadnote", ENTRY, connected) == connected
    assert agent_edits.without_servers(JSON, None, connected) == text


def test_removing_never_comments_out_a_bracket():
    text = '{"a": 1, // one\n "b": 2}'
    assert jsonc.load(jsonc.remove(text, ["b"])) == {"a": 1}


@pytest.mark.parametrize(
    "text",
    [
        "",
        '# mine\nmodel = "x" # why\n',
        '[mcp_servers.other]\ncommand = "o"\n\n# about profiles\n[profiles.a]\nb = 1\n',
        "[mcp_servers]\n# none yet\n",
        'mcp_servers = {other = {command = "o"}}\n',
        'mcp_servers.other.command = "o"\n\n[tui]\nx = 1\n',
    ],
)
def test_toml_keeps_all_else(text):
    connected = agent_edits.with_server(TOML, "threadnote", ENTRY, text)
    assert tomllib.loads(connected)["mcp_servers"]["threadnote"] == ENTRY
    assert agent_edits.with_server(TOML, "threadnote", ENTRY, connected) == connected
    removed = agent_edits.without_servers(TOML, None, connected)
    assert removed.replace(" ", "") == text.replace(" ", "")


def test_a_comment_after_our_table_belongs_to_the_next():
    ours = '[mcp_servers.tn]\ncommand = "threadnote-mcp-server"\n'
    rest = "\n# about profiles\n[profiles.a]\nb = 1\n"
    assert agent_edits.without_servers(TOML, None, f"a = 1\n\n{ours}{rest}") == f"a = 1\n{rest}"


def test_an_older_entry_is_updated_and_keeps_what_the_user_added():
    old = (
        '[mcp_servers.threadnote]\ncommand = "threadnote-mcp-server"\n'
        'startup_timeout_sec = 30 # slow disk\nenv = {MINE = "1"}\n\n[tui]\nx = 1\n'
    )
    new = agent_edits.with_server(TOML, "threadnote", ENTRY, old)
    assert "startup_timeout_sec = 30 # slow disk" in new
    assert tomllib.loads(new)["mcp_servers"]["threadnote"] == ENTRY | {
        "startup_timeout_sec": 30,
        "env": {"MINE": "1", "THREADNOTE_HOME": "/h"},
    }


def test_a_server_that_only_mentions_us_is_not_ours():
    files = {"command": "npx", "args": ["--dir", "/src/threadnote", "git-mcp-server"]}
    text = json.dumps({"servers": {"threadnote": files}})
    assert agent_edits.without_servers(JSON, None, text) == text
    with pytest.raises(ValueError, match="another program"):
        agent_edits.with_server(JSON, "threadnote", ENTRY, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_encoding_and_line_endings_are_kept(encoding, ending):
    text = '{\n  "café": 1\n}\n'
    edit = partial(agent_edits.with_server, JSON, "threadnote", ENTRY)
    data = edited(text.replace("\n", ending).encode(encoding), edit).unwrap().data
    assert data == edit(text).replace("\n", ending).encode(encoding)


def test_a_preview_shows_no_secret():
    key = "ghp_" + "aB3xY9" * 6
    data = json.dumps({"servers": {"gh": {"env": {"T": key}}}}).encode()
    diff = diff_of(edited(data, partial(agent_edits.with_server, JSON, "t", ENTRY)).unwrap())
    assert len(diff) == 2 and key not in "".join(diff)


def test_hooks_replace_the_older_ones_and_leave_the_users():
    mine = {"type": "command", "command": "echo hi"}
    old = {"type": "command", "command": "threadnote session-start-hook"}
    text = json.dumps({"hooks": {"SessionStart": [{"hooks": [old, mine]}]}}, indent=2)
    install = partial(hook_edits.with_hooks, "claude", hook_edits.Launch(["/a b/threadnote"], "/h"))
    installed = install(text)
    assert hook_edits.hook_programs(installed) == ["/a b/threadnote"] * 9
    assert "session-start-hook" not in installed and install(installed) == installed
    left = json.loads(hook_edits.without_hooks("claude", installed))
    assert left == {"hooks": {"SessionStart": [{"hooks": [mine]}]}}


@pytest.mark.parametrize("text", ["", "# Mine\n", "# Mine\n\n"])
@pytest.mark.parametrize("client", ["claude", "copilot"])
def test_instructions_come_and_go(client, text):
    added = agent_edits.with_instructions(client, text)
    assert "recall_context" in added
    assert agent_edits.with_instructions(client, added) == added
    assert agent_edits.without_instructions(client, added) == text


def test_half_a_block_of_instructions_is_refused():
    with pytest.raises(ValueError, match="not one pair"):
        agent_edits.with_instructions("claude", f"{agent_edits.BEGIN}\nmy own notes\n")


def test_places_follow_the_system_and_the_agents_variables():
    home = Path("/u")
    assert find_places(home, {}, "darwin").vscode == home / "Library/Application Support/Code/User"
    assert find_places(home, {"APPDATA": "/r"}, "win32").vscode == Path("/r/Code/User")
    moved = find_places(home, {"CODEX_HOME": "/c", "CLAUDE_CONFIG_DIR": "/d"}, "linux")
    assert moved.servers("codex").path == Path("/c/config.toml")
    assert (moved.claude_state, moved.hooks("claude")) == (
        Path("/d/.claude.json"),
        Path("/d/settings.json"),
    )
