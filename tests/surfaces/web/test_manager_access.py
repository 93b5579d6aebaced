import shlex
import sys
import time

import pytest

from tests.support.web import TOKEN, managing, served
from threadnote.surfaces.web.actions import ACTIONS
from threadnote.surfaces.web.pages import PAGES


async def signed_in(http):
    del http.headers["Authorization"]
    return await http.get("/notes", params={"token": TOKEN, "project": "shop"})


async def test_no_route_shows_or_changes_anything_without_the_token(tn):
    note = (await tn.remember("zebra", project="okapi")).unwrap()
    routes = [each.replace("{id}", note.id).replace("{id:path}", "x").split() for each in PAGES]
    routes += [("POST", f"/do/{name}") for name in ACTIONS]
    routes += [("GET", "/events"), ("GET", "/?token=wrong"), ("GET", "/?token=")]
    async with served(tn) as http:
        del http.headers["Authorization"]
        for method, path in routes:
            reply = await http.request(method, path, data={"ref": note.id, "text": "x"})
            assert reply.status_code == 401, path
            assert "zebra" not in reply.text and "okapi" not in reply.text
        assert (await http.get("/static/base.css")).status_code == 200
        assert (await http.get("/static/%2e%2e/app.py")).status_code == 404
    assert len((await tn.history(note.id)).unwrap().revisions) == 1


async def test_the_token_leaves_the_address_for_a_cookie_that_opens_only_pages(tn):
    async with served(tn) as http:
        reply = await signed_in(http)
        assert (reply.status_code, reply.headers["location"]) == (303, "/notes?project=shop")
        cookie = reply.headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert TOKEN not in cookie and str(http.base_url.port) in cookie.partition("=")[0]
        page = await http.get("/notes")
        assert page.status_code == 200
        assert "unsafe" not in page.headers["content-security-policy"]
        assert (await http.post("/api/list")).status_code == 401


@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:1"])
async def test_a_post_by_cookie_must_come_from_our_own_page(tn, origin):
    note = (await tn.remember("zebra")).unwrap()
    async with served(tn) as http:
        await signed_in(http)
        headers = {"Origin": origin} if origin else {}
        form = {"ref": note.id, "seen": f"{note.id}@1"}
        reply = await http.post("/do/forget", data=form, headers=headers)
        assert (reply.status_code, (await tn.list()).unwrap().total) == (403, 1)
        ours = {"Origin": str(http.base_url).rstrip("/")}
        reply = await http.post("/do/forget", data=form, headers=ours)
        assert (reply.status_code, (await tn.list()).unwrap().total) == (303, 0)


@pytest.mark.parametrize("target", ["//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a"])
async def test_no_redirect_leaves_the_site(tn, target):
    async with served(tn) as http:
        reply = await http.post("/do/archive", data={"ref": "x", "back": target})
        assert reply.headers["location"] == "/"
        reply = await http.get(http.base_url.copy_with(raw_path=b"//a.invalid?token=the-token"))
        assert reply.headers["location"] == "/a.invalid"


def test_manage_opens_the_browser_already_signed_in(cli, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    script = f"import sys, pathlib; pathlib.Path({str(opened)!r}).write_text(sys.argv[1] + '.')"
    monkeypatch.setenv("BROWSER", f"{shlex.join([sys.executable, '-c', script])} %s")
    monkeypatch.setenv("DISPLAY", ":99")
    with managing(cli, "--port", 0) as server:
        deadline = time.monotonic() + 60
        while not (opened.exists() and opened.read_text().endswith(".")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert opened.read_text() == f"{server['url']}/?token={server['token']}."


def test_a_second_manager_finds_another_port(cli):
    with managing(cli, "--no-browser") as one, managing(cli, "--no-browser") as other:
        assert one["url"] != other["url"]
