"""The OpenCode plugin, run by Node between stand-ins for OpenCode and for `threadnote hook`."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support.git import write

NODE = shutil.which("node")
# It answers each event with its moment, and keeps the event and any transcript.
HOOK = """
for moment; do :; done
event=$(cat)
echo "$moment $event" >> events
transcript=$(echo "$event" | sed -n 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/p')
test -z "$transcript" || cp "$transcript" transcript
echo "{\\"additionalContext\\": \\"on $moment\\"}"
"""
TURN = """
import { Threadnote } from "./plugin.mjs"

const sessionID = "parent", requests = [], result = { output: "Failed.", metadata: { exit: 2 } }
const parts = [{ id: "prt_1", type: "text", text: '"Raise the tax"' }]
const session = {
  get: async ({ path }) => ({ data: path.id === "child" ? { parentID: "parent" } : {} }),
  messages: async () => ({ data: [{ info: { role: "user", agent: "build" }, parts }] }),
  promptAsync: async ({ body }) => requests.push(body),
}
const hooks = await Threadnote({ client: { session }, directory: "/shop" })
await hooks["chat.message"]({ sessionID }, { message: { id: "msg_1" }, parts })
await hooks["tool.execute.after"]({ tool: "bash", sessionID: "child", args: {} }, result)
for (const _ of [1, 2]) {
  await hooks.event({ event: { type: "session.idle", properties: { sessionID } } })
}
console.log(JSON.stringify({ parts, result, requests }))
"""

pytestmark = pytest.mark.skipif(not (NODE and shutil.which("sh")), reason="it needs Node and sh")


@pytest.fixture
def take_turn(cli, user_home, tmp_path):
    cli.json("install-hooks", "opencode", "--apply")
    installed = (user_home / ".config/opencode/plugins/threadnote.js").read_text()

    def take(*command):
        plugin = re.sub(r"(?<=const COMMAND = ).*", json.dumps(command), installed)
        write(tmp_path, {"plugin.mjs": plugin, "turn.mjs": TURN, "hook.sh": HOOK})
        return json.loads(subprocess.check_output([NODE, "turn.mjs"], cwd=tmp_path))

    return take


def test_events_go_to_the_hook_and_its_answers_to_the_model(take_turn, tmp_path):
    done = take_turn("sh", "hook.sh")
    typed, added = done["parts"]
    assert added["text"] == "on start\n\non prompt" and added["id"] > typed["id"]
    assert done["result"]["output"] == "Failed.\n\non tool"
    request = done["requests"][0]
    assert (request["agent"], request["parts"][0]["text"]) == ("build", "on stop")

    lines = [line.split(" ", 1) for line in (tmp_path / "events").read_text().splitlines()]
    moments, events = [it for it, _ in lines], [json.loads(it) for _, it in lines]
    assert moments == ["start", "prompt", "tool", "pause", "stop", "pause", "stop"]
    assert {event["session_id"] for event in events} == {"parent"}
    assert events[1]["prompt"] == "Raise the tax"
    assert (events[2]["agent_id"], events[2]["tool_response"]["exit_code"]) == ("child", 2)
    assert (events[4]["stop_hook_active"], events[6]["stop_hook_active"]) == (False, True)
    said = json.loads((tmp_path / "transcript").read_text())
    assert said == {"type": "user", "content": "Raise the tax"}


@pytest.mark.parametrize("command", [["/gone/threadnote"], ["sh", "-c", "echo nonsense; exit 2"]])
def test_a_hook_that_fails_does_not_fail_the_agent(take_turn, command):
    done = take_turn(*command)
    assert (len(done["parts"]), done["result"]["output"], done["requests"]) == (1, "Failed.", [])
