import json
import os
import re
import socket
import sys
from pathlib import Path

import httpx2
import pytest
import trio

from tests.support.atoms import reasoner

REVIEW = {
    "sessionId": "default",
    "status": "NEEDS_REVISION",
    "timestamp": "2026-01-01T00:00:00Z",
    "title": "Any",
    "phases": {"premise": "approved", "hypothesis": "rejected"},
    "rejections": [{"nodeId": "H1", "feedback": "No"}],
    "approvedNodes": [],
}
ONE = {"sessionId": "default", "atomId": "H1", "status": "approved", "comment": "Yes"}
ALL = {"sessionId": "default", "status": "APPROVED"}


def callback_in(reply):
    return re.search('data-callback="([^"]*)"', Path(reply["viz"]["filepath"]).read_text())[1]


async def post(url, body, **headers):
    async with httpx2.AsyncClient(trust_env=False) as client:
        content = body if isinstance(body, str) else json.dumps(body)
        return await client.post(url, content=content, headers=headers)


@pytest.fixture
async def aot(tn):
    async with reasoner(tn) as agent:
        await agent.fast("P1")
        await agent.fast("H2", "P1")
        agent.url = callback_in(await agent.fast("H1", "P1", viz=True))
        yield agent


@pytest.fixture
def download(user_home, clock):
    def save(body, name="1"):
        clock.advance(1)
        path = user_home / "Downloads" / f"aot-approval-{name}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(body if isinstance(body, bytes) else json.dumps(body).encode())
        os.utime(path, (clock.now().timestamp(),) * 2)
        clock.advance(1)

    return save


async def test_both_shapes_of_body_are_accepted(aot):
    assert await aot.approval() == {"status": "PENDING"}
    assert (await post(aot.url, REVIEW)).json() == {"status": "ok", "sessionId": "default"}
    reply = await aot.command("check_approval")
    approval = reply["approval"]
    assert (reply["source"], approval["status"]) == ("http", "NEEDS_REVISION")
    assert (approval["approvedNodes"], approval["rejections"]) == (["P1"], REVIEW["rejections"])
    loose = {**REVIEW, "rejections": [{"nodeId": "H1", "feedback": None, "line": 3}]}
    assert (await post(aot.url, loose)).status_code == 200
    await post(aot.url, ONE)
    approval = await aot.approval()
    assert (approval["status"], approval["comments"]) == ("PENDING", {"H1": "Yes"})


async def test_an_edit_a_new_atom_or_a_reset_ends_an_approval(aot):
    await post(aot.url, ALL)
    await aot.fast("H1", "P1")
    assert (await aot.approval())["status"] == "APPROVED"
    assert (await aot.fast("H1", "P1", content="Changed"))["approvalVoided"]
    approval = await aot.approval()
    assert (approval["status"], approval["approvedNodes"]) == ("PENDING", ["P1", "H2"])
    await post(aot.url, ALL)
    await aot.fast("R1", "P1")
    assert (await aot.approval())["status"] == "PENDING"
    await aot.command("reset_session")
    await aot.fast("P1")
    assert await aot.approval() == {"status": "PENDING"}


async def test_an_old_page_cannot_approve_what_it_did_not_show(aot):
    await aot.fast("H1", "P1", content="Changed")
    assert (await post(aot.url, {**ALL, "step": 3})).json()["outdated"] == ["H1"]
    assert (await aot.approval())["approvedNodes"] == ["P1", "H2"]


async def test_what_the_listener_refuses_changes_nothing(aot):
    other = callback_in(await aot.fast("P1", sessionId="other", viz=True))
    refusals = [
        (401, await post(aot.url.partition("?")[0], ALL)),
        (401, await post(aot.url + "0", ALL)),
        (403, await post(other, ALL)),
        (403, await post(aot.url, ALL, origin="https://example.com")),
        (400, await post(aot.url, "{")),
        (400, await post(aot.url, {**ALL, "status": "approved"})),
        (400, await post(aot.url, {**ALL, "graphKey": "another"})),
        (404, await post(aot.url, {**ONE, "atomId": "H9"})),
        (413, await post(aot.url, {**ALL, "title": "x" * (1 << 20)})),
    ]
    assert [each.status_code for _, each in refusals] == [status for status, _ in refusals]
    assert await aot.approval() == await aot.approval(sessionId="other") == {"status": "PENDING"}


async def test_a_file_counts_for_its_own_session_and_for_atoms_as_they_were(aot, download):
    download({**ALL, "sessionId": "other"}, "other")
    download({**ALL, "graphKey": "of another home"}, "home")
    download(b"{\xff", "broken")
    download([], "list")
    broken, listed = (await aot.command("check_approval"))["warnings"]
    assert "aot-approval-broken.json" in broken and "not an object" in listed
    assert await aot.approval() == {"status": "PENDING"}
    download(ALL)
    await aot.fast("H1", "P1", content="Changed")
    assert await aot.approval(sessionStartTime=4e12) == {"status": "PENDING"}
    reply = await aot.command("check_approval")
    assert (reply["source"], reply["approval"]["approvedNodes"]) == ("file", ["P1", "H2"])
    await post(aot.url, {**ONE, "atomId": "P1", "status": "rejected"})
    assert (await aot.approval())["approvedNodes"] == ["H2"]
    await aot.command("reset_session")
    await aot.fast("P1")
    assert await aot.approval() == {"status": "PENDING"}


async def test_without_a_port_the_page_is_still_written(tn, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "denied")

    monkeypatch.setattr(socket, "create_server", refuse)
    async with reasoner(tn) as aot:
        assert callback_in(await aot.fast("P1", viz=True)) == ""


async def test_when_pages_are_drawn_and_opened(tn, tmp_path):
    program, opened = tmp_path / "browser", tmp_path / "opened"
    program.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    program.chmod(0o700)
    async with reasoner(tn, viz="always", browser=program, output_dir=tmp_path / "out") as aot:
        first, second = await aot.fast("P1"), await aot.fast("P2")
    assert (first["viz"]["opened"], second["viz"]["opened"]) == (True, False)
    with trio.fail_after(60):
        while not (opened.exists() and opened.read_text()):  # noqa: ASYNC110
            await trio.sleep(0.02)
    assert opened.read_text().split() == [second["vizUrl"]]
    assert [str(each) for each in (tmp_path / "out").iterdir()] == [second["viz"]["filepath"]]
    async with reasoner(tn, output_dir=program) as aot:
        assert "error" in (await aot.fast("P1", viz=True))["viz"]
        assert list(await aot.nodes()) == ["P1"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
async def test_having_no_display_is_no_error(tn):
    async with reasoner(tn, browser="") as aot:
        assert (await aot.fast("P1", viz=True))["viz"]["opened"] is False
