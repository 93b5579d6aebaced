"""The manager's pages as a browser without scripts would use them."""

import html
import re
from collections import ChainMap
from html.parser import HTMLParser

import trio


class Page(HTMLParser):
    """`buttons` has the address and fields that each button would send, by its first label.

    `text` is what can be read, and `notice` and `tone` are those of the notice, if there is one.
    """

    def __init__(self, http, reply):
        super().__init__()
        self.http, self.url, self.html = http, reply.url, reply.text
        self.buttons, self._form, self._button, self._area = {}, None, None, None
        self.feed(reply.text.partition("<template")[0])
        main = reply.text.partition("<main")[2].partition("</main>")[0]
        self.text = _words(f"<main{main}")
        found = re.search(r'id="notice"[^>]*>\s*<div class="notice (\w+).*\n(.*)', reply.text)
        self.tone, self.notice = (found[1], _words(found[2])) if found else (None, "")

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value") or ""
        if tag == "form":
            self._form = given["action"], {}
        elif not self._form:
            return
        elif tag == "button":
            self._button = given.get("formaction", self._form[0]), {name: [value]} if name else {}
        elif tag == "textarea":
            self._area = name
        elif tag == "input" and name and (given.get("type") != "radio" or "checked" in given):
            self._form[1].setdefault(name, []).append(value)

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None

    def handle_data(self, data):
        if self._button:
            target, own = self._button
            self.buttons.setdefault(data, (target, ChainMap(own, self._form[1])))
        elif self._area:
            self._form[1][self._area] = [data.removeprefix("\n")]
        self._button = self._area = None

    async def press(self, label, **typed):
        target, fields = self.buttons[label]
        reply = await self.http.post(target, data={**fields, **typed}, follow_redirects=True)
        return Page(self.http, reply)


def _words(markup):
    bare = re.sub(r"<[^>]*>", " ", re.sub(r"</?(?:code|mark)>", "", markup))
    return " ".join(html.unescape(bare).split())


async def opened(http, address):
    """A page, once it has nothing more to check."""
    for attempt in range(300):
        headers = {"X-Refresh": "1"} if attempt else {}
        reply = await http.get(address, headers=headers, follow_redirects=True)
        if "data-pending" not in reply.text:
            return Page(http, reply)
        await trio.sleep(0.2 if attempt else 0)
    raise AssertionError(f"{address} went on checking for a minute")
