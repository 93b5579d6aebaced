"""A decision holds for what was shown, and nothing typed is lost. Each test has its own project."""

import socket
from types import SimpleNamespace

import pytest

import threadnote
from tests.support.browser import chromium, new_page
from tests.support.cli import Cli
from tests.support.git import make_repository, write
from tests.support.web import living_in, managing
from threadnote.testing import FakeReader

expect = pytest.importorskip("playwright.sync_api").expect

PATIENCE = 30_000
LIMITS = "MAX_ATTEMPTS = {}\nWAIT_SECONDS = {}\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    with living_in(folder):
        files = {"CLAUDE.md": "Totals are in `src/cart.py`.\n", "src/cart.py": "TOTAL = 1\n"}
        shop, home = make_repository(folder / "shop", files), folder / "home"
        with (
            chromium() as browser,
            threadnote.open_sync(home) as tn,
            managing(Cli(home, shop), "--port", 0, "--no-browser") as server,
        ):
            yield SimpleNamespace(browser=browser, tn=tn, shop=shop, folder=folder, **server)


@pytest.fixture
def page(site):
    with new_page(site.browser, base_url=site.url) as page:
        page.set_default_timeout(PATIENCE)
        page.context.request.get(f"/guides?token={site.token}")
        yield page
        assert page.errors == []


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True).first


def shows(locator, text):
    expect(locator).to_contain_text(text, timeout=PATIENCE)


def told(page, text):
    shows(page.locator("#notice"), text)


def without_refreshes(page):
    """Keep the page as it is drawn, as it would be in the seconds before it next asks."""
    page.route("**/*", lambda it: None if "x-refresh" in it.request.headers else it.continue_())


def doubted(site, name):
    """Two notes that one edit has made false."""
    root = make_repository(site.folder / name, {"limits.py": LIMITS.format(3, 10)})
    texts = ("`MAX_ATTEMPTS` is 3", "`WAIT_SECONDS` is 10")
    ids = [site.tn.remember(text, cwd=root).id for text in texts]
    write(root, {"limits.py": LIMITS.format(5, 20)})
    return root, ids


def close_out(site, project, *decisions, **more):
    fields = {"task": "Tidy up", "outcome": "Done", "evidence": ["ran"], "project": project}
    return site.tn.closeout(**fields, decisions=decisions, **more)


def test_the_inbox_groups_marks_and_settles_from_the_keyboard(site, page):
    root, ids = doubted(site, "keys")
    page.goto("/inbox?project=keys")
    shows(page.locator(".group"), "limits.py")
    assert {"3", "5", "10", "20"} <= set(page.locator("mark").all_inner_texts())
    page.keyboard.press("j")
    page.keyboard.press("t")
    told(page, "Confirmed")
    assert site.tn.doubts(cwd=root).total == 0
    site.tn.remember("`MAX_ATTEMPTS` is 5", replace=ids[0], cwd=root)
    button(page, "Undo").click()
    told(page, "Took back 1 confirmation. 1 note has been edited or confirmed since.")
    assert [each.id for each in site.tn.doubts(cwd=root).memories] == [ids[1]]
    assert site.tn.read(ids[0]).text == "`MAX_ATTEMPTS` is 5"


def test_code_that_was_not_shown_is_not_confirmed(site, page):
    root, _ = doubted(site, "unseen")
    page.goto("/inbox?project=unseen")
    button(page, "Still true").wait_for()
    without_refreshes(page)
    write(root, {"limits.py": LIMITS.format(99, 77)})
    button(page, "Still true").click()
    told(page, "changed since it was shown")
    shows(page.locator("#main"), "is 99")
    assert site.tn.doubts(cwd=root).total == 2


def test_a_conflict_is_settled_only_as_shown_and_can_be_undone(site, page):
    old, new = (
        site.tn.remember(f"Sessions expire after {n} minutes", project="ttl") for n in (30, 60)
    )
    without_refreshes(page)
    page.goto("/inbox?project=ttl&show=conflicts")
    site.tn.remember("Sessions expire after 90 minutes", replace=new.id)
    button(page, "Keep the older").click()
    told(page, "changed since it was shown")
    shows(page.locator("#main"), "90 minutes")
    button(page, "Keep the newer").click()
    button(page, "Undo").click()
    told(page, "Restored")
    assert site.tn.read(old.id).status == "active"


def test_a_double_click_or_enter_decides_one_item_and_undo_keeps_a_rewording(site, page):
    for name in ("okapis", "zebras"):
        close_out(site, "twice", f"Feed the {name}", topic=name)
    page.goto("/inbox?project=twice&show=reviews")
    page.get_by_text("Reword it first").first.click()
    page.get_by_label("Wording").first.fill("In my own words")
    box = button(page, "Reject").bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    told(page, "Rejected")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.locator(".notice").evaluate("it => it.getAnimations().length") == 0
    button(page, "Undo").click()
    told(page, "waits again")
    expect(page.get_by_label("Wording").first).to_have_value("In my own words")
    button(page, "Reject").press("Enter")
    told(page, "Rejected")
    expect(page.locator("article")).to_be_focused()
    page.keyboard.press("Enter")
    assert site.tn.reviews(project="twice").total == 1


