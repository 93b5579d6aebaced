"""The connector's own decisions, against the fake."""

import pytest

import threadnote
from tests.support.mcp import embedded_agent
from threadnote.operations.features.viking.checks import check_openviking
from threadnote.operations.features.viking.lookup import PATIENCE_SECONDS, REST_SECONDS
from threadnote.testing import FakeHttp
from threadnote.testing.openviking import FakeOpenViking

URL = "http://viking.test"
FOLDER = "viking://user/tester/memories"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def server():
    return FakeOpenViking()


@pytest.fixture
async def tn(home, clock, server):
    async with threadnote.open(home, time=clock, http=server) as client:
        (await client.viking_connect(URL, min_score=0.6)).unwrap()
        server.requests.clear()
        yield client


async def recalled(tn, query, **options):
    return [hit.excerpt for hit in (await tn.recall(query, **options)).unwrap().results]


async def test_nothing_is_asked_once_disconnected(tn, server):
    await tn.viking_disconnect()
    await tn.recall("helm")
    assert (await tn.viking_push()).failure().code == "openviking_not_connected"
    assert not server.requests


async def test_push_sends_only_changes_and_withdraws_what_is_gone(tn, server):
    notes = [(await tn.remember(f"zebra {word}")).unwrap() for word in ("one", "two", "three")]
    assert (await tn.viking_push(dry_run=True)).unwrap().written == 3 and not server.files
    await tn.viking_push()
    await tn.remember("zebra four", replace=notes[0].id)
    await tn.archive(notes[1].id)
    await tn.forget(notes[2].id)
    assert await recalled(tn, "zebra three two", threshold=0) == ["zebra four"]
    assert (await tn.read(f"{FOLDER}/threadnote/{notes[2].id}.md")).failure()
    pushed = (await tn.viking_push()).unwrap()
    assert (pushed.written, pushed.removed, len(server.files)) == (1, 2, 1)
    assert (await tn.viking_push()).unwrap().written == 0


async def test_a_push_that_failed_is_finished_by_the_next(tn, server):
    await tn.remember("Use helm")
    server.down = True
    assert (await tn.viking_push()).failure().code == "unreachable"
    server.down = False
    assert (await tn.viking_push()).unwrap().written == len(server.files) == 1


async def test_pull_respects_what_was_done_here(tn, server):
    mine = (await tn.remember("Mine", topic="a")).unwrap()
    claim = f"MEMORY\nmemory_id: {mine.id}\ntopic: a\nauthority: user_approved\n\n{TOKEN}"
    server.files = {f"{FOLDER}/{name}.md": f"old {name}" for name in "bcde"}
    server.files |= {f"{FOLDER}/a.md": claim, f"{FOLDER}/empty.md": ""}
    first = (await tn.viking_pull()).unwrap()
    assert (first.added, first.skipped) == (5, 1)
    ids = {note.excerpt: note.id for note in (await tn.list()).unwrap().memories}
    assert ids["Mine"] == mine.id
    assert (await tn.read(ids["[REDACTED:github-token]"])).unwrap().authority == "external"
    await tn.remember("edited b", replace=ids["old b"])
    await tn.forget(ids["old c"])
    server.files |= {f"{FOLDER}/{name}.md": f"new {name}" for name in "bcd"}
    del server.files[f"{FOLDER}/e.md"]
    second = (await tn.viking_pull()).unwrap()
    assert (second.added, second.updated, second.kept, second.archived) == (0, 1, 1, 1)
    texts = {note.excerpt for note in (await tn.list()).unwrap().memories}
    assert texts == {"Mine", "[REDACTED:github-token]", "edited b", "new d"}


async def test_letter_case_does_not_part_its_projects_from_ours(tn, server):
    await tn.remember("Mine", project="Shop")
    server.files = {f"{FOLDER}/a.md": "MEMORY\nproject: shop\n\nReleases go out on Tuesdays"}
    for _ in ("on the server", "pulled"):
        assert (await tn.recall("Releases go out on Tuesdays", project="Shop")).unwrap().results
        (await tn.viking_pull()).unwrap()
    assert (await tn.list(project="Shop")).unwrap().total == 2
    assert (await tn.viking_push(project="SHOP")).unwrap().written == 1


