"""The review page in a real browser."""

import pytest
import trio

import threadnote
from tests.support.atoms import reasoner
from tests.support.browser import chromium, new_page

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> {{ 7 * 7 }}"


async def browse(url, use):
    def visit():
        with chromium() as browser, new_page(browser) as page:
            requests = []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(url)
            use(page)
            return requests, page.errors

    return await trio.to_thread.run_sync(visit)


def decide(page):
    page.get_by_label("Approve P1").click()
    page.locator('[data-node="H1"]').click()
    page.locator(".atom.selected").get_by_label("Reject H1").click()
    page.keyboard.type("Totals were wrong before")


@pytest.fixture
async def aot(home):
    async with threadnote.open(home) as tn, reasoner(tn) as agent:
        await agent.fast("P1", content=MARKUP)
        agent.url = (await agent.fast("H1", "P1", viz=True))["vizUrl"]
        yield agent


async def assert_both_reported(aot, source, **given):
    reply = await aot.command("check_approval", **given)
    approval = reply["approval"]
    assert (reply["source"], approval["status"]) == (source, "NEEDS_REVISION")
    assert approval["approvedNodes"] == ["P1"]
    assert approval["rejections"] == [{"nodeId": "H1", "feedback": "Totals were wrong before"}]


async def test_one_atom_is_approved_and_another_rejected(aot):
    def use(page):
        assert page.locator(".content").first.text_content() == page.title() == MARKUP
        assert page.locator("img").count() == 0
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
        decide(page)
        page.get_by_text("Send review").click()
        page.get_by_text("Sent.").wait_for()

    requests, errors = await browse(aot.url, use)
    assert errors == []
    assert len(requests) == 2 and requests[1].startswith("http://127.0.0.1:")
    await assert_both_reported(aot, "http")


async def test_a_file_carries_the_review_when_the_post_fails(aot, tmp_path):
    def use(page):
        page.route("**/approval*", lambda route: route.abort())
        decide(page)
        with page.expect_download() as saved:
            page.get_by_text("Send review").click()
        saved.value.save_as(tmp_path / saved.value.suggested_filename)
        tab = page.context.new_page()
        tab.goto(page.url)
        tab.get_by_text("1 approved · 1 rejected").wait_for()

    await browse(aot.url, use)
    await assert_both_reported(aot, "file", downloadsDir=str(tmp_path))


async def test_a_rejection_is_shown_after_a_reload_and_in_a_new_window(aot):
    def send(page):
        page.get_by_text("Send review").click()
        page.get_by_text("Sent.").wait_for()

    def first(page):
        page.get_by_label("Approve P1").click()
        page.locator("[data-atom=H1] input").fill("Totals were wrong before")
        page.get_by_text("Send review").click()
        page.get_by_text("Not sent: H1 has a comment").wait_for()
        page.get_by_text("Approve the rest").click()
        page.get_by_text("Nothing was approved: H1").wait_for()
        page.get_by_label("Reject H1").click()
        send(page)
        page.reload()
        page.get_by_text("1 approved · 1 rejected").wait_for()

    def in_a_new_window(page):
        page.get_by_text("1 approved · 1 rejected · 0 undecided").wait_for()
        send(page)

    for use in (first, in_a_new_window):
        assert (await browse(aot.url, use))[1] == []
        await assert_both_reported(aot, "http")


async def test_an_open_page_learns_of_a_rejection_that_its_approval_gave_way_to(home):
    with threadnote.open_sync(home) as person:
        async with threadnote.open(home) as tn, reasoner(tn) as agent:
            url = (await agent.fast("P1", viz=True))["vizUrl"]

            def use(page):
                person.reason_reject("default", ["P1"], comment="Not so")
                page.get_by_text("Approve the rest").click()
                page.get_by_text("Send review").click()
                page.get_by_text("0 approved · 1 rejected").wait_for()

            assert (await browse(url, use))[1] == []
