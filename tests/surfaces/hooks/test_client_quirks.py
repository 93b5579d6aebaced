"""What is peculiar to one client, with events in the shapes that the real ones send."""

import json

import pytest

from tests.support.git import make_repository, write
from threadnote.pure.hooks.events import read_event

RULE, NOTE = "Answer tersely, like an ibis", "TAX in tax.py is 30, as the okapi contract demands"


@pytest.fixture
def shop(cli, tmp_path):
    root = make_repository(tmp_path / "shop", {"tax.py": "TAX = 30\n"})
    cli.json("remember", RULE, "--kind", "preference", cwd=root)
    cli.json("remember", NOTE, cwd=root)
    return root


def hooks_of(cli, client, **frame):
    def fire(moment, **fields):
        return cli.hook_output(moment, json.dumps(frame | fields), "--client", client)

    return fire


def test_a_gemini_subagent_is_told_apart_by_the_tool_that_runs_it(cli, shop):
    fire = hooks_of(cli, "gemini", session_id="s", cwd=str(shop))
    read = {"tool_name": "read_file", "tool_input": {"file_path": "tax.py"}}
    invoke = {"tool_name": "invoke_agent", "tool_input": {"agent_name": "a", "prompt": "Look"}}
    fire("start")
    assert fire("subagent", **read) == {}
    for _ in range(2):
        task = fire("subagent", **invoke)["hookSpecificOutput"]["tool_input"]
        assert task["agent_name"] == "a" and task["prompt"].startswith("Look\n\n")
        assert RULE in task["prompt"]
        said = str(fire("tool", **read))
        assert NOTE in said and RULE not in said and fire("tool", **read) == {}
        assert fire("tool", **invoke) == {}
    assert NOTE in str(fire("tool", **read))


def test_gemini_starts_again_only_after_a_compaction_that_took_place(cli, shop, tmp_path):
    transcript = tmp_path / "t.jsonl"
    transcript.write_text('{"id":"a","type":"user","content":[{"text":"Fix the VAT"}]}\n')
    fire = hooks_of(cli, "gemini", session_id="s", cwd=str(shop), transcript_path=str(transcript))
    read = {"tool_name": "read_file", "tool_input": {"file_path": "tax.py"}}
    fire("start")
    fire("tool", **read)
    fire("compact", trigger="auto")
    assert fire("tool", **read) == {} and not cli.json("list", "--kind", "handoff")["total"]
    made_up = '"content":[{"text":"Got it. Thanks for the additional context!"}]'
    transcript.write_text(f'{transcript.read_text()}{{"id":"b","type":"gemini",{made_up}}}\n')
    said = str(fire("tool", **read))
    assert RULE in said and NOTE in said and fire("tool", **read) == {}


def test_copilot_gets_its_snapshot_from_the_transcript_of_its_last_turn(cli, shop, tmp_path):
    fire = hooks_of(cli, "copilot", sessionId="s", cwd=str(shop))
    said = {"type": "user.message", "data": {"content": "Fix the VAT"}}
    to_subagent = {"type": "user.message", "data": {"content": "Look"}, "agentId": "child"}
    write(tmp_path, {"events.jsonl": f"{json.dumps(said)}\n{json.dumps(to_subagent)}"})
    fire("stop", transcriptPath=str(tmp_path / "events.jsonl"), stop_hook_active=False)
    fire("end", reason="complete")
    assert "task: Fix the VAT" in cli.json("read", "auto-precompact", cwd=shop)["text"]


def test_a_copilot_subagents_changes_are_put_to_its_parent(cli, shop):
    fire = hooks_of(cli, "copilot", sessionId="parent", cwd=str(shop))
    child = {"sessionId": "child", "agentId": "child", "parentAgentId": "parent"}
    fire("start")
    write(shop, {"tax.py": "TAX = 45\n"})
    fire("tool", toolName="edit", toolArgs={"path": str(shop / "tax.py")}, **child)
    assert fire("stop", **child) == {} and NOTE in fire("stop")["reason"]


def test_under_cursor_only_its_own_hooks_answer(cli, shop):
    frame = {"conversation_id": "s", "workspace_roots": [str(shop)], "cursor_version": "2.4"}
    assert hooks_of(cli, "claude", **frame)("start") == {}
    assert RULE in hooks_of(cli, "cursor", **frame)("start")["additional_context"]


def test_opencodes_snapshot_after_a_turn_makes_it_forget_nothing(cli, shop, tmp_path):
    fire = hooks_of(cli, "opencode", session_id="s", cwd=str(shop))
    read = {"tool_name": "read", "tool_input": {"filePath": str(shop / "tax.py")}}
    write(tmp_path, {"t.jsonl": json.dumps({"type": "user", "content": "Fix the VAT"})})
    assert NOTE in fire("tool", **read)["additionalContext"]
    fire("pause", transcript_path=str(tmp_path / "t.jsonl"))
    assert "task: Fix the VAT" in cli.json("read", "auto-precompact", cwd=shop)["text"]
    assert fire("tool", **read) == {}


@pytest.mark.parametrize(
    ("result", "has_failed"),
    [
        ({"error": "Exit code 2\nno"}, True),
        ({"tool_response": {"stdout": "error: only a word", "interrupted": False}}, False),
        (
            {"tool_response": {"llmContent": "Output: no\nExit Code: 2\nProcess Group PGID: 1"}},
            True,
        ),
        ({"tool_response": {"llmContent": "Output: yes\nProcess Group PGID: 1"}}, False),
        ({"toolResult": {"textResultForLlm": "no\n<shellId: 0 completed with exit code 2>"}}, True),
        ({"toolResult": {"textResultForLlm": "Error: a word <completed with exit code 0>"}}, False),
        ({"tool_response": {"output": "no", "exit_code": 1}}, True),
        # Codex gives only the output.
        ({"tool_response": "KeyError: 'vat'\n"}, True),
        ({"tool_response": "Tests: 3 failed, 9 passed\n"}, True),
        ({"tool_response": "test_error_page ok\nTests: 0 failed, 9 passed\n"}, False),
    ],
)
def test_each_clients_way_of_saying_that_a_command_failed(result, has_failed):
    event = {"tool_name": "Bash", "tool_input": {"command": "make test"}} | result
    assert read_event(json.dumps(event).encode()).has_failed is has_failed