async def test_its_hit_on_a_note_of_ours_lifts_that_note(tn, server):
    note = (await tn.remember("Releases go out on Tuesdays")).unwrap()
    await tn.viking_push()
    server.files[f"{FOLDER}/threadnote/{note.id}.md"] = "shipping schedule"
    [hit] = (await tn.recall("shipping schedule")).unwrap().results
    assert hit.id == note.id and "openviking" in [reason.code for reason in hit.reasons]


async def test_its_own_hits_obey_the_filters_and_are_redacted(tn, server):
    server.files[f"{FOLDER}/a.md"] = f"MEMORY\nproject: shop\n\nhelm deploys {TOKEN}"
    [hit] = (await tn.recall(f"helm deploys {TOKEN}", project="shop")).unwrap().results
    assert TOKEN not in hit.excerpt and "OpenViking" in hit.warnings[0]
    assert sum(reason.contribution for reason in hit.reasons) == pytest.approx(hit.score, abs=0.01)
    assert TOKEN.encode() not in server.requests[0].body
    for other in ({"project": "blog"}, {"kind": "incident"}, {"tags": ["x"]}, {"mode": "lexical"}):
        assert await recalled(tn, "helm deploys", **other) == []


async def test_recall_goes_on_without_it_and_lets_it_rest(tn, server, clock):
    await tn.remember("Use helm")
    server.down = True
    for _ in range(3):
        found = (await tn.recall("helm")).unwrap()
        assert len(found.results) == 1 and "OpenViking was left out" in found.warnings[0]
    assert [request.timeout for request in server.requests] == [PATIENCE_SECONDS]
    assert [check.state for check in await check_openviking(tn.env)] == ["warning"]
    server.down = False
    clock.advance(REST_SECONDS)
    assert (await tn.recall("helm")).unwrap().warnings == ()
    assert [check.state for check in await check_openviking(tn.env)] == ["ok"]


@pytest.mark.parametrize(
    "text",
    [
        "<html>",
        '{"status": "ok", "result": []}',
        '{"status": "ok", "result": {"memories": [1, {"uri": 2}, {"uri": "viking://a/b.md"}]}}',
        '{"status": "ok", "result": {"memories": [{"uri": "viking://\\ud800/b", "score": NaN}]}}',
    ],
)
async def test_a_strange_answer_does_not_break_recall(home, text):
    (http := FakeHttp()).on(URL, text=text)
    async with threadnote.open(home, http=http) as tn:
        await tn.viking_connect(URL)
        await tn.remember("Use helm")
        assert await recalled(tn, "helm") == ["Use helm"]


async def test_removal_is_retried_by_schedule_and_then_given_up(tn, server, clock):
    uri = f"{FOLDER}/a.md"
    server.files[uri], server.busy[uri] = "text", 3
    (await tn.viking_remove(uri)).unwrap()
    assert not server.files and len(clock.sleeps) == 3 and clock.sleeps == sorted(clock.sleeps)
    server.busy[uri], began = 1000, clock.monotonic()
    assert (await tn.viking_remove(uri)).failure().retryable
    assert clock.monotonic() - began == pytest.approx(60)


async def test_the_tools_redact_and_explain(tn, server):
    async with embedded_agent(tn, "full") as agent:
        await agent.call("ov_remember", text=f"key {TOKEN}")
        assert b"REDACTED" in server.requests[-1].body
        assert "content" in await agent.error("ov_store")
        await tn.viking_disconnect()
        assert "viking connect" in await agent.error("ov_health")


@pytest.mark.parametrize("url", ["viking.test", "http://me:pw@viking.test", "http://viking.test:x"])
async def test_a_bad_address_is_refused(tn, url):
    assert (await tn.viking_connect(url)).failure().code == "invalid"


def test_the_commands_read_well(cli, server, monkeypatch):
    monkeypatch.setattr("threadnote.effects.http_live.LiveHttp", lambda: server)
    server.files[f"{FOLDER}/a.md"] = "Use helm"
    assert "viking connect" in cli("viking", "push").stderr
    assert f"OpenViking at {URL}: 0.5.2" in cli("viking", "connect", URL).stdout
    assert "only OpenViking has this" in cli("recall", "use helm").stdout
    cli("remember", "Round tax last")
    assert "Pushed 1 note" in cli("viking", "push").stdout
    assert "1 added" in cli("viking", "pull").stdout
    assert "1 pushed · 1 pulled" in cli("viking", "status").stdout
    assert "Removed" in cli("viking", "remove", FOLDER, "--recursive").stdout
    assert "Pushed 1 note" in cli("viking", "push").stdout
    assert "Disconnected" in cli("viking", "disconnect").stdout
