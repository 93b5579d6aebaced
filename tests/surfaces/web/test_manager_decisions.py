"""What a button does holds for what its page showed, and is told in the page's own words."""

import json
import re
import sys

import pytest

import threadnote
from tests.support.git import commit, make_repository, write
from tests.support.pages import opened
from tests.support.web import served
from threadnote.operations.doubt.confirm import record_verdict
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.shape import fields_of
from threadnote.surfaces.web.actions import ACTIONS
from threadnote.testing import FakeReader

CHANGED = "changed since it was shown"
CART = "def total(lines):\n    return {}\n"
LIMITS = "MAX_ATTEMPTS = {}\nWAIT_SECONDS = 10\n"


async def remembered(tn, text, **fields):
    return (await tn.remember(text, **fields)).unwrap().id


async def close_out(tn, project, **lessons):
    done = await tn.closeout(
        "Tidy up", outcome="Done", evidence=["ran"], project=project, **lessons
    )
    return done.unwrap()


@pytest.mark.parametrize("name", ACTIONS)
def test_an_actions_operation_takes_the_version_that_its_form_carries(name):
    action = ACTIONS[name]
    assert set(action.version.fields) <= {it.name for it in fields_of(action.operation.request)}


async def test_a_post_without_a_version_does_nothing(tn):
    note = await remembered(tn, "Use helm")
    async with served(tn) as http:
        page = await (await opened(http, f"/notes/{note}")).press("Archive", seen="")
    assert CHANGED in page.notice and (await tn.list()).unwrap().total == 1


async def test_wrong_in_search_and_undo_hold_only_for_the_text_that_was_shown(tn):
    note = await remembered(tn, "Deploys go through helm")
    async with served(tn) as http:
        found = await opened(http, "/search?q=deploys")
        await tn.remember("Deploys go through flux", replace=note)
        assert CHANGED in (await found.press("Wrong")).notice
        assert (await tn.read(note)).unwrap().doubt == 0
        archived = await (await opened(http, f"/notes/{note}")).press("Archive")
        await tn.restore(note)
        await tn.archive(note)
        assert CHANGED in (await archived.press("Undo")).notice
        history = (await opened(http, f"/notes/{note}/history")).text
    assert len(re.findall(r"by \S+, in the manager", history)) == 1


async def test_a_conclusion_is_proposed_only_as_it_was_shown(tn):
    async def conclude(text):
        added = await tn.reason_add(text, id="C", type="conclusion", graph="g", verified=True)
        added.unwrap()

    await conclude("Round once")
    async with served(tn) as http:
        page = await opened(http, "/reasoning/graph?id=g")
        await conclude("Drop the table")
        assert CHANGED in (await page.press("Propose as a note")).notice
        objected = await (await opened(http, "/reasoning/graph?id=g")).press(
            "Approve", comment="No"
        )
    assert "typed an objection" in objected.notice
    assert (await tn.reviews()).unwrap().total == 0
    assert (await tn.reason_show("g")).unwrap().approval == "PENDING"


async def test_a_review_that_was_saved_as_a_download_is_shown(tn, user_home):
    await tn.reason_add("Tax is rounded twice", id="H1", type="hypothesis", graph="g")
    (await tn.reason_view("g", browser=False)).unwrap()
    ballot = {"sessionId": "g", "atomId": "H1", "status": "rejected", "comment": "Not so"}
    write(user_home, {"Downloads/aot-approval-1.json": json.dumps(ballot)})
    async with served(tn) as http:
        assert "Nothing here needs you" in (await opened(http, "/inbox?show=graphs")).text
        assert "Not so" in (await opened(http, "/reasoning/graph?id=g")).text


@pytest.mark.parametrize("attempts", [5, 7])
async def test_undo_leaves_an_agents_later_confirmation(tn, tmp_path, attempts):
    root = make_repository(tmp_path / "app", {"limits.py": LIMITS.format(3)})
    note = await remembered(tn, "`MAX_ATTEMPTS` is 3", cwd=root)
    write(root, {"limits.py": LIMITS.format(5)})
    async with served(tn, root) as http:
        confirmed = await (await opened(http, f"/notes/{note}")).press("Still true")
        write(root, {"limits.py": LIMITS.format(attempts)})
        (await tn.confirm(note, cwd=root)).unwrap()
        assert "Took back nothing" in (await confirmed.press("Undo")).notice
    assert (await tn.read(note, cwd=root)).unwrap().verdict == "holds"


