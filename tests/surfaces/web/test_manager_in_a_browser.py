"""Each page's main action, in Chromium, on the demo's home. No two tests change the same thing."""

import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

import threadnote
from tests.support.browser import chromium, new_page
from tests.support.cli import Cli
from tests.support.live import PATIENCE, replace
from tests.support.web import fill_demo, living_in, managing

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manager")
    home = folder / "home"
    with living_in(folder) as patch:
        patch.setenv("THREADNOTE_USER", "dana")
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        shop, ids = fill_demo(home, run_tests=False)
        with (
            chromium() as browser,
            threadnote.open_sync(home) as tn,
            managing(Cli(home, shop), "--port", 0, "--no-browser") as server,
        ):
            yield SimpleNamespace(browser=browser, tn=tn, shop=shop, ids=ids, **server)


@pytest.fixture
def page(site):
    """Signed in. A test fails if the console has an error, or anything is asked of another host."""
    with new_page(site.browser, base_url=site.url) as page:
        page.set_default_timeout(PATIENCE * 1000)
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.context.request.get(f"/guides?token={site.token}")
        yield page
        assert page.errors == []
        assert [each for each in asked if not each.startswith(f"{site.url}/")] == []


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def item(page, text):
    return page.locator(".item", has_text=text)


def told(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def note_on_a_new_test(site, name):
    (site.shop / "tests" / f"test_{name}.py").write_text(f"def test_{name}():\n    pass\n")
    cite = f"test:tests/test_{name}.py::test_{name}"
    return site.tn.remember("It passes.", project=name, cites=[cite], cwd=site.shop)


def test_the_form_signs_in_and_leads_to_the_page_that_was_asked_for(site):
    with new_page(site.browser, base_url=site.url) as page:
        assert page.goto("/search?q=webhooks").status == 401
        page.get_by_label("Token").fill(site.token)
        press(page, "Sign in")
        expect(item(page, "Payment webhooks can arrive twice")).to_be_visible()
        assert page.url == f"{site.url}/search?q=webhooks"
        assert page.evaluate("document.cookie") == ""


def test_a_link_from_another_site_signs_in(site):
    with new_page(site.browser) as page:
        page.goto(f"{site.url.replace('127.0.0.1', 'localhost')}/static/mark.svg")
        page.evaluate("address => { location = address }", f"{site.url}/guides?token={site.token}")
        expect(page.get_by_role("heading", name="Guides")).to_be_visible()
        assert page.url == f"{site.url}/guides"


def test_home_settles_what_waits(site, page):
    page.goto("/?project=shop")
    expect(page.get_by_text("Refund shipping when the last line")).to_be_visible()
    expect(page.get_by_role("img", name="Health over time")).to_be_visible()
    page.get_by_label("Your answer").fill("yes")

    stale = item(page, "retried three times").filter(has=page.locator(".patch"))
    expect(stale.locator(".added")).to_contain_text("attempts = 5")
    press(stale, "Still true")
    expect(stale).to_have_count(0)
    assert site.tn.read(site.ids["retries"], cwd=site.shop).evidence_state == "fresh"

    press(item(page, "Do not use pnpm"), "Keep the newer")
    told(page, "Settled")
    assert site.tn.read(site.ids["installs"]).status == "superseded"

    press(item(page, "A refund is a new ledger entry"), "Approve")
    told(page, "Approved")
    assert "ledger" in site.tn.recall("refund ledger entry").results[0].excerpt

    # What was typed at the start has outlived three redrawings.
    press(page, "Answer")
    told(page, "Answered")
    assert site.tn.workflow_show("release-2.14").run.status == "queued"


def test_a_proposal_is_reworded_in_the_inbox(site, page):
    site.tn.closeout(
        task="t", outcome="o", decisions=["Ship on Mondays."], session="s", project="p"
    )
    page.goto("/inbox?project=p&show=reviews")
    page.get_by_text("Reword it first").click()
    page.get_by_label("Wording").fill("Ship on Tuesdays.")
    press(page, "Store this wording")
    expect(page.get_by_text("Nothing here needs you")).to_be_visible()
    assert [each.excerpt for each in site.tn.list(project="p").memories] == ["Ship on Tuesdays."]


def test_search_follows_the_keyboard_and_takes_feedback(site, page):
    page.goto("/guides")
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()
    page.keyboard.type("product pages cached")
    expect(page).to_have_url(f"{site.url}/search?q=product+pages+cached")
    hit = item(page, "cached for five minutes")
    expect(page.locator(".verdict")).to_contain_text("High confidence")
    expect(hit.locator(".reasons .bar").nth(1)).to_be_visible()
    press(hit, "Wrong")
    expect(hit.locator(".warning")).to_contain_text("wrong")
    page.locator("#q").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".hit .title").first).to_be_focused()
    hit.locator(".title").press("Enter")
    expect(page.get_by_text("This note was marked wrong")).to_be_visible()


