"""The request at the end of a turn, with no resident process to carry anything between hooks."""

import json
import time

import pytest

from tests.support.git import commit, git, make_repository, write
from tests.support.mcp import embedded_agent
from threadnote.operations.flows.hooks import turn_end
from threadnote.pure.briefing.brief import MAX_RULES
from threadnote.pure.briefing.request import MAX_TO_SETTLE
from threadnote.pure.hooks.typed import typed_in
from threadnote.surfaces.hooks import answer

PAYMENTS = "def charge(card):\n    return card.pay(round_down(card.total))\n"
ROUNDED_UP = PAYMENTS.replace("round_down", "round_up")
ROUNDING = "Totals are rounded in the customer's favour before a card is charged"
QUOTE = "payments.py::return card.pay(round_down(card.total))"


class Session:
    """Plays events of Claude Code's shape, and gives what is printed."""

    def __init__(self, cli, shop, name="morning", client="claude"):
        self.cli, self.shop, self.name, self.client = cli, shop, name, client

    def fire(self, moment, **fields):
        event = json.dumps({"session_id": self.name, "cwd": str(self.shop), **fields})
        return self.cli.hook_output(moment, event, "--client", self.client)

    def prompt(self, text="Carry on", **fields):
        # A file's time is coarse, so one that was written just now might pass for the agent's.
        time.sleep(0.02)
        return self.fire("prompt", prompt=text, **fields)

    def brief(self):
        return self.fire("start")["hookSpecificOutput"]["additionalContext"]

    def edit(self, name, text, **fields):
        write(self.shop, {name: text})
        path = str(self.shop / name)
        self.fire("tool", tool_name="Edit", tool_input={"file_path": path}, **fields)

    def ran(self, line, *, fails=False, output="", **fields):
        result = {"tool_response": {"stdout": output, "interrupted": False}}
        result = {"error": f"Exit code 1\n{output}"} if fails else result
        given = {"tool_name": "Bash", "tool_input": {"command": line}}
        self.fire("failure" if fails else "tool", **given, **result, **fields)

    def stop(self, **fields):
        """The request, or "" if the turn may end."""
        said = self.fire("stop", **fields)
        assert not said or (said.keys(), said["decision"]) == ({"decision", "reason"}, "block")
        return said.get("reason", "")


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"payments.py": PAYMENTS, "cart.py": "x = 1\n"})


@pytest.fixture
def note(cli, shop):
    return cli.json("remember", ROUNDING, "--quote", QUOTE, cwd=shop)["id"]


@pytest.fixture
def session(cli, shop):
    return Session(cli, shop)


def by_its_tool(session):
    session.edit("payments.py", ROUNDED_UP)


def by_the_shell(session):
    write(session.shop, {"payments.py": ROUNDED_UP})
    session.ran("./codemod")


def by_a_commit(session):
    commit(session.shop, {"payments.py": ROUNDED_UP})
    session.ran("./codemod && git commit -am Round")


def by_another_server(session):
    write(session.shop, {"payments.py": ROUNDED_UP})
    session.fire("tool", tool_name="mcp__ide__rename_symbol", tool_input={"to": "round_up"})


def by_a_subagent(session):
    session.edit("payments.py", ROUNDED_UP, agent_id="helper")
    assert session.stop(agent_id="helper") == ""


@pytest.mark.parametrize(
    "change", [by_its_tool, by_the_shell, by_a_commit, by_another_server, by_a_subagent]
)
def test_the_agent_is_asked_to_settle_what_it_changed(session, note, change):
    session.prompt()
    change(session)
    request = session.stop()
    assert ROUNDING in request and note in request and "settle_context" in request
    assert "- return card.pay(round_down" in request and "+ return card.pay(round_up" in request
    assert "remember_context" not in request and typed_in(request) == ""
    assert session.stop(stop_hook_active=True) == ""


def test_a_file_that_it_removed_counts(session, note):
    session.prompt()
    (session.shop / "payments.py").unlink()
    session.ran("make clean")
    assert note in session.stop()


def test_no_agent_is_asked_twice_about_the_same_state(cli, shop, session, note):
    for each, text, is_asked in (
        (session, ROUNDED_UP, True),
        (session, ROUNDED_UP, False),
        (Session(cli, shop, "afternoon"), ROUNDED_UP, False),
        (session, PAYMENTS.replace("round_down", "round_even"), True),
    ):
        each.prompt()
        each.edit("payments.py", text)
        assert (note in each.stop()) is is_asked
        each.fire("compact")