async def test_a_groups_undo_goes_on_without_a_note_that_was_forgotten(tn, tmp_path):
    root = make_repository(tmp_path / "app", {"limits.py": LIMITS.format(3)})
    texts = ("`MAX_ATTEMPTS` is 3", "Keep `MAX_ATTEMPTS = 3` for the bank")
    gone, left = [await remembered(tn, each, cwd=root) for each in texts]
    write(root, {"limits.py": LIMITS.format(5)})
    async with served(tn, root) as http:
        confirmed = await (await opened(http, "/inbox")).press("All 2 are still true")
        await tn.forget(gone)
        assert "Took back" in (await confirmed.press("Undo")).notice
    assert (await tn.read(left, cwd=root)).unwrap().verdict == "false"


async def test_confirming_in_the_editor_does_not_stop_a_save(tn, tmp_path):
    root, note = await outdated_note(tn, tmp_path, "A total is the sum", cites=["cart.py::total"])
    async with served(tn, root) as http:
        editor = await opened(http, f"/notes/{note}/edit")
        await editor.press("Still true")
        saved = await editor.press("Save", text="A total is in cents", kind="durable", type="fact")
    assert saved.notice == "Saved."


async def test_a_note_that_is_edited_from_another_repository_stays_tied_to_its_own(tn, tmp_path):
    root = make_repository(tmp_path / "app", {"limits.py": LIMITS.format(3)})
    note = await remembered(tn, "`MAX_ATTEMPTS` is 3", cwd=root)
    write(root, {"limits.py": LIMITS.format(5)})
    async with served(tn, make_repository(tmp_path / "other")) as http:
        editor = await opened(http, f"/notes/{note}/edit")
        await editor.press("Save", text="`MAX_ATTEMPTS` is 5", kind="durable", type="fact")
    write(root, {"limits.py": LIMITS.format(7)})
    assert (await tn.read(note, cwd=root)).unwrap().verdict == "false"


async def test_words_of_only_spaces_decide_nothing(tn):
    await close_out(tn, "shop", decisions=["Ship on Mondays"])
    await tn.create_guide("helm")
    await tn.update_guide("helm", add_pitfalls=["Slow"])
    async with served(tn) as http:
        proposal = await (await opened(http, "/inbox")).press("Store this wording", text="  ")
        pitfall = await (await opened(http, "/guide?name=helm")).press("Save", add_pitfalls=" ")
    assert proposal.notice == "The text must not be empty."
    assert pitfall.notice == "The pitfall must not be empty."
    assert (await tn.list()).unwrap().total == 0
    assert (await tn.read_guide("helm")).unwrap().pitfalls == ("Slow",)


async def test_the_inbox_shows_verdicts_and_counts_as_status_does(tn, tmp_path):
    files = {"limits.py": LIMITS.format(3), "cart.py": CART.format("sum(lines)")}
    root = make_repository(tmp_path / "app", files)
    quotes = [{"path": "cart.py", "text": "return sum(lines)"}]
    await remembered(tn, "`MAX_ATTEMPTS` is 3", cwd=root)
    await remembered(tn, "A total has no tax in it", quotes=quotes, cwd=root)
    ruled = await remembered(tn, "Totals are never rounded", quotes=quotes, cwd=root)
    await tn.feedback(await remembered(tn, "Use tabs everywhere"), "wrong")
    await close_out(tn, "app", decisions=["Ship on Mondays"], preferences=["Be brief"])
    write(root, {"limits.py": LIMITS.format(5), "cart.py": CART.format("round(sum(lines), 2)")})
    said = {"reason": "It rounds to cents", "correction": "Totals are rounded to cents"}
    ruling = Ruling(verdict="false", by="a-reader", at=tn.env.time.now(), **said)
    (await record_verdict(tn.env.at(root), ruled, ruling)).unwrap()
    status = (await tn.status(cwd=root)).unwrap()
    assert (status.doubted, status.waiting) == (3, 2)
    async with served(tn, root) as http:
        false = await opened(http, "/inbox?project=app")
        assert "False notes 3 Unchecked notes 1" in false.text and "Proposed notes 2" in false.text
        assert all(each in false.text for each in (said["reason"], "a-reader", "marked wrong"))
        assert re.search("<del>[^<]*never.*<ins>[^<]*to cents", false.html)
        unchecked = await opened(http, "/inbox?project=app&show=unchecked")
        assert "no tax" in unchecked.text and "no tax" not in false.text
        for address in (f"/notes/{ruled}", f"/notes/{ruled}/edit"):
            text = (await opened(http, address)).text
            assert text.index("round(sum(lines), 2)") < text.index("Still true")
        assert (await false.press("Use the correction")).notice == "Corrected."
        assert "False notes 2" in (await opened(http, "/inbox?project=app")).text
    note = (await tn.read(ruled, cwd=root)).unwrap()
    assert (note.text, note.project) == (said["correction"], "app")


