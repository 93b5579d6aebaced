"""What the hooks say at each moment of a session, and to whom."""

import json
import os

import pytest

from tests.support.git import commit, git, make_repository, write
from threadnote.operations.features.seeding.refresh import refresh_seeds
from threadnote.operations.flows.hooks.exchange import Call
from threadnote.operations.flows.hooks.respond import respond
from threadnote.operations.flows.hooks.snapshot import MAX_SNAPSHOTS
from threadnote.pure.hooks.events import read_event

PAY = "MAX_ATTEMPTS = 3\n\n\ndef charge(card):\n    return card.pay(MAX_ATTEMPTS)\n"
RETRIES = "Failed card payments are retried: `MAX_ATTEMPTS` in pay.py is 3"
RULE = "Never add a dependency without asking"


class Session:
    """Claude Code's events in one folder. Each call gives what the agent was told."""

    def __init__(self, tn, folder, name="one"):
        self.tn, self.folder, self.name = tn, folder, name

    async def fire(self, moment, *, arrives=True, **fields):
        said = []

        async def deliver(text):
            said.append(text)
            return arrives

        event = read_event(json.dumps({"session_id": self.name, **fields}).encode())
        (await respond(self.tn.env, Call("claude", moment, event, self.folder), deliver)).unwrap()
        return "".join(said)

    async def shell(self, command, moment="before", **fields):
        return await self.fire(moment, tool_name="Bash", tool_input={"command": command}, **fields)

    async def edit(self, path, moment="before", **fields):
        given = {"file_path": str(self.folder / path)}
        return await self.fire(moment, tool_name="Edit", tool_input=given, **fields)

    async def end(self, transcript, prompt):
        turn = {"type": "user", "message": {"role": "user", "content": prompt}}
        with transcript.open("a") as file:
            file.write(f"\n{json.dumps(turn)}\n")
        await self.fire("end", transcript_path=str(transcript))

    async def remember(self, text, **options):
        return (await self.tn.remember(text, cwd=self.folder, **options)).unwrap().id


@pytest.fixture
def session(tn, tmp_path):
    files = {"pay.py": PAY, "src/db/pool.py": "SIZE = 4\n", "README.md": "# Shop\nWe sell hats.\n"}
    return Session(tn, make_repository(tmp_path / "shop", files))


async def test_the_brief_has_the_rules_that_fit_and_counts_the_rest(tn, session):
    (await tn.remember("Answer in British English", kind="preference")).unwrap()
    (await tn.remember("Indent with tabs", kind="preference", project="other")).unwrap()
    for number in range(30):
        await session.remember(f"Rule {number}: {'word ' * 25}", kind="preference")
    brief = await session.fire("start")
    shown = brief.count("\n  - ")
    assert "British English" in brief and "tabs" not in brief
    assert 10 <= shown < 31 and f"and {31 - shown} more did not fit" in brief and len(brief) <= 2500


async def test_rules_reach_each_subagent_and_return_after_a_compaction(session):
    await session.remember(RULE, kind="preference")
    assert RULE in await session.fire("start")
    assert await session.shell("ls") == ""
    assert RULE in await session.fire("subagent", agent_id="a")
    assert await session.shell("ls", agent_id="a") == ""
    assert RULE in await session.shell("ls", agent_id="started without an event")
    await session.fire("compact")
    assert RULE in await session.shell("ls")


