"""Whole conversations with each real client, judged by what its model received.

Each note is known by its animal.
"""

import pytest

import threadnote
from tests.clients.agents import Claude, Codex, OpenCode
from tests.clients.machine import wait_until
from tests.clients.model import Call, Say
from tests.support.git import commit, git, write
from threadnote.pure.setup.permissions import ALLOWED_TOOLS

ANIMALS = {"tax": "okapi", "retry": "bison", "cache": "coati", "pool": "egret", "batch": "ferret"}
RULE = "Answer tersely, like an ibis"
REQUEST = "<threadnote-request>"
CHECK = '#!/bin/sh\ntest -e ready && echo fine && exit\necho "error: E_GECKO is locked"\nexit 1\n'


def module(name, limit=30):
    return f"{name.upper()}_LIMIT = {limit}\n\n\ndef limit():\n    return {name.upper()}_LIMIT\n"


@pytest.fixture
def notes(machine):
    """The ids of a repository's notes, by animal. Its origin is a commit ahead."""
    shop, home = machine.repository, machine.home / ".local/share/threadnote"
    write(shop, {"check.sh": CHECK})
    commit(shop, {f"src/{name}.py": module(name) for name in ANIMALS})
    git(shop, "clone", ".", machine.folder / "origin")
    git(shop, "remote", "add", "up", machine.folder / "origin")
    commit(machine.folder / "origin", {"src/batch.py": module("batch", 45)})
    ids = {}
    with threadnote.open_sync(home) as memory:
        for name, animal in ANIMALS.items():
            text = f"{name.upper()}_LIMIT in src/{name}.py is 30, as the {animal} contract demands."
            ids[animal] = memory.remember(text, cwd=shop).id
        for text, cues in {
            "Deploys to staging go through helm, never kubectl, says the heron runbook.": [],
            "A tag must be signed, by the jackal's decree.": ["$ git tag"],
            "That lock is the koala's: make the file ready.": ["! E_GECKO is locked"],
        }.items():
            memory.remember(text, when=cues, cwd=shop)
        memory.remember(RULE, kind="preference", cwd=shop)
    return ids


@pytest.fixture
def connected(agent, notes):
    """A client after `init`, with the resident process running."""
    connect(agent)
    return agent


def connect(agent):
    agent.machine.threadnote("init", "--allow-tools", "--apply")
    if agent.name == "codex":
        agent.trust_hooks()
    start_resident(agent.machine)


def start_resident(machine):
    machine.run("threadnote", "hook", "--event", "none")
    wait_until((machine.home / ".local/share/threadnote/hooks/socket").exists)


def test_notes_arrive_as_the_agent_works(connected):
    agent, machine = connected, connected.machine
    machine.threadnote("hooks", "off", "--asking")
    steps = [
        read := agent.read("src/tax.py"),
        read_again := agent.read("src/tax.py"),
        shell_read := agent.shell("sed -n 1p src/retry.py"),
        command := agent.shell("git status --short && git tag v1"),
        failure := agent.shell("sh check.sh"),
        edit := agent.edit("src/tax.py", "TAX_LIMIT = 30", "TAX_LIMIT = 45"),
        shell_edit := agent.shell("sed -i s/30/45/ src/cache.py"),
        pull := agent.shell("git pull --quiet --ff-only up main"),
        Say("All done, said the lemur."),
    ]
    held = agent.talk("How do deploys to staging go, by helm or kubectl?", *steps)

    first = held.before(read).text
    assert first.count(RULE) == 1 and "heron" in first and "okapi" not in first
    assert "okapi" in held.after(read) and "okapi" not in held.after(read_again)
    assert "bison" in held.after(shell_read)
    assert "jackal" in held.after(command)
    assert "koala" in held.after(failure)
    for step, animal in ((edit, "okapi"), (shell_edit, "coati"), (pull, "ferret")):
        assert animal in held.after(step) and "settle_context" in held.after(step)
    assert held.turns[-1].text.count(RULE) == held.turns[-1].text.count("heron") == 1

    snapshot = machine.threadnote("read", "auto-precompact")["text"]
    assert "task: How do deploys to staging go" in snapshot and "lemur" in snapshot
    assert machine.threadnote("doctor", "--strict")["healthy"]


def test_a_subagent_gets_the_rules_and_does_not_use_up_its_parents_notes(connected):
    agent = connected
    steps = [
        agent.read("src/tax.py"),
        *agent.delegating(
            "No, we use yak, not zebu. Look around",
            agent.read("src/tax.py"),
            agent.read("src/pool.py"),
        ),
        parent_reads := agent.read("src/pool.py"),
        Say("Done."),
    ]
    known_to_parent, new_to_both = steps[-5:-3]
    held = agent.talk("Have a look", *steps)

    first = held.before(known_to_parent).text
    assert RULE in first and "okapi" not in first
    assert "okapi" in held.after(known_to_parent) and "egret" in held.after(new_to_both)
    assert "egret" not in held.before(parent_reads).text and "egret" in held.after(parent_reads)
    assert not agent.machine.threadnote("review", "list")["reviews"]


def test_the_rules_return_after_a_compaction(connected):
    agent, prompt = connected, "Work for a long time"
    filling = agent.shell("echo full", tokens=990_000)
    if agent.name == "gemini":
        # It compacts only before a prompt, and our request after a correction is one.
        prompt, filling = "No, work for a long time", Say("It is full.", tokens=990_000)
    steps = [
        agent.read("src/tax.py"),
        filling,
        agent.shell("sleep 3"),
        read_again := agent.shell("cat src/tax.py"),
        last := Say("Done."),
    ]
    held = agent.talk(prompt, *steps)

    context = held.before(last).text
    assert "The work goes on" in context and RULE in context
    assert "okapi" in held.after(read_again)


