from tests.support.git import commit, git, make_repository, write
from threadnote.pure.handoff.text import read_handoff

PARAPHRASES = [
    "Where did we leave off?",
    "where were we",
    "What was I working on yesterday?",
    "pick up where we left off",
    "continue from last session",
    "catch me up",
    "what's next?",
    "What is the current status?",
    "latest handoff",
    "resume work",
    "where did I stop last time",
    "what did we do last time?",
    "What's left to do?",
    "where do things stand",
    "what should I work on next",
    "next steps",
    "what were we doing?",
    "any unfinished work?",
]


async def first(tn, query, cwd):
    return (await tn.recall(query, cwd=cwd)).unwrap().results[0].id


async def test_it_records_the_repository_and_no_content(tn, shop):
    commit(shop, {"old name.txt": "a\n"})
    git(shop, "mv", "old name.txt", "new.txt")
    write(shop, {"tax.py": "zebra\n", "é.py": ""})
    made = (await tn.handoff("Fix VAT", next_step="Round", pr="12", cwd=shop)).unwrap()
    values = read_handoff(made.text)
    assert made.uri.endswith("/handoffs/active/shop/main.md")
    assert values["commit"] == made.commit == git(shop, "rev-parse", "HEAD")
    assert (values["task"], values["next_step"], values["pr"]) == ("Fix VAT", "Round", "12")
    assert values["git_status"] == "R  old name.txt -> new.txt\n M tax.py\n?? é.py"
    assert "2 files changed" in values["diff_stat"]
    assert "zebra" not in made.text


async def test_a_branch_has_one_handoff_unless_timestamped(tn, shop):
    old = (await tn.handoff("One", references=["https://x.test/1"], cwd=shop)).unwrap()
    new = (await tn.handoff("Two", cwd=shop)).unwrap()
    apart = (await tn.handoff("Three", timestamped=True, cwd=shop)).unwrap()
    assert (new.id, new.status, apart.status) == (old.id, "replaced", "created")
    note = (await tn.read(new.id)).unwrap()
    assert (note.title, note.references, note.version) == ("Handoff on main: Two", (), 2)


async def test_unborn_and_detached_heads(tn, shop, tmp_path):
    git(tmp_path, "init", "--initial-branch=trunk", "new")
    write(tmp_path / "new", {"a.py": "a\n"})
    git(tmp_path / "new", "add", "a.py")
    unborn = (await tn.handoff(cwd=tmp_path / "new")).unwrap()
    assert (unborn.branch, unborn.commit) == ("trunk", None)
    assert "1 file changed" in unborn.text
    git(shop, "checkout", "--detach")
    detached = (await tn.handoff("Bisect", cwd=shop)).unwrap()
    assert detached.branch is None
    assert await first(tn, "where were we?", shop) == detached.id


async def test_what_was_said_survives_a_broken_repository(tn, shop):
    (shop / ".git" / "index").write_bytes(b"broken")
    made = (await tn.handoff("Fix VAT", cwd=shop)).unwrap()
    assert made.text == "task: Fix VAT"
    assert "state was left out" in made.warnings[0]


async def test_many_changes_are_cut(tn, shop):
    write(shop, {f"f{n}.py": "" for n in range(300)})
    made = (await tn.handoff(cwd=shop)).unwrap()
    assert made.changed_files == 300
    assert "and 250 more" in made.text
    assert len(made.text) < 2500


async def test_refusals(tn, shop, tmp_path):
    fact = (await tn.remember("A fact", cwd=shop)).unwrap()
    assert "task" in str((await tn.handoff(cwd=tmp_path)).failure())
    assert "not a handoff" in str((await tn.handoff("x", replace=fact.id, cwd=shop)).failure())
    assert (await tn.handoff("x", replace="tn_0", cwd=shop)).failure().code == "note_not_found"
    assert (await tn.handoff("x", topic="a", timestamped=True)).failure().code == "invalid"


async def test_a_secret_is_not_left_in_a_cut_title(tn, shop, secret, on_disk):
    made = (await tn.handoff("x" * 70 + " " + secret, cwd=shop)).unwrap()
    assert made.redacted
    assert b"a1b2c3" not in on_disk()


async def test_paraphrases_find_the_latest_handoff(tn, shop, clock):
    await tn.remember("Leave debug logging off; the next status page is work in progress", cwd=shop)
    await tn.handoff("Old work", timestamped=True, cwd=shop)
    clock.advance(60)
    latest = (await tn.handoff("Fix VAT", cwd=shop)).unwrap()
    for query in PARAPHRASES:
        found = (await tn.recall(query, cwd=shop)).unwrap()
        assert (query, found.results[0].id, found.confidence.level) == (query, latest.id, "high")


async def test_this_branch_comes_first_however_old(tn, shop, clock, tmp_path):
    on_main = (await tn.handoff("Fix VAT", cwd=shop)).unwrap()
    clock.advance(86400)
    for n in range(40):
        await tn.remember(f"task: {n}\nbranch: b{n}", kind="handoff", topic=f"b{n}", cwd=shop)
    clock.advance(60)
    git(shop, "worktree", "add", "-b", "carts", tmp_path / "carts")
    on_carts = (await tn.handoff("Expire baskets", cwd=tmp_path / "carts")).unwrap()
    assert await first(tn, "where did we leave off", shop) == on_main.id
    assert await first(tn, "where did we leave off", tmp_path / "carts") == on_carts.id
    assert await first(tn, "where did we leave off with baskets?", shop) == on_carts.id
    git(shop, "checkout", "-b", "untouched")
    assert await first(tn, "where did we leave off", shop) == on_carts.id


async def test_archived_and_other_projects_handoffs_are_not_offered(tn, shop, tmp_path):
    await tn.handoff("Elsewhere", cwd=make_repository(tmp_path / "blog"))
    await tn.handoff("In no repository", topic="auto-precompact")
    await tn.archive((await tn.handoff("Done", cwd=shop)).unwrap().id)
    assert (await tn.recall("where were we?", cwd=shop)).unwrap().results == ()