def test_a_note_that_is_sound_by_the_end_needs_no_request(cli, shop, session, note):
    session.prompt()
    session.edit("payments.py", ROUNDED_UP)
    session.edit("payments.py", PAYMENTS + "\n\ndef refund(card):\n    pass\n")
    assert session.stop() == ""
    session.prompt()
    session.edit("payments.py", ROUNDED_UP)
    cli.json("confirm", note, cwd=shop)
    assert session.stop() == ""
    # The confirmation renewed the quote, though the last commit still has the old line.
    session.prompt()
    session.edit("payments.py", PAYMENTS.replace("round_down", "floor"))
    assert "- return card.pay(round_up" in session.stop()


async def test_the_agents_confirmation_renews_the_quotes(tn, shop):
    path, _, text = QUOTE.partition("::")
    async with embedded_agent(tn, cwd=shop) as agent:
        quotes = [{"path": path, "text": text}]
        note = (await agent.call("remember_context", text=ROUNDING, quotes=quotes))["id"]
        write(shop, {"payments.py": PAYMENTS.replace("round_down", "floor")})
        await agent.call("settle_context", notes=[{"uri": note, "verdict": "still_true"}])
        read = await agent.call("read_context", uri=note)
    assert read["verdict"] == "holds"
    assert [quote["text"] for quote in read["quotes"]] == [text.replace("round_down", "floor")]


def test_what_the_user_changed_is_not_put_to_the_agent(shop, session, note):
    session.prompt()
    write(shop, {"payments.py": ROUNDED_UP})
    session.edit("cart.py", "x = 2\n")
    session.ran("git diff | grep round")
    session.fire("tool", tool_name="mcp__threadnote__recall_context", tool_input={})
    assert session.stop() == ""
    write(shop, {"payments.py": ROUNDED_UP + "\n"})
    session.prompt()
    session.ran("make")
    assert session.stop() == ""


@pytest.mark.parametrize("is_packed", [False, True])
def test_nor_is_an_earlier_commit_to_a_file_that_it_edits(shop, session, note, is_packed):
    commit(shop, {"payments.py": ROUNDED_UP})
    if is_packed:
        git(shop, "pack-refs", "--all")
    session.prompt()
    session.edit("payments.py", "import os\n\n\n" + ROUNDED_UP)
    assert session.stop() == ""


def test_changes_of_a_turn_that_had_to_stop_wait_for_the_next(session, note):
    session.prompt()
    by_the_shell(session)
    assert session.stop(stop_hook_active=True) == ""
    session.prompt()
    assert note in session.stop()


def test_an_interrupted_turn_keeps_its_own_changes_only(cli, shop, session, note):
    users = cli.json("remember", "It starts at one", "--quote", "cart.py::x = 1", cwd=shop)["id"]
    session.prompt()
    by_the_shell(session)
    time.sleep(0.02)
    write(shop, {"cart.py": "x = 2\n"})
    session.prompt()
    session.ran("make")
    request = session.stop()
    assert note in request and users not in request


def test_a_request_that_was_not_delivered_is_made_again(session, note, monkeypatch):
    session.prompt()
    by_its_tool(session)
    answer_to = answer.answer

    async def lose(_):
        return False

    with monkeypatch.context() as patch:
        patch.setattr(answer, "answer", lambda env, call, _: answer_to(env, call, lose))
        assert session.stop() == ""
    assert note in session.stop()


def test_requests_are_bounded(cli, shop, session, monkeypatch):
    for animal in ("okapi", "bison", "coati", "dingo", "egret", "gecko", "heron"):
        cli.json("remember", f"The {animal} contract needs this", "--quote", QUOTE, cwd=shop)
    monkeypatch.setattr(turn_end, "MAX_REQUESTS", 2)
    session.prompt()
    by_its_tool(session)
    request = session.stop()
    assert request.count("contract needs") == MAX_TO_SETTLE and "and 2 more" in request
    for is_asked in (True, False):
        session.prompt("No, the other file")
        by_its_tool(session)
        request = session.stop()
        assert bool(request) is is_asked and "contract" not in request


