import pytest
import trio

import threadnote
from tests.support.postgres import PASSWORD, shared_server
from threadnote.effects.store import copying, tables
from threadnote.pure.encoding import encode
from threadnote.pure.outcome import Success
from threadnote.testing import FakeEmbedder, FakeTime
from threadnote.workflow import Graph, Manager, Patch


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.delenv("THREADNOTE_STORE", raising=False)
    monkeypatch.setattr(copying, "TABLES", [each._replace(page=20) for each in tables.TABLES])


def opened(home, store=""):
    return threadnote.open(home, store=store, time=FakeTime(), embedder=FakeEmbedder(["car auto"]))


async def tick(ctx):
    return Patch("inc", "data.n", 1)


async def fill(tn):
    for number in range(110):
        text = f"Service {number} listens on port {8000 + number % 40}"
        await tn.remember(text, project="shop", topic=f"t{number % 100}", tags=["ports"])
    await tn.remember("The car is in the garage", external_id="car")
    await tn.create_guide("deploying", category="ops", description="How we deploy")
    (await tn.embeddings_install()).unwrap()
    (await Manager(Graph("g").node("tick", tick), tn).start(data={"n": 0}, run_id="r")).unwrap()


async def content(tn):
    listed = (await tn.list(limit=500)).unwrap()
    oldest = await tn.read("threadnote://user/tester/memories/durable/projects/shop/t3.md")
    answers = [
        await tn.history(oldest.unwrap().id),
        await tn.list(tags=["ports"], limit=3),
        await tn.list_guides(),
        await tn.workflow_show("r"),
        await tn.embeddings_status(),
    ]
    hits = [(await tn.recall(query)).unwrap().results for query in ("auto", "port 8003")]
    found = [[(hit.id, hit.score) for hit in each] for each in hits]
    return listed, [encode(each.unwrap()) for each in answers], found


async def test_there_and_back_again_with_history(home, tmp_path):
    url = shared_server().url()
    async with opened(home) as tn:
        await fill(tn)
        there = (await tn.copy_store(str(home), url)).unwrap()
        back = (await tn.copy_store(url, str(tmp_path / "back"))).unwrap()
        expected = await content(tn)
    assert (there.notes, there.versions, there.written) == (101, 111, there.rows)
    assert back.rows == there.rows and PASSWORD not in repr(there)
    for place in ((home, url), (tmp_path / "back", "")):
        async with opened(*place) as tn:
            assert await content(tn) == expected
            newest = (await tn.remember("Written after the copy")).unwrap()
            assert (await tn.recall("written after")).unwrap().results[0].id == newest.id


@pytest.mark.parametrize("direction", ["up", "down"])
async def test_an_interrupted_copy_resumes_and_takes_in_what_changed(home, monkeypatch, direction):
    ends = [("", str(home)), (url := shared_server().url(), url)]
    (source, origin), (target, destination) = ends if direction == "up" else ends[::-1]
    put, batches = copying._put, []

    def put_until_stopped(table, rows, tx):
        batches.append(rows)
        if len(batches) == 9:
            trio.from_thread.run_sync(scope.cancel)
        return put(table, rows, tx)

    monkeypatch.setattr(copying, "_put", put_until_stopped)
    async with opened(home, source) as tn:
        await fill(tn)
        with trio.CancelScope() as scope:
            await tn.copy_store(origin, destination)
        assert scope.cancelled_caught
        await tn.forget("threadnote://user/tester/memories/durable/projects/shop/t0.md")
        await tn.remember("Service 1 has moved", project="shop", topic="t1")
        copied = (await tn.copy_store(origin, destination)).unwrap()
        assert copied.resumed and 0 < copied.written < copied.rows - 100
        assert (await tn.copy_store(origin, destination)).unwrap().written == 0
        expected = await content(tn)
    async with opened(home, target) as tn:
        assert await content(tn) == expected


async def test_a_copy_that_does_not_match_is_never_called_done(tn, home, tmp_path, monkeypatch):
    def garble(table, rows, tx):
        rows = [(*row[:-1], "[]") if table.name == "journal" else row for row in rows]
        return Success(tables.insert(tx, table, rows))

    async with opened(tmp_path / "a") as source:
        await source.remember("A note")
    monkeypatch.setattr(copying, "_put", garble)
    outcome = await tn.copy_store(str(tmp_path / "a"), str(tmp_path / "b"))
    assert outcome.failure().code == "source_kept_changing"


def test_the_command_refuses_what_would_lose_notes(cli, tmp_path):
    cli.json("remember", "Ours")
    with threadnote.open_sync(tmp_path / "other") as other:
        other.remember("Theirs")
        assert "already holds other data" in cli("copy-store", cli.home, "other").output
        assert [note.title for note in other.list().memories] == ["Theirs"]
    assert "same store" in cli("copy-store", cli.home, cli.home / "threadnote.db").output
    assert "no store at" in cli("copy-store", "typo", "new").output
    assert not (tmp_path / "typo").exists() and not (tmp_path / "new").exists()
    assert "compared and are equal" in cli("copy-store", cli.home, "copy.db").output