def test_search_goes_back_in_time(page):
    page.goto("/search?q=deploys+go+through")
    expect(page.locator(".hit").first).to_contain_text("helm upgrade")
    page.get_by_label("As of").fill(str((datetime.now(UTC) - timedelta(days=27)).date()))
    expect(page.locator(".hit .title")).to_have_text(["Deploys go through kubectl apply."])


def test_a_note_is_written_archived_restored_and_forgotten(site, page):
    page.goto("/notes/new?project=zoo")
    page.get_by_role("textbox", name="Text").fill("The **zebra** is\nfed at noon.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".prose strong")).to_have_text("zebra")
    [note] = site.tn.list(project="zoo").memories
    assert site.tn.read(note.id).text == "The **zebra** is\nfed at noon."
    press(page, "Archive")
    expect(page.get_by_text("This note is archived")).to_be_visible()
    press(page, "Undo")
    told(page, "Restored")
    page.get_by_role("link", name="Forget…").click()
    assert site.tn.read(note.id).status == "active"
    press(page, "Forget for good")
    expect(page).to_have_url(f"{site.url}/notes?project=zoo")
    assert site.tn.list(project="zoo", include_archived=True).total == 0


def test_saving_over_another_change_is_refused_and_history_restores(site, page):
    note = site.tn.remember("The queue holds ten jobs.", project="queue")
    page.goto(f"/notes/{note.id}/edit")
    page.get_by_role("textbox", name="Text").fill("The queue holds twenty jobs.")
    site.tn.remember("The queue holds fifty jobs.", replace=note.id)
    press(page, "Save")
    expect(page.get_by_role("alert").locator("ins")).to_have_text("fifty")
    expect(page.get_by_role("textbox", name="Text")).to_have_value("The queue holds twenty jobs.")
    assert "fifty" in site.tn.read(note.id).text
    press(page, "Save over their change")
    page.get_by_role("link", name="History").click()
    expect(page.locator("#version-3 .changes ins")).to_have_text("twenty")
    press(page.locator("#version-1"), "Restore this version")
    expect(page.locator("#version-4")).to_be_visible()
    assert site.tn.read(note.id).text == "The queue holds ten jobs."


def test_notes_are_merged_through_a_draft(site, page):
    ids = [site.tn.remember(it, project="tea").id for it in ("Boil water.", "Warm the pot.")]
    page.goto("/notes?project=tea")
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Merge the ticked")
    expect(page.get_by_label("Draft")).to_have_value("Warm the pot.\n\nBoil water.")
    assert site.tn.list(project="tea").total == 2
    page.get_by_label("Draft").fill("Boil water, and warm the pot.")
    press(page, "Merge")
    told(page, "Merged 2 notes")
    assert [it.excerpt for it in site.tn.list(project="tea").memories] == [
        "Boil water, and warm the pot."
    ]
    assert {site.tn.read(each).status for each in ids} == {"superseded"}


def test_the_relation_graph_grows_and_leads_on(site, page):
    one, other = (
        site.tn.remember(it, project="web").id for it in ("Spiders spin.", "Flies stick.")
    )
    page.goto(f"/notes/{one}/graph")
    page.get_by_label("The other note").fill("no such note")
    press(page, "Link")
    expect(page.locator(".notice.bad")).to_be_visible()
    expect(page.get_by_label("The other note")).to_have_value("no such note")
    offered = page.locator("datalist [label='Flies stick.']")
    page.get_by_label("The other note").fill(offered.get_attribute("value"))
    press(page, "Link")
    page.locator(f".diagram [data-node={other}]").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Flies stick.")


def test_a_guide_takes_a_pitfall_and_a_session_shows_its_dead_end(site, page):
    page.goto("/guides")
    page.get_by_role("link", name="helm").click()
    page.get_by_label("A pitfall").fill("Values files drift.")
    page.keyboard.press("Control+Enter")
    expect(item(page, "Values files drift.")).to_be_visible()
    assert site.tn.read_guide("helm").pitfalls == ("Values files drift.",)
    page.get_by_role("link", name="Sessions").click()
    page.get_by_role("link", name="debugging").click()
    expect(page.get_by_text("The webhook deadlocked with it.")).to_be_visible()


def test_reasoning_is_sent_back_and_then_approved(site, page):
    page.goto("/inbox?show=graphs")
    page.get_by_role("link", name="Review").click()
    page.locator(".diagram [data-node=H1]").click()
    atom = page.locator(".item:target")
    atom.get_by_text("Reject…").click()
    page.get_by_label("Why H1 is wrong").fill("Check the clock.")
    page.keyboard.press("Enter")
    told(page, "Sent back")
    [remark] = site.tn.reason_approval("double-charges").rejected
    assert (remark.atom, remark.comment) == ("H1", "Check the clock.")
    press(page.locator("#atom-1"), "Approve")
    told(page, "Approved")
    assert [each.atom for each in site.tn.reason_approval("double-charges").approved] == ["P1"]
    page.keyboard.press("Escape")
    press(page, "Approve the rest")
    told(page, "The rejection of H1 stands")
    assert site.tn.reason_show("double-charges").approval == "NEEDS_REVISION"
    expect(page.get_by_text("Best conclusion")).to_have_count(0)
    expect(page.get_by_text("rests on a rejected step").first).to_be_visible()
    page.keyboard.press("Escape")
    press(item(page, "Check the clock."), "Approve")
    told(page, "Approved")
    assert site.tn.reason_show("double-charges").approval == "APPROVED"

    press(page, "Propose as a note")
    press(item(page, "Retries need an idempotency key"), "Approve")
    told(page, "Approved")
    page.goto("/notes")
    page.get_by_role("link", name="Retries need an idempotency key").click()
    page.get_by_role("link", name="The reasoning behind it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Why were some orders charged twice?")


def test_running_its_tests_settles_a_note(site, page):
    note_on_a_new_test(site, "unrun")
    page.goto("/inbox?project=unrun")
    doubted = item(page, "test_unrun").last
    press(doubted, "Run its tests")
    told(page, "Its tests pass")
    expect(doubted).to_have_count(0)


def test_an_open_note_learns_that_its_test_fails(site, page):
    note = note_on_a_new_test(site, "breaks").id
    site.tn.check(note, run=True, cwd=site.shop)
    page.goto(f"/notes/{note}")
    expect(page.locator("main .badge")).to_have_text("verified")
    replace(site.shop / "tests/test_breaks.py", "pass", "assert 1 == 2")
    try:
        site.tn.check(note, run=True, cwd=site.shop)
        expect(page.locator("#doubt")).to_contain_text("A test that this note cites is failing")
    finally:
        (site.shop / "tests/test_breaks.py").unlink()


def test_live_tests_update_as_results_arrive(site, page):
    page.goto("/tests")
    press(page, "Start watching")
    verdict = page.locator(".scoreboard h2")
    expect(verdict).to_have_text("Some failed")
    expect(page.locator("pre")).to_contain_text("assert 5 == 0")
    page.get_by_label("Find a test").fill("shipping")
    page.keyboard.press("Enter")
    expect(page.locator(".item.row")).to_have_count(2)
    replace(site.shop / "cart.py", "net >= 75", "net >= 50")
    expect(verdict).to_have_text("All passed")
    expect(page.get_by_text("has not run yet")).to_have_count(0)
    press(page, "Stop watching")
    told(page, "Stopped")


def test_live_tests_show_another_process_s_results(site, page):
    page.goto("/tests")
    site.tn.check(note_on_a_new_test(site, "elsewhere").id, run=True, cwd=site.shop)
    expect(item(page, "test_elsewhere")).to_contain_text("passed")


def test_the_slider_moves_through_a_run(page):
    page.goto("/workflows")
    page.get_by_role("link", name="release-2.14").click()
    expect(page.locator(".diagram .current")).to_have_attribute("data-node", "promote")
    page.get_by_label("Version").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile("version=2$"))
    expect(page.locator(".diagram .current")).to_have_attribute("data-node", "warm_cache")
    expect(page.locator("pre")).to_contain_text('"passed": false')
    page.get_by_role("link", name="Latest").click()
    expect(page.locator(".diagram .current")).to_have_attribute("data-node", "promote")


