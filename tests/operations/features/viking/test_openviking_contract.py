"""What the connector relies on. `make test-openviking` runs these against a real server too."""

import os
import uuid
from functools import partial

import pytest

import threadnote
from tests.support.mcp import embedded_agent
from tests.support.real_openviking import real_openviking
from threadnote.effects.concurrency import gather
from threadnote.operations.features.viking.link import connected
from threadnote.testing.openviking import FakeOpenViking

EXECUTABLE = os.environ.get("OPENVIKING_SERVER")


@pytest.fixture(scope="module", params=["fake", "real"] if EXECUTABLE else ["fake"])
def real_url(request, tmp_path_factory):
    if request.param == "fake":
        yield None
        return
    with real_openviking(EXECUTABLE, tmp_path_factory.mktemp("openviking")) as url:
        yield url


@pytest.fixture
async def tn(home, real_url, monkeypatch):
    """Connected as a user of its own, so that tests do not see each other's files."""
    monkeypatch.setattr("threadnote.operations.features.viking.lookup.PATIENCE_SECONDS", 30)
    async with threadnote.open(home, **({} if real_url else {"http": FakeOpenViking()})) as client:
        url, user = real_url or "http://viking.test", f"u{uuid.uuid4().hex[:8]}"
        (await client.viking_connect(url, user=user, min_score=0.6)).unwrap()
        yield client


@pytest.fixture
async def viking(tn):
    return (await connected(tn.env)).unwrap()


async def put(viking, name, text):
    uri = f"{viking.server.memories}/{name}"
    (await viking.write(uri, text)).unwrap()
    (await viking.settle()).unwrap()
    return uri


async def test_it_says_its_version(tn):
    assert (await tn.viking_status()).unwrap().version == "0.5.2"


async def test_a_file_is_written_replaced_read_and_removed(viking):
    uri = await put(viking, "notes/a.md", "first")
    await put(viking, "notes/a.md", "Größe 缓存\n\nsecond\n\n")
    assert (await viking.read(uri)).unwrap() == "Größe 缓存\n\nsecond"
    (await viking.remove(uri)).unwrap()
    assert (await viking.read(uri)).unwrap() is None
    (await viking.remove(uri)).unwrap()


async def test_listing_goes_through_pages_and_folders(viking, monkeypatch):
    monkeypatch.setattr("threadnote.effects.openviking._PAGE", 2)
    folder = f"{viking.server.memories}/notes"
    assert (await viking.files(folder)).unwrap() == []
    uris = [f"{folder}/{name}.md" for name in ("a", "b", "c", "d", "deep/er/e")]
    for uri in uris:
        (await viking.write(uri, "text")).unwrap()
    assert (await viking.files(folder)).unwrap() == uris


async def test_a_folder_is_removed_only_recursively(tn, viking):
    uri = await put(viking, "notes/a.md", "text")
    folder = uri.rpartition("/")[0]
    refusal = (await tn.viking_remove(folder)).failure()
    assert (refusal.reason, refusal.retryable) == ("INVALID_ARGUMENT", False)
    (await tn.viking_remove(folder, recursive=True)).unwrap()
    assert (await viking.read(uri)).unwrap() is None


async def test_rival_writes_and_a_removal_outlast_a_busy_file(viking):
    uri = f"{viking.server.memories}/notes/a.md"
    (await gather(partial(viking.write, uri, f"text {n}") for n in range(6))).unwrap()
    (await viking.remove(uri)).unwrap()
    assert (await viking.read(uri)).unwrap() is None


async def test_a_bad_uri_is_refused(viking):
    assert (await viking.write("nowhere/a.md", "text")).failure().reason == "INVALID_URI"


async def test_finding_gives_related_texts_alone(viking):
    uri = await put(viking, "notes/helm.md", "deploys use helm")
    await put(viking, "notes/cats.md", "cats sleep all afternoon")
    [hit] = (await viking.find("helm deploys", limit=5)).unwrap()
    assert (hit.uri, hit.text) == (uri, "deploys use helm")
    assert hit.score > 0.7


async def test_pushed_notes_are_pulled_by_another_home(tn, viking, tmp_path):
    (await tn.remember("Tax is rounded last", project="shop", topic="tax", tags=["db"])).unwrap()
    assert (await tn.viking_push(wait=True)).unwrap().written == 1
    assert (await tn.viking_pull()).unwrap().added == 0
    async with threadnote.open(tmp_path / "laptop", http=tn.env.http) as laptop:
        (await laptop.viking_connect(viking.server.url, user=viking.server.user)).unwrap()
        assert (await laptop.viking_pull()).unwrap().added == 1
        [note] = (await laptop.list()).unwrap().memories
    assert (note.excerpt, note.project, note.tags) == ("Tax is rounded last", "shop", ("db",))


async def test_recall_ranks_its_hits_among_ours(tn, viking):
    uri = await put(viking, "notes/helm.md", "staging deploys use helm charts")
    ours = (await tn.remember("Nightly deploys are slow")).unwrap()
    found = (await tn.recall("staging deploys helm", threshold=0)).unwrap()
    assert [hit.id for hit in found.results] == [uri, ours.id]
    assert (await tn.read(uri)).unwrap().text == "staging deploys use helm charts"
    assert (await tn.recall("quarterly tax filing")).unwrap().confidence.level == "no_answer"


async def test_the_ov_tools_reach_its_own(tn, viking):
    uri = await put(viking, "notes/helm.md", "deploys use Helm")
    folder = uri.rpartition("/")[0]
    async with embedded_agent(tn, "full") as agent:
        assert "healthy" in await agent.text("ov_health")
        assert "deploys use Helm" in await agent.text("ov_read", uri=uri)
        assert "helm.md" in await agent.text("ov_list", uri=folder, node_limit=5)
        assert uri in await agent.text("ov_glob", pattern="**/*.md", uri=folder)
        assert uri in await agent.text("ov_grep", pattern="USE", uri=folder, caseInsensitive=True)
        assert uri in await agent.text("ov_search", query="deploys helm", targetUri=folder)
        assert await agent.text("ov_list_watches", activeOnly=True)
        assert await agent.text("ov_store", content="I like tabs")
        # This release has no code tools, and says so itself.
        assert "Unknown tool" in await agent.error("ov_code_outline", uri=uri)
        await agent.call("ov_forget", uri=uri)
    assert (await viking.read(uri)).unwrap() is None