def test_approve_takes_a_rewording_and_a_second_closeout_does_not_stick(site, page):
    for text in ("Use helm", "Mind the port"):
        close_out(site, "again", text, topic="deploys")
    page.goto("/inbox?project=again&show=reviews")
    page.get_by_text("Reword it first").first.click()
    page.get_by_label("Wording").first.fill("In my own words")
    button(page, "Approve").click()
    told(page, "Approved")
    assert site.tn.list(project="again").memories[0].excerpt == "In my own words"
    page.get_by_text("Reword it first").click()
    page.get_by_label("Wording").fill("Mind port 80")
    button(page, "Approve").click()
    button(page, "Compare again").click()
    told(page, "Compared again")
    expect(page.get_by_label("Wording")).to_have_value("Mind port 80")


def test_an_open_page_follows_the_store_and_keeps_what_is_typed(site, page):
    root = make_repository(site.folder / "open", {"limits.py": LIMITS.format(3, 10)})
    note = site.tn.remember("`MAX_ATTEMPTS` is 3", cwd=root).id
    page.goto(f"/notes/{note}/edit")
    page.locator("[name=text]").fill("Half typed")
    inbox = page.context.new_page()
    inbox.goto("/inbox?project=open")
    shows(inbox.locator("#main"), "Nothing here needs you")
    write(root, {"limits.py": LIMITS.format(5, 10)})
    shows(inbox.locator("article .patch"), "MAX_ATTEMPTS = 5")
    shows(page.locator("#doubt .patch"), "MAX_ATTEMPTS = 5")
    expect(page.locator("[name=text]")).to_be_focused()
    expect(page.locator("[name=text]")).to_have_value("Half typed")


def test_the_inbox_does_not_turn_to_another_tray_while_one_types(site, page):
    close_out(site, "typing", "Use helm")
    page.goto("/inbox?project=typing")
    page.get_by_text("Reword it first").click()
    page.get_by_label("Wording").fill("Half typed")
    site.tn.feedback(site.tn.remember("Use tabs", project="typing").id, "wrong")
    shows(page.locator(".tabs"), "False notes 1")
    expect(page.get_by_label("Wording")).to_have_value("Half typed")


def test_a_readers_correction_is_taken_in_the_editor_and_undone(site, page):
    code = "def total(lines):\n    return {}\n"
    root = make_repository(site.folder / "read", {"cart.py": code.format("sum(lines)")})
    quotes = [{"path": "cart.py", "text": "return sum(lines)"}]
    note = site.tn.remember("Totals are exact", quotes=quotes, cwd=root).id
    write(root, {"cart.py": code.format("round(sum(lines), 2)")})
    page.goto("/inbox?project=read&show=unchecked")
    shows(page.locator("article"), "Totals are exact")
    said = {"line": "round(sum(lines), 2)", "correction": "Totals are rounded"}
    reader = FakeReader({"verdict": "false", "reason": "It rounds to cents", **said})
    with threadnote.open_sync(site.folder / "home", reader=reader) as tn:
        tn.verify(cwd=root)
    page.get_by_role("link", name="False notes").click()
    shows(page.locator(".ruling"), "It rounds to cents")
    assert page.locator(".ruling :is(del, ins)").all_inner_texts() == ["exact", "rounded"]
    page.get_by_role("link", name="Edit").click()
    button(page, "Use the correction").click()
    shows(page.get_by_role("heading", level=1), "Totals are rounded")
    shows(page.locator(".facts"), "holds")
    button(page, "Undo").click()
    shows(page.locator("#doubt"), "It rounds to cents")
    assert site.tn.read(note).text == "Totals are exact"


def test_approving_all_gives_way_to_a_change_and_to_a_rejection(site, page):
    for name in ("H1", "H2"):
        site.tn.reason_add(f"Guess {name}", id=name, type="hypothesis", graph="bulk")
    without_refreshes(page)
    page.goto("/reasoning/graph?id=bulk")
    site.tn.reason_add("Drop the table", id="H2", type="hypothesis", graph="bulk")
    button(page, "Approve all 2 steps").click()
    told(page, "nothing was done")
    assert site.tn.reason_approval("bulk").approved == ()
    site.tn.reason_reject("bulk", ["H1"], comment="Not so")
    button(page, "Approve all 2 steps").click()
    told(page, "The rejection of H1 stands")
    assert site.tn.reason_approval("bulk").status == "NEEDS_REVISION"


def test_forget_offers_the_copies(site, page):
    texts = ("The okapi contact is extension 142", "Feed them at noon")
    ids = [site.tn.remember(text, project="zoo").id for text in texts]
    site.tn.merge(ids)
    page.goto(f"/notes/{ids[0]}/forget")
    button(page, "Forget it and its copies").click()
    told(page, "with 1 of its copies")
    stored = b"".join(it.read_bytes() for it in (site.folder / "home").glob("threadnote.db*"))
    assert b"extension 142" not in stored


