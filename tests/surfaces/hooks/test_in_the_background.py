"""The resident and the MCP server, as real processes: seeds stay current, and trouble is told."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.support.git import commit, make_repository, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the resident needs a Unix socket")


def wait_until(is_so):
    for _ in range(600):
        if is_so():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


@contextmanager
def running(cli, command, shop):
    with cli.spawn(command, cwd=shop, stdin=subprocess.PIPE) as process:
        try:
            if command == "resident":
                wait_until((cli.home / "hooks/socket").exists)
            yield process
        finally:
            process.kill()


def fire(cli, shop, moment, **fields):
    """Gives what the hook wrote on stderr."""
    event = json.dumps({"session_id": "s", "cwd": str(shop), **fields})
    with cli.spawn("hook", "--event", moment, cwd=shop, stdin=subprocess.PIPE) as hook:
        return hook.communicate(event.encode())[1].decode()


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"README.md": "# Shop\nWe sell hats.\n"})


@pytest.mark.parametrize("command", ["resident", "mcp-server"])
def test_seeds_are_brought_up_to_date_unasked(cli, shop, command):
    cli.json("init", "--apply", cwd=shop)
    commit(shop, {"README.md": "# Shop\nWe sell boots.\n"})
    with running(cli, command, shop) as process:
        if command == "resident":
            fire(cli, shop, "start")
        else:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
            hello["clientInfo"] = {"name": "test", "version": "1"}
            for number, (method, params) in enumerate(
                {"initialize": hello, "tools/list": {}}.items()
            ):
                asked = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                process.stdin.write(f"{json.dumps(asked)}\n".encode())
            process.stdin.flush()
        wait_until(lambda: cli.json("recall", "boots", cwd=shop)["results"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process's files")
def test_a_snapshot_that_the_resident_cannot_store_is_reported(cli, shop, tmp_path, monkeypatch):
    # A limit on the size of files stands for a full disk, which only SQLite would notice.
    monkeypatch.delenv("THREADNOTE_STORE", raising=False)
    turn = {"type": "user", "message": {"role": "user", "content": "Fix the invoice bug"}}
    write(tmp_path, {"t.jsonl": json.dumps(turn)})
    with running(cli, "resident", shop) as process:
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (1, 1))
        said = fire(cli, shop, "end", transcript_path=str(tmp_path / "t.jsonl"))
    assert said.startswith("threadnote hook: ") and "invoice" not in cli("list", cwd=shop).stdout
