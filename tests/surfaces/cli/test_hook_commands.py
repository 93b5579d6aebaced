import json
import subprocess

import pytest
import trio

from tests.support.git import make_repository
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.operations.flows import brief
from threadnote.surfaces.cli import hooks

HOOKS = ["session-start-hook", "pre-compact-hook"]


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop")


def test_what_was_saved_before_compaction_is_in_the_next_brief(cli, shop, tmp_path):
    transcript = tmp_path / "t.jsonl"
    filler = json.dumps({"type": "progress", "data": "x" * 1_000_000}) + "\n"
    transcript.write_text(filler * 9 + '{"type": "user", "message": {"content": "Fix VAT"}}\n')
    event = json.dumps({"session_id": "s1", "transcript_path": str(transcript), "cwd": str(shop)})
    assert cli("session-start-hook", stdin=event).output == ""
    saved = cli("pre-compact-hook", stdin=event)
    assert (saved.exit_code, saved.output) == (0, "")
    note = cli.json(
        "read", "threadnote://user/tester/memories/handoffs/active/shop/auto-precompact.md"
    )
    assert note["session"] == "s1"
    assert "task: Fix VAT" in cli("session-start-hook", stdin=event).stdout


@pytest.mark.parametrize(
    "event", ["", "not json", "[1]", b"\xff\xfe\x00", '{"cwd": 3, "transcript_path": "~none/x"}']
)
def test_a_bad_event_leaves_the_working_folder_to_go_by(cli, shop, event):
    for hook in reversed(HOOKS):
        done = cli(hook, "--from-a-later-version", stdin=event, cwd=shop)
        assert (done.exit_code, done.stderr) == (0, "")
    assert "Automatic snapshot" in done.stdout


@pytest.mark.parametrize("hook", HOOKS)
def test_a_damaged_store_fails_no_agent(cli, shop, home, hook):
    cli("remember", "x")
    (home / FILE_NAME).write_bytes(b"junk" * 999)
    done = cli(hook, stdin="{}", cwd=shop)
    assert (done.exit_code, done.stdout) == (0, "")
    assert "damaged" in done.stderr


@pytest.mark.parametrize(("fault", "said"), [("hang", "gave up"), ("bug", "hit a bug")])
def test_a_hang_or_a_bug_fails_no_agent(cli, monkeypatch, fault, said):
    async def slow_brief(env, **_):
        if fault == "bug":
            raise KeyError
        await trio.sleep_forever()

    monkeypatch.setattr(brief, "brief", slow_brief)
    monkeypatch.setattr(hooks, "DEADLINE_SECONDS", 0.1 if fault == "hang" else 60)
    done = cli("session-start-hook", stdin="{}")
    assert done.exit_code == 0
    assert said in done.stderr


def test_it_ends_though_stdin_is_never_closed(cli, shop):
    cli("handoff", "Fix VAT", cwd=shop)
    with cli.spawn("session-start-hook", cwd=shop, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert b"Fix VAT" in process.stdout.read()


@pytest.mark.parametrize("hook", HOOKS)
def test_a_home_that_is_a_file_fails_no_agent(cli, shop, hook):
    done = cli(hook, "--home", shop / ".git" / "HEAD", stdin="{}", cwd=shop)
    assert done.exit_code == 0
    assert "HEAD" in done.stderr
