"""The buttons that no browser test presses, each posted as its page wrote it."""

import re
from functools import partial
from html.parser import HTMLParser

import trio

import threadnote
from tests.support.web import fill_demo, served


class Buttons(HTMLParser):
    """`posts` has the address and fields that each button would send, by its label."""

    def __init__(self, page):
        super().__init__()
        self.posts, self._form, self._button = {}, None, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        field = {given["name"]: given.get("value", "")} if "name" in given else {}
        if tag == "form":
            self._form = given["action"], {}
        elif tag == "input" and self._form:
            self._form[1].update(field)
        elif tag == "button" and self._form:
            self._button = given.get("formaction", self._form[0]), self._form[1] | field

    def handle_data(self, data):
        if self._button:
            self.posts.setdefault(data, self._button)
            self._button = None


async def test_a_refresh_under_way_does_not_use_up_an_actions_notice(home):
    async with threadnote.open(home) as tn, served(tn) as http:
        note = (await tn.remember("Deploys go through helm")).unwrap()
        target, fields = Buttons((await http.get(f"/notes/{note.id}")).text).posts["Archive"]
        then = (await http.post(target, data=fields)).headers["location"]
        assert "Archived." not in (await http.get(then, headers={"X-Refresh": "1"})).text
        assert "Archived." in (await http.get(then)).text


async def test_each_button_does_what_it_says(home):
    shop, ids = await trio.to_thread.run_sync(partial(fill_demo, home, run_tests=False))
    async with threadnote.open(home) as tn, served(tn, shop) as http:

        async def press(address, label):
            target, fields = Buttons((await http.get(address)).text).posts[label]
            page = (await http.post(target, data=fields, follow_redirects=True)).text
            tone, said = re.search(r'class="notice (\w+)">\s*<p>(.*)</p>', page).groups()
            assert tone == "good", (label, said)
            return Buttons(page).posts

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
