import json
import re

import httpx2
import pytest

import threadnote
from tests.support.git import make_repository
from tests.support.team_server import team_server
from threadnote.effects.store.service import StoreUnavailable
from threadnote.operations.catalog import LISTED
from threadnote.pure.outcome import Failure
from threadnote.surfaces.team.app import names_for
from threadnote.testing import FakeModel, FakeOpenViking


@pytest.fixture
async def team(tn):
    async with team_server(tn) as served:
        yield served


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_agents_share_a_memory_and_the_journal_says_who_wrote(team, mode):
    alice, bob = await team.caller("alice", "shop"), await team.caller("bob", "shop", "blog")
    async with alice.agent(mode=mode) as agent:
        note = await agent.call("remember_context", text="Deploys use kubectl", topic="deploys")
    async with bob.agent(mode=mode) as agent:
        assert "Name one of its projects" in await agent.error("remember_context", text="Where?")
        await agent.call("remember_context", text="Deploys use helm", replaceUri=note["uri"])
        assert "helm" in await agent.text("recall_context", query="how do deploys work?")
    revisions = (await alice.call("history", ref=note["id"]))["revisions"]
    assert [each["by"] for each in revisions] == ["alice", "bob"]
    assert (await alice.call("read", ref=note["id"]))["project"] == "shop"


async def test_every_route_but_health_and_metrics_needs_a_token_in_use(team):
    alice = await team.caller("alice", "shop")
    await alice.call("list")
    await team.tn.token_revoke("alice")
    for headers in ({}, {"Authorization": "Bearer tnk_guess"}, alice.headers):
        for path in ("/api/list", "/mcp", "/openapi.json", "/"):
            assert (await team.http.post(path, headers=headers)).status_code == 401


async def test_letter_case_does_not_part_a_token_from_its_project(team):
    alice = await team.caller("alice", "shop", "blog")
    await team.tn.remember("Deploys use helm", project="Shop")
    assert len((await alice.call("recall", query="helm", project="shop"))["results"]) == 1
    for named, spelled in (("SHOP", "Shop"), ("Blog", "blog")):
        assert (await alice.call("remember", text="A note", project=named))["project"] == spelled


async def test_no_stream_is_held_open_for_nothing(team):
    headers = (await team.caller("alice", "shop")).headers | {"Accept": "text/event-stream"}
    assert (await team.http.get("/mcp", headers=headers)).status_code == 405


@pytest.mark.parametrize(
    ("address", "allowed", "answered"),
    [
        ("127.0.0.1", [], ["localhost:8750"]),
        ("127.0.0.1", ["Notes.example.com:443"], ["localhost:8750", "notes.example.com"]),
        ("0.0.0.0", ["notes.example.com"], ["localhost:8750", "notes.example.com"]),
        ("0.0.0.0", [], ["localhost:8750", "notes.example.com", "other.example.com"]),
    ],
)
async def test_the_names_that_it_answers_to(tn, address, allowed, answered):
    async with team_server(tn, names_for(address, allowed)) as team:
        for host in ("localhost:8750", "notes.example.com", "other.example.com"):
            response = await team.http.get("/health", headers={"Host": host})
            assert response.status_code == (200 if host in answered else 403)


async def test_a_read_only_token_is_offered_no_way_to_write(team):
    reader = await team.caller("dashboard", read_only=True)
    note = (await team.tn.remember("Deploys use helm", project="shop")).unwrap()
    assert (await reader.call("recall", query="helm"))["results"][0]["id"] == note.id
    for name, entry in LISTED.items():
        if entry.operation.access != "reads":
            assert (await reader.post(name)).status_code == 403, name
    assert "read-only" in (await reader.post("forget", ref=note.id)).text
    async with reader.agent() as agent:
        assert agent.tools and all(it.annotations.read_only_hint for it in agent.tools.values())


