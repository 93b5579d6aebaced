"""The buttons that no browser test presses, each posted as its page wrote it."""

from functools import partial

import trio

import threadnote
from tests.support.pages import opened
from tests.support.web import fill_demo, served


async def test_a_refresh_under_way_does_not_use_up_an_actions_notice(home):
    async with threadnote.open(home) as tn, served(tn) as http:
        note = (await tn.remember("Deploys go through helm")).unwrap()
        target, fields = (await opened(http, f"/notes/{note.id}")).buttons["Archive"]
        then = (await http.post(target, data=fields)).headers["location"]
        assert "Archived." not in (await http.get(then, headers={"X-Refresh": "1"})).text
        assert "Archived." in (await http.get(then)).text


async def test_each_button_does_what_it_says(home):
    shop, ids = await trio.to_thread.run_sync(partial(fill_demo, home, run_tests=False))
    async with threadnote.open(home) as tn, served(tn, shop) as http:

        async def press(address, label):
            page = await (await opened(http, address)).press(label)
            assert page.tone == "good", (label, page.notice)
            return page.buttons

        note = f"/notes/{ids['webhooks']}"
        assert "Unpin" in await press(note, "Pin")
        assert "Pin" in await press(note, "Unpin")
        assert "Clear its feedback" in await press(note, "Mark wrong")
        assert "Mark wrong" in await press(note, "Clear its feedback")
        for label in ("Useful", "Not relevant", "Pin"):
            await press("/search?q=webhooks", label)
        await press(f"{note}/graph", "Unlink")
        assert (await tn.relations(ids["webhooks"])).unwrap().total == 0

        assert "Both are right" not in await press("/inbox?show=conflicts", "Both are right")
        assert "Reject" not in await press("/inbox?show=reviews", "Reject")
        (shop / "payments.py").unlink()
        await press(f"/notes/{ids['retries']}", "Still true, drop the citation")
        assert (await tn.read(ids["retries"])).unwrap().cites == ()

        assert "Deprecate" not in await press("/guide?name=helm", "Deprecate")
        run = "/workflows/run?id=release-2.14"
        await press(f"{run}&version=2", "Fork from here")
        await press(run, "Cancel the run")
        runs = (await tn.workflow_list()).unwrap().runs
        assert len(runs) == 2 and "cancelled" in [each.status for each in runs]
        await press("/doctor", "Rebuild the indexes")
