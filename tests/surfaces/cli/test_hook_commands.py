"""`threadnote hook` never fails an agent: `cli.hook` raises unless it exits 0."""

import json
import subprocess

import pytest
import trio

from tests.support.git import make_repository
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.surfaces.hooks import answer


@pytest.fixture(autouse=True)
def _no_resident(monkeypatch):
    monkeypatch.setenv("THREADNOTE_RESIDENT", "0")


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop")


def test_what_was_saved_before_compaction_is_in_the_next_brief(cli, shop, tmp_path):
    transcript = tmp_path / "t.jsonl"
    filler = json.dumps({"type": "progress", "data": "x" * 1_000_000}) + "\n"
    transcript.write_text(filler * 9 + '{"type": "user", "message": {"content": "Fix VAT"}}\n')
    event = json.dumps({"session_id": "s1", "transcript_path": str(transcript), "cwd": str(shop)})
    assert cli.hook("start", event) == ("", "")
    assert cli.hook("compact", event) == ("", "")
    note = cli.json(
        "read", "threadnote://user/tester/memories/handoffs/active/shop/auto-precompact.md"
    )
    assert note["session"] == "s1"
    assert "task: Fix VAT" in cli.hook("start", event).context


@pytest.mark.parametrize(
    "event", ["", "not json", "[1]", b"\xff\xfe\x00", '{"cwd": 3, "transcript_path": "~none/x"}']
)
def test_a_bad_event_leaves_the_working_folder_to_go_by(cli, shop, event):
    for moment in ("compact", "start"):
        done = cli.hook(moment, event, "--from-a-later-version", cwd=shop)
        assert done.stderr == ""
    assert "Automatic snapshot" in done.context


@pytest.mark.parametrize("moment", ["start", "compact"])
def test_a_damaged_store_fails_no_agent(cli, shop, home, moment):
    cli("remember", "x")
    (home / FILE_NAME).write_bytes(b"junk" * 999)
    done = cli.hook(moment, cwd=shop)
    assert done.context == ""
    assert "damaged" in done.stderr


@pytest.mark.parametrize(("fault", "said"), [("hang", "gave up"), ("bug", "KeyError")])
def test_a_hang_or_a_bug_fails_no_agent(cli, monkeypatch, fault, said):
    async def respond(*_):
        if fault == "bug":
            raise KeyError
        await trio.sleep_forever()

    monkeypatch.setattr(answer, "respond", respond)
    monkeypatch.setattr(answer, "DEADLINE_SECONDS", 0.1 if fault == "hang" else 60)
    assert said in cli.hook("start").stderr


def test_it_ends_though_stdin_is_never_closed(cli, shop):
    cli("handoff", "Fix VAT", cwd=shop)
    with cli.spawn("hook", "--event", "start", cwd=shop, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert b"Fix VAT" in process.stdout.read()


def test_a_home_that_is_a_file_fails_no_agent(cli, shop):
    done = cli("hook", "--event", "start", "--home", shop / ".git" / "HEAD", cwd=shop)
    assert done.exit_code == 0
    assert "threadnote doctor" in done.stderr