def test_doctor_examines_and_backs_up(page, tmp_path):
    page.goto("/doctor")
    press(page, "Examine the store")
    expect(page.get_by_text("Every note is indexed")).to_be_visible()
    page.get_by_label("Folder or file").fill(str(tmp_path / "threadnote.db"))
    press(page, "Back up now")
    told(page, "Backed up")
    with threadnote.open_sync(tmp_path) as copy:
        assert copy.recall("webhooks").results


def test_a_note_can_do_nothing_to_the_page(site, page):
    markup = f"\"><script>document.title='planted'</script><img src='{site.url}/planted'>"
    text = f"{markup}\n\n![x]({site.url}/planted) [y](javascript:alert(1))\n\n|a|\n|-:|\n|b|"
    note = site.tn.remember(text, title=markup[:70], tags=[markup[:40]], project=markup[:30]).id
    site.tn.relate(note, site.tn.remember(f"Also {markup}").id, comment=markup)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    views = [f"/notes/{note}{each}" for each in ("", "/edit", "/history", "/graph", "/forget")]
    for address in ["/", "/notes", "/search?q=planted", *views]:
        page.goto(address)
        expect(page.locator("main")).to_contain_text("<script>")
        assert page.locator("body script, main img, [href^=javascript], [style]").count() == 0
    assert f"{site.url}/planted" not in asked


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    page.emulate_media(color_scheme="dark")
    page.goto("/guides")
    assert is_dark()
    press(page, "Switch between light and dark")
    page.reload()
    assert not is_dark()