async def test_nothing_that_touches_the_servers_files_or_programs_is_offered(team):
    admin = await team.caller("admin")
    described = (await team.http.get("/openapi.json", headers=admin.headers)).json()["paths"]
    assert "/api/closeout" in described
    for name, entry in LISTED.items():
        if entry.operation.local or name == "grep":
            assert (await admin.post(name)).status_code == 403, name
            assert f"/api/{name}" not in described


async def test_neither_the_servers_openviking_nor_its_model_is_asked_for_a_caller(home):
    viking, model = FakeOpenViking(), FakeModel("{}")
    async with threadnote.open(home, http=viking, model=model) as tn, team_server(tn) as team:
        (await tn.viking_connect(str(team.http.base_url))).unwrap()
        admin = await team.caller("admin")
        await admin.call("remember", text="Deploys use helm")
        found = await admin.call("recall", query="helm charts for the billing service")
    assert "does not offer" in str(found["warnings"])
    assert not model.prompts


async def test_a_callers_folder_is_never_looked_for_on_the_server(team, tmp_path):
    repo = make_repository(tmp_path / "private", {"a.py": "LAUNCH_CODE = 1\n"})
    cited = (await team.tn.remember("It launches", cites=["a.py"], cwd=repo)).unwrap()
    (repo / "a.py").write_text("LAUNCH_CODE = 'changed on the server'\n")
    assert "changed on the server" in repr(await team.tn.read(cited.id))
    admin, cwd = await team.caller("admin"), str(repo)
    assert "changed on" not in str(await admin.call("read", ref=cited.id, cwd=cwd))
    assert (await admin.call("remember", text="Somewhere", cwd=cwd))["project"] is None
    assert "a.py" not in (await admin.call("handoff", task="Go", project="p", cwd=cwd))["text"]
    for method, arguments in {
        "remember": {"text": "Cited", "cites": [str(repo / "a.py")]},
        "recall": {"query": "x", "workset": "all"},
    }.items():
        assert (await admin.post(method, cwd=cwd, **arguments)).status_code in (400, 403, 404)


async def test_health_and_metrics_tell_of_the_store_and_of_no_project(team, monkeypatch):
    alice = await team.caller("alice", "shop")
    await alice.call("remember", text="Deploys use helm")
    await alice.post("read", ref="tn_0000000000000000")
    assert (await team.http.get("/health")).json()["status"] == "ok"
    text = (await team.http.get("/metrics")).text
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r'threadnote_\w+({(\w+="[\w.+]+",?)+})? [\d.e+-]+', it) for it in lines)
    assert {
        "threadnote_store_up 1.0",
        'threadnote_responses_total{status="404"} 1.0',
        'threadnote_operations_total{operation="remember",outcome="ok"} 1.0',
        'threadnote_operation_seconds_bucket{le="+Inf",operation="read"} 1.0',
    } <= set(lines)
    assert "shop" not in text and "alice" not in text

    async def down(work):
        return Failure(StoreUnavailable("db.internal", "it is down"))

    monkeypatch.setattr(team.tn.env.store, "read", down)
    for response in (await team.http.get("/health"), await alice.post("list")):
        assert response.status_code == 503 and "db.internal" not in response.text
    assert "threadnote_store_up 0" in (await team.http.get("/metrics")).text


def test_the_command_serves_until_it_is_stopped(cli):
    secret = cli.json("token", "create", "alice", "--project", "shop")["secret"]
    with cli.spawn("serve", "--port", 0, "--json") as server:
        try:
            response = httpx2.post(
                json.loads(server.stdout.readline())["url"] + "/api/remember",
                json={"text": "Deploys use helm"},
                headers={"Authorization": f"Bearer {secret}"},
                trust_env=False,
                timeout=60,
            )
        finally:
            server.terminate()
        assert (server.wait(), server.stderr.read()) == (143, b"")
    assert cli.json("read", response.json()["id"])["project"] == "shop"