@pytest.mark.parametrize("place", ["CLAUDE.md", "imported", "the user's own"])
async def test_what_the_client_has_loaded_is_not_pushed(session, user_home, place):
    text = f"# Rules\n- {RULE}.\n- Push *only* on Mondays.\n"
    if place == "the user's own":
        write(user_home, {".claude/CLAUDE.md": text})
    else:
        write(session.folder, {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": text} | {place: text})
    await session.remember(RULE, kind="preference")
    await session.remember("Push only on Mondays", when=["$ git push"])
    assert RULE not in await session.fire("start")
    assert await session.shell("git push") == ""


async def test_each_kind_of_cue_brings_its_note_once(session):
    await session.remember("Open a draft first", when=["$ gh pr create"])
    await session.remember("The VPN is down", when=["! ECONNRESET"])
    await session.remember("Ask Ann about the schema", when=["@ src/db"])
    await session.remember("Bump the chart by hand", when=["cutting a new release"])
    assert "draft" in await session.shell("cd src && gh pr create --fill | tail -1")
    assert await session.shell("gh pr create") == ""
    assert await session.shell("rg ECONNRESET", "tool", tool_response="ECONNRESET") == ""
    assert "VPN" in await session.shell("npm ci", "failure", error="read ECONNRESET")
    assert await session.edit("pay.py") == ""
    assert "Ask Ann" in await session.edit("src/db/new.py")
    assert "chart" in await session.fire("prompt", prompt="time for cutting a release")


@pytest.mark.parametrize(
    "line", ["cat src/db/pool.py", "cd src; sed -n 1,9p db/*.py", "rg SIZE src/db"]
)
async def test_a_read_through_the_shell_brings_the_folders_note(session, line):
    await session.remember("Everything in src/db/ is generated")
    assert await session.shell("rg src/db README.md") == ""
    assert "generated" in await session.shell(line)


@pytest.mark.parametrize("line", ["sed -i s/3/5/ pay.py", "git apply fix.diff", "git pull"])
async def test_a_change_by_any_command_warns_of_the_notes_that_it_falsifies(session, line):
    await session.remember(RETRIES)
    assert await session.shell("make", "tool") == ""
    write(session.folder, {"pay.py": PAY.replace("= 3", "= 5")})
    if line == "git pull":
        commit(session.folder)
    assert "was 3, is 5" in await session.shell(line, "tool")
    assert await session.shell("make", "tool") == ""


async def test_a_note_that_was_given_as_sound_is_taken_back_once(tn, session):
    quote = {"path": "pay.py", "text": "MAX_ATTEMPTS = 3"}
    await session.remember("A payment is tried three times", quotes=[quote])
    assert "three times" in await session.shell("cat pay.py")
    write(session.folder, {"pay.py": PAY.replace("3", "5")})
    assert "+ MAX_ATTEMPTS = 5" in await session.shell("git pull", "tool")
    assert await session.edit("pay.py", "tool") == ""

    warned = Session(tn, session.folder, "two")
    assert "unchecked" in await warned.edit("pay.py")
    assert await warned.edit("pay.py", "tool") == ""


async def test_a_sessions_own_empty_snapshot_is_not_called_anothers(session):
    await session.remember(RULE, kind="preference")
    await session.fire("compact")
    brief = await session.fire("start", source="compact")
    assert RULE in brief and "another session" not in brief


async def test_only_what_was_delivered_to_this_agent_counts_as_told(session):
    await session.remember(RETRIES)
    assert RETRIES in await session.edit("pay.py", agent_id="a")
    assert RETRIES in await session.edit("pay.py", arrives=False)
    assert RETRIES in await session.edit("pay.py")
    write(session.folder, {"pay.py": PAY.replace("= 3", "= 5")})
    assert "was 3, is 5" in await session.edit("pay.py", "tool", arrives=False)
    assert "was 3, is 5" in await session.shell("ls", "tool")
    assert await session.shell("ls", "tool") == ""


async def test_no_hook_writes_to_gits_index(session):
    await session.remember(RETRIES)
    write(session.folder, {"pay.py": PAY.replace("= 3", "= 5")})
    os.utime(session.folder / "README.md", (1e9, 1e9))
    before = (session.folder / ".git/index").read_bytes()
    for moment in ("start", "before", "tool", "compact", "end"):
        await session.edit("pay.py", moment)
    assert (session.folder / ".git/index").read_bytes() == before


@pytest.mark.parametrize("tag", ["teammate-message", "task-notification", "system-reminder"])
async def test_what_a_program_says_is_not_the_users_wish(tn, session, tag):
    said = "Remember that migrations are run by hand."
    await session.fire("prompt", prompt=f'<{tag} id="helper">All checked. {said}</{tag}>')
    await session.fire("prompt", prompt=said, agent_id="a")
    assert (await tn.brief(cwd=session.folder)).unwrap().waiting == 0
    await session.fire("prompt", prompt=said)
    assert (await tn.brief(cwd=session.folder)).unwrap().waiting == 1


async def test_a_snapshot_is_for_its_own_task(tn, session, tmp_path):
    await session.remember("A pull request is pushed to a fork, and opened as a draft")
    await session.end(tmp_path / "t", "Open a pull request and push it")
    later = Session(tn, session.folder, "two")
    assert "push it" not in await later.fire("start")
    said = await later.fire("prompt", prompt="how is a pull request opened and pushed?")
    assert "fork" in said and "push it" not in said
    assert "push it" in await later.fire("prompt", prompt="where did we leave off last time?")
    assert "push it" in await session.fire("start", source="resume")


async def test_a_snapshot_stays_in_its_own_folder(tn, tmp_path):
    write(tmp_path, {"letters/a": "", "slides/a": ""})
    await Session(tn, tmp_path / "letters").end(tmp_path / "t", "Draft a letter about the rent")
    other = Session(tn, tmp_path / "slides", "two")
    assert "snapshot" not in await other.fire("start")
    assert await other.fire("prompt", prompt="where did we leave off with the rent letter?") == ""
    assert "snapshot" in await Session(tn, tmp_path / "letters", "three").fire("start")


async def test_old_snapshots_leave_no_history(tn, tmp_path, clock):
    for number in range(MAX_SNAPSHOTS + 2):
        clock.advance(60)
        await Session(tn, tmp_path, f"s{number}").end(tmp_path / f"t{number}", f"Fix bug{number}x")
    kept = (await tn.list()).unwrap().memories
    texts = [it.text for note in kept for it in (await tn.history(note.id)).unwrap().revisions]
    assert len(texts) == MAX_SNAPSHOTS and not any("bug0x" in text for text in texts)


@pytest.mark.skipif(os.name != "posix", reason="the file must be sparse")
async def test_only_the_end_of_a_transcript_is_read(session, tmp_path, monkeypatch):
    monkeypatch.setattr("threadnote.operations.flows.hooks.snapshot.MAX_TAIL_BYTES", 80)
    with (tmp_path / "t").open("wb") as file:
        file.truncate(1 << 40)
    await session.end(tmp_path / "t", "Fix the invoice bug")
    assert "Fix the invoice bug" in await session.fire("start", source="resume")


async def test_hooks_go_off_for_one_project_and_the_log_says_why_they_spoke(tn, session, tmp_path):
    note = (await tn.remember("Push to a fork", when=["$ git push"])).unwrap().id
    (await tn.hooks_off(cwd=session.folder)).unwrap()
    assert await session.fire("start") == await session.shell("git push") == ""
    assert "fork" in await Session(tn, make_repository(tmp_path / "b"), "two").shell("git push")
    checks = (await tn.doctor(cwd=session.folder)).unwrap().checks
    assert any("off in this project" in it.detail for it in checks)
    (await tn.hooks_on(cwd=session.folder)).unwrap()
    said = await session.shell("git push")
    [logged] = (await tn.hooks_log(cwd=session.folder)).unwrap().said
    assert "fork" in said and (logged.text, logged.reasons) == (said, {note: "$ git push"})
    (await tn.forget(note)).unwrap()
    assert (await tn.hooks_log(cwd=session.folder)).unwrap().said == ()


async def test_seeds_follow_their_files_and_are_never_pushed(tn, session):
    async def seeded():
        (await refresh_seeds(tn.env.at(session.folder))).unwrap()
        return [it.excerpt for it in (await tn.list(cwd=session.folder)).unwrap().memories]

    assert await seeded() == []
    (await tn.init(apply=True, commits=False, cwd=session.folder)).unwrap()
    assert await session.fire("prompt", prompt="does the shop sell hats?") == ""
    git(session.folder, "rm", "README.md")
    commit(session.folder, {"docs/boots.md": "# Boots\nWe sell boots.\n"})
    [section] = await seeded()
    assert "boots" in section


@pytest.mark.parametrize(
    ("prompt", "brings"),
    [
        ("deploy it", True),
        ("Tidy the cart module and its docs. Rename totals. Then deploy that to staging.", True),
        (
            "Deploy notes are outdated, so rewrite them. Staging can wait for the cart module.",
            False,
        ),
        ("ok, go ahead", False),
        ("/deploy staging", False),
    ],
)
async def test_a_task_is_heard_in_a_short_prompt_and_in_a_long_one(session, prompt, brings):
    await session.remember("Tell Ann first", when=["deploying to staging"])
    assert ("Ann" in await session.fire("prompt", prompt=prompt)) is brings


async def test_a_plain_question_about_a_chore_brings_its_note(session):
    await session.remember("Run the tests with `make check`")
    assert "make check" in await session.fire("prompt", prompt="How do I run the tests?")


async def test_a_file_brings_the_note_that_names_what_it_defines(session):
    await session.remember(
        "`MAX_ATTEMPTS` is 3 because the bank locks and/or eats a card after that"
    )
    assert await session.edit("src/db/pool.py") == ""
    assert "bank" in await session.edit("pay.py")


async def test_a_report_brings_the_seeded_commit_that_met_it_before(tn, session):
    body = "The exporter kept each socket open until the nightly batch ran out of descriptors."
    commit(session.folder, {"a.py": ""}, f"Close the exporter's sockets\n\n{body}")
    (await tn.init(apply=True, cwd=session.folder)).unwrap()
    assert await session.fire("prompt", prompt="explain the exporter's sockets") == ""
    report = "the nightly batch ran out of descriptors in the exporter"
    assert body in await session.fire("prompt", prompt=report)