def test_the_agent_settles_and_remembers_at_the_end_of_its_turn(connected, notes):
    agent, machine, uri = connected, connected.machine, notes["okapi"]
    corrected = "TAX_LIMIT in src/tax.py is 45, as the okapi contract demands."
    verdict = {"uri": uri, "verdict": "corrected", "text": corrected}
    lesson = {"text": "check.sh needs the file ready, says the narwhal.", "when": ["$ check.sh"]}
    steps = [
        agent.shell("sed -i s/30/45/ src/tax.py"),
        *(agent.shell(line) for line in ("sh check.sh", "sh ./check.sh")),
        *(agent.shell(line) for line in ("touch ready", "sh check.sh")),
        first_end := Say("It is 45 now."),
        *agent.finding_tools(),
        case := Call("settle_context$", {"notes": [{"uri": uri}]}),
        Call("settle_context$", {"notes": [verdict]}),
        Call("remember_context$", lesson),
        recall := Call("recall_context$", {"query": "what does check.sh need?"}),
        Say("It is 45 now, and the note says so."),
    ]
    held = agent.talk_interactively("No, we use pnpm, not npm. Raise the limit to 45", *steps)

    request = held.after(first_end)
    assert uri in request and "was 30, is 45" in request
    assert "corrected you" in request and "failed several times" in request
    assert [it["moment"] for it in machine.threadnote("hooks", "log")["said"]].count("stop") == 1
    assert "TAX_LIMIT = 45" in held.after(case)
    assert "narwhal" in held.after(recall)
    note = machine.threadnote("read", uri)
    assert (note["text"], note["verdict"]) == (corrected, "holds")
    assert "task: No, we use pnpm" in machine.threadnote("read", "auto-precompact")["text"]

    later = agent.talk("Hello", only := Say("Hello.")).before(only).text
    assert "We use pnpm, not npm" in later.partition("not yet approved")[2]


@pytest.mark.parametrize("agent", ["claude", "copilot"], indirect=True)
def test_no_other_tool_of_ours_is_allowed(connected):
    agent = connected
    review = {"task": "A", "outcome": "B", "evidence": ["C"], "decisions": ["The yak is shaved"]}
    steps = [*agent.finding_tools(), call := Call("review_session_context$", review)]
    held = agent.talk("Close out", *steps, Say("Done."))
    assert "permission" in held.after(call).lower()
    assert not agent.machine.threadnote("review", "list")["reviews"]


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_gemini_offers_only_the_allowed_tools_when_nobody_can_be_asked(connected):
    offered = connected.talk("Hello", only := Say("Hello.")).before(only).tools
    ours = {name.removeprefix("mcp_threadnote_") for name in offered if "threadnote" in name}
    assert ours == set(ALLOWED_TOOLS)


def test_opencode_run_is_not_asked_since_it_cannot_go_on(machine, notes):
    connect(agent := OpenCode(machine))
    held = agent.talk("Raise it", agent.shell("sed -i s/30/45/ src/tax.py"), Say("Done."))
    said = machine.threadnote("hooks", "log")["said"]
    assert [each["moment"] for each in said] == ["start", "tool"]
    assert REQUEST not in held.turns[-1].text


def test_doctor_agrees_with_codex_on_which_hooks_it_skips(machine, notes):
    codex = Codex(machine)

    def skipped():
        checks = machine.threadnote("doctor")["checks"]
        [check] = [each for each in checks if each["name"] == "codex hooks"]
        named = check["detail"].rpartition(": ")[2].strip(".").split(", ")
        untrusted = [it for it in codex.listed_hooks() if it["trustStatus"] != "trusted"]
        names = {each.lower() for each in named} if check["state"] == "warning" else set()
        assert names == {each["eventName"].lower() for each in untrusted}
        return names

    machine.threadnote("install", "--with-hooks", "--apply")
    assert len(skipped()) == 8
    codex.trust_hooks()
    assert skipped() == set()
    hooks = machine.settings(".codex/hooks.json")
    hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 20
    machine.put(".codex/hooks.json", hooks)
    assert skipped() == {"stop"}


def test_claude_codes_plugin_does_what_install_would(machine, notes, pytestconfig):
    claude = Claude(machine)
    for words in (["marketplace", "add", str(pytestconfig.rootpath)], ["install", "threadnote"]):
        done = machine.run("claude", "plugin", *words)
        assert done.returncode == 0, done.stdout + done.stderr
    connect(claude)
    [check] = [it for it in machine.threadnote("doctor")["checks"] if it["name"] == "claude"]
    assert check["state"] == "ok" and "plugin" in check["detail"]

    steps = [
        read := claude.read("src/tax.py"),
        claude.edit("src/tax.py", "= 30", "= 45"),
        first_end := Say("Done."),
        *claude.finding_tools(),
        Call("settle_context$", {"notes": [{"uri": notes["okapi"], "verdict": "retired"}]}),
        Say("Done."),
    ]
    held = claude.talk("Raise it", *steps)
    assert held.before(read).text.count(RULE) == 1 and "okapi" in held.after(read)
    assert REQUEST in held.after(first_end)
    assert machine.threadnote("read", notes["okapi"])["status"] == "archived"