def test_no_page_is_wider_than_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 700})
    note = f"/notes/{site.ids['deploys']}"
    for address in [
        *("/", "/inbox", "/search?q=payment", "/notes", "/guides", "/sessions", "/doctor"),
        *(note, f"{note}/edit", f"{note}/history", f"{note}/graph", "/tests"),
        *("/reasoning/graph?id=double-charges", "/workflows/run?id=release-2.14"),
    ]:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        for tab in page.locator(".tabs a").all():
            assert tab.evaluate("it => it.getBoundingClientRect().right") <= 360, address
        for search in page.get_by_role("searchbox").all():
            assert search.bounding_box()["width"] > 140, address
    page.get_by_text("Cancel…").click()
    menu = page.locator("main .menu .card").bounding_box()
    assert 0 <= menu["x"] <= 360 - menu["width"]


def test_a_forks_page_names_its_origin_and_follows_the_run(site, page):
    site.tn.workflow_fork("release-2.14", version=1, new_id="retry")
    page.goto("/workflows/run?id=retry")
    expect(page.get_by_role("link", name="release-2.14")).to_be_visible()
    expect(page.locator("main .callout")).to_contain_text("threadnote workflow resume retry")
    site.tn.workflow_cancel("retry")
    expect(page.locator("header .badge")).to_have_text("cancelled")
    site.tn.workflow_prune(older_than_days=0)
    expect(page.get_by_text("There is no such run")).to_be_visible()
    page.close()
    page.errors[:] = [each for each in page.errors if "status of 404" not in each]
