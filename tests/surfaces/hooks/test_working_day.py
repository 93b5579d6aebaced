"""A day's work, played through the commands that `install` wrote, in each client's own events."""

import json
import os
import shlex
import stat
import subprocess
import time

import pytest

from tests.support.git import make_repository, write
from threadnote.pure.hooks.events import NAMES

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the resident needs a Unix socket")

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".copilot/hooks/threadnote.json",
}
TOOLS = {
    "claude": ("Read", "Edit"),
    "gemini": ("read_file", "replace"),
    "cursor": ("Read", "Write"),
    "copilot": ("view", "edit"),
}
PAYMENTS = "MAX_ATTEMPTS = 3\n\n\ndef charge(card):\n    return card.pay(MAX_ATTEMPTS)\n"
RETRIES = "Failed card payments are retried: `MAX_ATTEMPTS` in payments.py is 3"
DEPLOYS = "Deploys to staging go through helm, never kubectl"


class Agent:
    def __init__(self, client, user_home, shop):
        self.client, self.shop, self.home = client, shop, user_home
        self.hooks = json.loads((user_home / SETTINGS[client]).read_text())["hooks"]
        self.session = "morning"

    def fire(self, moment, **fields):
        """What reaches the model."""
        [entry] = self.hooks[NAMES[self.client][moment]]
        hook = entry.get("hooks", [entry])[0]
        program = hook.get("exec") or hook["command"]
        words = [program, *hook["args"]] if "args" in hook else shlex.split(program)
        frame = {
            "cursor": {"conversation_id": self.session, "workspace_roots": [str(self.shop)]},
            "copilot": {"sessionId": self.session, "cwd": str(self.shop)},
        }.get(self.client, {"session_id": self.session, "cwd": str(self.shop)})
        ran = subprocess.run(
            words,
            input=json.dumps(frame | fields).encode(),
            env={"HOME": str(self.home), "PATH": os.defpath, "THREADNOTE_RESIDENT_IDLE": "60"},
            cwd=self.home,
            capture_output=True,
        )
        assert (ran.returncode, ran.stderr) == (0, b"")
        if not ran.stdout:
            return ""
        [(key, said)] = json.loads(ran.stdout).items()
        if key != "hookSpecificOutput":
            return said
        assert said.keys() == {"hookEventName", "additionalContext"}
        assert said["hookEventName"] == NAMES[self.client][moment]
        return said["additionalContext"]

    def prompt(self, text):
        return self.fire(
            "prompt", **{"transformedPrompt" if self.client == "copilot" else "prompt": text}
        )

    def tool(self, path, *, edits):
        # Codex reads files through its shell.
        if self.client == "codex" and not edits:
            return self.fire("before", tool_name="Bash", tool_input={"command": f"cat {path}"})
        if self.client == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n*** End Patch"
            return self.fire("tool", tool_name="apply_patch", tool_input={"command": patch})
        name, full = TOOLS[self.client][edits], str(self.shop / path)
        if self.client == "copilot":
            return self.fire("tool", toolName=name, toolArgs=json.dumps({"path": full}))
        return self.fire("tool", tool_name=name, tool_input={"file_path": full})


@pytest.fixture
def shop(tmp_path, cli):
    root = make_repository(tmp_path / "shop", {"payments.py": PAYMENTS, "cart.py": "x = 1\n"})
    cli.json("remember", RETRIES, cwd=root)
    cli.json("remember", DEPLOYS, cwd=root)
    yield root
    cli.json("stop")


@pytest.mark.parametrize("client", SETTINGS)
def test_a_working_day(cli, user_home, shop, tmp_path, client):
    cli("handoff", "--task", "Fix the VAT rounding", cwd=shop)
    cli.json("install", client, "--with-hooks", "--apply")
    agent = Agent(client, user_home, shop)
    assert "Fix the VAT rounding" in agent.fire("start", source="startup")

    asked = "do deploys to staging go through helm or kubectl?"
    assert agent.prompt("yes, go on") == agent.prompt("write a poem about tulips") == ""
    # Cursor passes on nothing that a hook says about a prompt.
    assert (DEPLOYS in agent.prompt(asked)) == (client != "cursor")
    assert agent.prompt(asked) == ""

    assert agent.tool("cart.py", edits=False) == ""
    assert RETRIES in agent.tool("payments.py", edits=False)
    assert agent.tool("payments.py", edits=False) == ""
    write(shop, {"payments.py": PAYMENTS + "\n\ndef refund(card):\n    pass\n"})
    assert agent.tool("payments.py", edits=True) == ""
    write(shop, {"payments.py": PAYMENTS.replace("= 3", "= 5")})
    warned = agent.tool("payments.py", edits=True)
    assert "was 3, is 5" in warned and "settle_context" in warned and len(warned) <= 1200

    agent.prompt("Remember that releases wait for Monday. <private>my okapi pin</private>")
    [review] = cli.json("review", "list", cwd=shop)["reviews"]
    assert "Releases wait for Monday" in review["candidates"][0]["text"]
    assert "Monday" not in cli("list", cwd=shop).stdout

    said = {"role": "user", "content": "Move invoices to the new table <private>okapi</private>"}
    write(tmp_path, {"t.jsonl": json.dumps({"type": "user", "message": said})})
    assert agent.fire("compact", transcript_path=str(tmp_path / "t.jsonl")) == ""
    assert (DEPLOYS in agent.prompt(asked)) == (client != "cursor")
    assert agent.fire("end", transcript_path=str(tmp_path / "t.jsonl")) == ""
    agent.session = "afternoon"
    brief = agent.fire("start", source="startup")
    assert "Automatic snapshot" in brief and "Move invoices" not in brief
    agent.session = "morning"
    assert "Move invoices" in agent.fire("start", source="resume")
    assert b"okapi" not in b"".join(it.read_bytes() for it in cli.home.glob("threadnote.db*"))


def test_the_resident_is_private_and_stops(cli, user_home, shop):
    cli.json("install", "claude", "--with-hooks", "--apply")
    agent, socket = Agent("claude", user_home, shop), cli.home / "hooks/socket"
    agent.prompt("yes")
    for _ in range(600):
        if socket.exists():
            break
        time.sleep(0.1)
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600
    assert DEPLOYS in agent.prompt("do deploys to staging go through helm or kubectl?")
    assert [(it["name"], it["state"]) for it in cli.json("stop")["servers"]] == [
        ("hooks", "stopped")
    ]
    assert not socket.exists()


@pytest.mark.parametrize("event", [b"", b"[", b"\xff\x00", b'{"cwd": 3, "prompt": ["a"]}'])
def test_no_event_fails_the_agent(cli, shop, event, monkeypatch):
    monkeypatch.setenv("THREADNOTE_RESIDENT", "0")
    words = ("hook", "--client", "claude", "--event", "prompt")
    with cli.spawn(*words, cwd=shop, stdin=subprocess.PIPE) as process:
        assert not process.communicate(event)[0] and process.returncode == 0