def test_saving_over_a_change_keeps_the_fields_that_were_not_touched(site, page):
    note = site.tn.remember("Use helm", tags=["old"], cwd=site.shop)
    page.goto(f"/notes/{note.id}/edit")
    theirs = {"replace": note.id, "cwd": site.shop}
    site.tn.remember("Use helm", tags=["old", "ops"], **theirs)
    site.tn.remember("Use helm", cites=["CLAUDE.md"], **theirs)
    page.locator("[name=text]").fill("Use helm 3")
    page.get_by_label("Tags").fill("mine")
    button(page, "Save").click()
    shows(page.get_by_role("alert"), "Not saved")
    assert {"CLAUDE.md", "ops"} <= {
        it.strip(", \n") for it in page.locator("ins").all_inner_texts()
    }
    button(page, "Save over their change").click()
    shows(page.locator(".facts"), "by a person")
    saved = site.tn.read(note.id)
    assert (saved.text, saved.tags, len(saved.cites)) == ("Use helm 3", ("ops", "mine"), 1)


def test_an_old_page_approves_no_new_graph_and_keeps_its_comment(site, page):
    site.tn.reason_add("Tax is rounded twice", id="H", type="hypothesis", graph="vat")
    without_refreshes(page)
    page.goto("/reasoning/graph?id=vat")
    site.tn.reason_delete("vat")
    site.tn.reason_add("Drop the table", id="H", type="hypothesis", graph="vat")
    page.get_by_text("Reject…").click()
    page.get_by_label("Why H is wrong").fill("Check the logs")
    button(page, "Approve all 1 step").click()
    told(page, "You typed an objection")
    button(page, "Send back").click()
    told(page, "another graph")
    expect(page.get_by_label("Why H is wrong")).to_have_value("Check the logs")
    shows(page.locator("#main"), "Drop the table")
    assert site.tn.reason_show("vat").approval == "PENDING"


def test_a_guide_comes_back_and_its_pitfalls_are_edited(site, page):
    for name in ("old", "new"):
        site.tn.create_guide(name)
    site.tn.update_guide("old", superseded_by="new", add_pitfalls=["Slow", "Loud"])
    page.goto("/guide?name=old")
    button(page, "Use it again").click()
    expect(page.locator("#main .callout")).to_have_count(0)
    button(page, "Remove").click()
    expect(page.get_by_label("Its wording")).to_have_count(1)
    page.get_by_text("Edit…").click()
    page.get_by_label("Its wording").fill("Very\nloud")
    button(page, "Save").click()
    shows(page.locator("#main p.written"), "Very loud")
    guide = site.tn.read_guide("old")
    assert (guide.superseded_by, guide.pitfalls) == (None, ("Very\nloud",))
    button(page, "Undo").click()
    told(page, "Took back")
    assert site.tn.read_guide("old").pitfalls == ("Loud",)


def test_findings_and_a_backup_at_home(site, page):
    (site.shop / "src/cart.py").unlink()
    page.goto("/?project=shop")
    shows(page.locator("#tray-findings"), "CLAUDE.md:1")
    page.goto("/doctor")
    page.get_by_label("Folder or file").fill(" $HOME/notes.db")
    button(page, "Back up now").click()
    told(page, str(site.folder / "notes.db"))


def test_a_restart_loses_no_draft_and_leaves_no_stale_verdict(site, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    app = make_repository(tmp_path / "app", {"a.py": ""})
    cli, words = Cli(tmp_path / "home", app), ("--port", port, "--no-browser")
    with threadnote.open_sync(tmp_path / "home") as tn:
        refs = [tn.remember(each, cwd=app).id for each in ("One", "Other")]
    with new_page(site.browser) as page:
        page.set_default_timeout(PATIENCE)
        with managing(cli, *words) as server:
            page.goto(f"{server['url']}/notes/new?token={server['token']}")
            page.locator("[name=text]").fill("Typed before the restart")
            merging = page.context.new_page()
            merging.goto(f"{server['url']}/merge?ref={refs[0]}&ref={refs[1]}")
            merging.get_by_label("Draft").fill("Both at once")
        with managing(cli, *words) as server:
            shows(page.locator("#outdated"), "The server has restarted")
            link = f"{server['url']}/?token={server['token']}"
            button(merging, "Merge").click()
            merging.get_by_label("Token").fill(link)
            button(merging, "Sign in").click()
            expect(merging.get_by_label("Draft")).to_have_value("Both at once")
            button(merging, "Merge").click()
            told(merging, "Merged 2")
            merging.goto(link)
            merging.get_by_role("link", name="New note").click()
            expect(merging.locator("[name=text]")).to_have_value("Typed before the restart")
            button(merging, "Save").click()
            told(merging, "Saved")
            merging.wait_for_function("() => localStorage.length == 0")
    assert {each["excerpt"]: each["project"] for each in cli.json("list")["memories"]} == {
        "Typed before the restart": "app",
        "Both at once": "app",
    }