ROUNDED = "return round(sum(lines), 2)"


async def judged_false(tn, root, note, correction):
    said = {"reason": "It rounds to cents", "line": ROUNDED, "correction": correction}
    ruling = Ruling(verdict="false", by="a-reader", at=tn.env.time.now(), **said)
    (await record_verdict(tn.env.at(root), note, ruling)).unwrap()


async def outdated_note(tn, tmp_path, text, **proof):
    root = make_repository(tmp_path / "app", {"cart.py": CART.format("sum(lines)")})
    proof = proof or {"quotes": [{"path": "cart.py", "text": "return sum(lines)"}]}
    note = await remembered(tn, text, cwd=root, **proof)
    write(root, {"cart.py": CART.format("round(sum(lines), 2)")})
    return root, note


@pytest.mark.parametrize("proof", [{}, {"cites": ["cart.py::total"]}])
@pytest.mark.parametrize("correction", ["A total is rounded", "A total is the sum, rounded"])
async def test_a_correction_settles_its_note_and_can_be_undone(tn, tmp_path, correction, proof):
    root, note = await outdated_note(tn, tmp_path, "A total is the sum", **proof)
    await judged_false(tn, root, note, correction)
    async with served(tn, root) as http:
        corrected = await (await opened(http, "/inbox")).press("Use the correction")
        after = (await tn.read(note, cwd=root)).unwrap()
        assert (after.text, after.verdict) == (correction, "holds")
        await corrected.press("Undo")
    undone = (await tn.read(note, cwd=root)).unwrap()
    assert (undone.text, undone.verdict) == ("A total is the sum", "false")


async def test_a_correction_is_taken_only_for_the_code_and_verdict_that_were_shown(tn, tmp_path):
    root, note = await outdated_note(tn, tmp_path, "A total is the sum")
    await judged_false(tn, root, note, "A total is rounded")
    async with served(tn, root) as http:
        page = await opened(http, "/inbox")
        await judged_false(tn, root, note, "Drop the table")
        assert CHANGED in (await page.press("Use the correction")).notice
        page = await opened(http, "/inbox")
        write(root, {"cart.py": CART.format("max(lines)")})
        assert CHANGED in (await page.press("Use the correction")).notice
    assert (await tn.read(note)).unwrap().text == "A total is the sum"


async def test_a_correction_is_offered_only_beside_all_that_it_would_remove(tn, tmp_path):
    text = f"A total is the sum. {'Mind the tax. ' * 50}Ask the okapi."
    root, note = await outdated_note(tn, tmp_path, text)
    await judged_false(tn, root, note, "A total is rounded.")
    async with served(tn, root) as http:
        inbox, page = [await opened(http, each) for each in ("/inbox", f"/notes/{note}")]
    assert "Use the correction" not in inbox.buttons and "See the correction" in inbox.text
    assert "Use the correction" in page.buttons and re.search("<del>[^<]*okapi", page.html)


async def test_the_inbox_shows_a_readers_verdict_on_an_instruction_and_asks_none(home, tmp_path):
    files = {"CLAUDE.md": "`total` gives the exact sum.\n", "cart.py": CART.format("sum(lines)")}
    root = make_repository(tmp_path / "app", files)
    commit(root, {"cart.py": CART.format("round(sum(lines), 2)")})
    said = {"reason": "It rounds to cents", "correction": "`total` gives the rounded sum."}
    reader = FakeReader({"verdict": "false", **said})
    async with threadnote.open(home, reader=reader) as tn, served(tn, root) as http:
        assert "Nothing here needs you" in (await opened(http, "/inbox?show=findings")).text
        (await tn.lint(reader="claude", cwd=root)).unwrap()
        page = await opened(http, "/inbox?show=findings")
    assert said["reason"] in page.text and "<del>exact</del><ins>rounded</ins>" in page.html
    assert len(reader.batches) == 1