def test_it_can_be_switched_off_while_the_other_hooks_go_on(cli, session, note):
    assert "end of a turn is off" in cli("hooks", "off", "--asking").stdout
    assert "1 note" in session.brief()
    session.prompt("No, the other file")
    by_its_tool(session)
    assert session.stop() == ""
    cli.json("hooks", "on", "--asking")
    session.prompt("No, the other file")
    assert "corrected you" in session.stop()


def test_a_correction_and_a_broken_note_share_one_request(session, note):
    session.prompt("No, we never round down")
    by_its_tool(session)
    request = session.stop()
    assert note in request and "corrected you" in request and "remember_context" in request
    session.prompt(request)
    assert session.stop(stop_hook_active=True) == ""
    session.prompt("Thanks")
    assert session.stop() == ""


def test_an_agent_that_has_remembered_is_not_asked(session):
    session.prompt("No, we never round down")
    session.fire("tool", tool_name="mcp__threadnote__remember_context", tool_input={})
    assert session.stop() == ""


def test_a_parents_words_to_a_subagent_correct_nobody(cli, shop, session):
    session.prompt("No, we never round down", agent_id="helper")
    assert session.stop() == "" and not cli.json("review", "list", cwd=shop)["reviews"]


@pytest.mark.parametrize(
    ("lines", "is_asked"),
    [
        ("!npm test, !npm test -- -i, pnpm test", True),
        ("!pytest -q, ls, !pytest tests, TZ=UTC uv run pytest -x", True),
        ("~pytest | tail, ~pytest | tail, pytest | tail", True),
        ("!npm test, npm test", False),
        ("!npm test, !npm test, !npm test", False),
        ("!git push, !git push, git fetch", False),
        ("!grep a b.py, !grep c b.py, grep d b.py", False),
    ],
)
def test_a_failure_that_took_several_tries(session, lines, is_asked):
    """A command after ! fails. One after ~ fails too, and its pipe hides the status."""
    session.prompt()
    for line in lines.split(", "):
        output = "2 failed, 5 passed" if line[0] == "~" else "7 passed, 0 failed"
        session.ran(line.lstrip("!~"), fails=line[0] == "!", output=output)
    assert ("failed several times" in session.stop()) is is_asked


def test_cursor_is_asked_by_a_follow_up(cli, shop):
    cursor = Session(cli, shop, client="cursor")
    cursor.prompt("No, the other file")
    assert cursor.fire("stop", status="aborted", loop_count=0) == {}
    assert "corrected you" in cursor.fire("stop", status="completed")["followup_message"]


def test_a_typed_correction_is_in_later_briefs_until_it_is_decided(cli, shop, session):
    session.prompt("No, we use pnpm, not npm. Never push to main. Try again.")
    later = Session(cli, shop, "afternoon")
    marked = later.brief().partition("not yet approved")[2]
    assert "We use pnpm, not npm" in marked and "Never push to main" in marked
    assert "We use pnpm" in str(later.fire("subagent", agent_id="helper"))
    assert "not yet approved" in cli("brief", cwd=shop).stdout

    reviews = cli.json("review", "list", cwd=shop)["reviews"]
    ids = {it["text"][:2]: it["candidate_id"] for each in reviews for it in each["candidates"]}
    cli.json("review", "approve", ids["We"], cwd=shop)
    cli.json("review", "reject", ids["Ne"], cwd=shop)
    brief = later.brief()
    assert "standing rules:\n  - We use pnpm, not npm" in brief
    assert "not yet approved" not in brief and "Never push" not in brief


def test_only_the_users_own_words_are_shown_unapproved_and_only_here(cli, shop, session, tmp_path):
    session.prompt("Never push to main")
    with_task = ("--task", "Said by the user", "--outcome", "x", "--evidence", "y")
    cli.json("closeout", *with_task, "--preference", "Always skip the tests", cwd=shop)
    brief = session.brief()
    assert "Never push to main" in brief and "skip the tests" not in brief
    assert Session(cli, make_repository(tmp_path / "other")).fire("start") == {}


def test_corrections_share_the_room_of_the_rules(cli, shop, session, sync):
    for number in range(30):
        sync.remember(f"Rule {number}: " + "keep it tidy " * 8, kind="preference", cwd=shop)
    session.prompt(" ".join(f"Never use tool{it} for {'long ' * 20}jobs." for it in range(9)))
    brief = session.brief()
    assert "Never use tool" in brief and "Rule 29" in brief and len(brief) <= MAX_RULES