async def test_an_emptied_page_leads_to_the_last_one(tn):
    for number in range(20):
        await close_out(tn, "shop", preferences=[f"Wish {number}"])
    async with served(tn) as http:
        page = await opened(http, "/inbox?show=reviews&offset=20")
    assert "offset" not in str(page.url) and "Wish 0" in page.text


async def test_forget_lists_what_goes_and_what_comes_back(tn):
    texts = ("The okapi contact is extension 142", "Feed them at noon")
    okapi, noon = [await remembered(tn, each) for each in texts]
    await tn.distil_guide(okapi, "zoo")
    await tn.merge([okapi, noon], title="Okapi care")
    async with served(tn) as http:
        page = await opened(http, f"/notes/{okapi}/forget")
        assert "its lesson in the guide zoo" in page.text
        assert "too. Okapi care These were merged with it" in page.text and texts[1] in page.text
        assert "Restored 1 note" in (await page.press("Forget it and its copies")).notice


async def test_a_merge_of_a_global_note_asks_where_it_goes(tn):
    refs = [await remembered(tn, "Use tabs"), await remembered(tn, "Use helm", project="shop")]
    async with served(tn) as http:
        page = await opened(http, f"/merge?ref={refs[0]}&ref={refs[1]}")
        assert "Choose where" in (await page.press("Merge")).text
        assert "Merged 2" in (await page.press("Merge", into="")).notice
    assert [each.project for each in (await tn.list()).unwrap().memories] == [None]


async def test_a_backup_goes_where_it_was_meant_to_or_nowhere(tn, tmp_path, user_home, monkeypatch):
    monkeypatch.chdir(root := make_repository(tmp_path / "app"))
    await remembered(tn, "Use helm")
    before = sorted(root.iterdir())
    async with served(tn, root) as http:
        page = await opened(http, "/doctor")
        for path in ("copy.db", "$BACKUPS/a.db", "~/missing", "~/missing/", "~/missing/a.db"):
            assert (await page.press("Back up now", path=path)).tone == "bad", path
        assert (await page.press("Back up now", path=" ${HOME}/a.db ")).tone == "good"
        again = await page.press("Back up now", path="~/a.db")
        assert again.notice.endswith("exists; choose another name.")
        assert (await page.press("Rebuild the indexes")).notice.startswith("Rebuilt the indexes.")
    assert sorted(root.iterdir()) == before and not (user_home / "missing").exists()


async def test_messages_name_notes_by_their_titles(tn):
    old = await remembered(tn, "Sessions expire after 30 minutes", topic="ttl")
    await tn.archive(old)
    await remembered(tn, "Sessions last an hour", topic="ttl")
    for port in (8080, 9090):
        await remembered(tn, f"The server listens on port {port}")
    async with served(tn) as http:
        refused = await (await opened(http, f"/notes/{old}")).press("Restore")
        pages = [await opened(http, each) for each in ("/", "/inbox", "/search?q=server+port")]
    assert refused.notice.startswith("“Sessions last an hour” has taken")
    assert all("contradicted by" in it.text and "tn_" not in it.text for it in pages)


async def test_live_tests_use_the_projects_own_command_and_name_the_refuted_note(tn, tmp_path):
    cases = '<testcase file="cart.test.js" name="adds"><failure message="4 is not 5"/></testcase>'
    cases += '<testcase file="cart.test.js" name="taxes"><skipped/></testcase>'
    command = [sys.executable, "-c", f"print({f'<testsuite>{cases}</testsuite>'!r})"]
    stated = f'[tests]\ncommand = {json.dumps(command)}\nreport = "-"\n'
    tests = "it('adds', () => {})\nit.skip('taxes', () => {})\n"
    root = make_repository(tmp_path / "app", {".threadnote.toml": stated, "cart.test.js": tests})
    await remembered(tn, "Carts add up", cites=["test:cart.test.js::adds"], cwd=root)
    async with served(tn, root) as http:
        shown = await opened(http, "/tests")
        assert "Start watching" not in shown.buttons
        write(root, {".threadnote.toml": stated.replace("4 is", "6 is")})
        assert CHANGED in (await shown.press("Allow this command")).notice
        allowed = await (await opened(http, "/tests")).press("Allow this command")
        await allowed.press("Start watching")
        page = await opened(http, "/tests")
        assert "Some failed" in page.text and "skipped cart.test.js::taxes" in page.text
        assert "Notes that these failures refute Inbox Carts add up" in page.text
        assert "Start watching" in (await page.press("Stop watching")).buttons
