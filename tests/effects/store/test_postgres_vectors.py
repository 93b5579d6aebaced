"""pgvector proposes nearly all that an exact search would find, and scores are SQLite's."""

import json
from contextlib import asynccontextmanager

import numpy as np
import pytest

import threadnote
from tests.support.postgres import require_pgvector, shared_server
from threadnote.effects.store import postgres_vectors
from threadnote.pure.outcome import Success
from threadnote.pure.search import meaning
from threadnote.pure.search.segment import CONTENT
from threadnote.pure.search.view import Scope
from threadnote.testing import FakeEmbedder, FakeIds, FakeTime

DIMENSIONS = 48


@pytest.fixture
def server():
    require_pgvector(shared_server())
    return shared_server()


@asynccontextmanager
async def machine(home, url):
    services = {"embedder": FakeEmbedder(["car auto"]), "time": FakeTime(), "ids": FakeIds()}
    async with threadnote.open(home, store=url, **services) as tn:
        yield tn


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


async def test_95_percent_of_the_exact_top_ten_with_and_without_a_project(
    server, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(postgres_vectors, "EXACT_BELOW", 2000)
    monkeypatch.setattr(postgres_vectors, "_MOST_HELD", 4000)
    chance, sizes = np.random.default_rng(1), {"large": 2300, "middling": 1800, "small": 100}
    projects = [name for name, size in sizes.items() for _ in range(size)]
    # Each project has subjects of its own, so a filter excludes whole regions of the graph.
    subjects = chance.normal(size=(30, DIMENSIONS))
    chosen = [10 * list(sizes).index(name) + chance.integers(10) for name in projects]
    vectors = unit(subjects[chosen] + chance.normal(size=(len(projects), DIMENSIONS)))
    queries = unit(subjects + chance.normal(size=subjects.shape))
    rows = [json.dumps({"text": f"n{at}", "project": name}) for at, name in enumerate(projects)]
    (tmp_path / "notes.jsonl").write_text("\n".join(rows))

    def store(tx):
        contents = tx.index.reader().column(CONTENT).tolist()
        encoded = (meaning.encode(vector[None]) for vector in vectors)
        tx.index.vectors.put("model", dict(zip(contents, encoded, strict=True)))
        return Success(tx.index_vectors("model", DIMENSIONS))

    def share_found(tx, project):
        reader, memory, found = tx.index.reader(), tx.vector_memory("model", DIMENSIONS), 0
        visible = reader.view(Scope(projects=project and frozenset([project])), 0).visible
        for query in queries:
            asked = meaning.Meaning(memory.embedded(tx.index.vectors, reader), query, -1.0)
            scores = meaning.similarities(asked, visible, np.zeros(len(visible), np.float32))
            assert not scores[~visible].any() and np.count_nonzero(scores) <= 300
            exact = np.where(visible, vectors @ query, -2)
            found += len(set(np.argsort(-scores)[:10]) & set(np.argsort(-exact)[:10]))
        return found / len(queries) / 10

    def graph_walks(tx):
        statement = "SELECT pg_stat_get_xact_numscans(indexrelid) FROM pg_stat_user_indexes "
        ours = "WHERE schemaname = current_schema() AND indexrelname ~ '^vector_rows_[0-9]'"
        return tx.sql.rows(statement + ours)[0][0]

    async with machine(home, server.url()) as tn:
        (await tn.import_(tmp_path / "notes.jsonl")).unwrap()
        (await tn.env.store.write(store)).unwrap()
        for project in (None, *sizes):
            before, share, after = (
                await tn.env.store.read(
                    lambda tx, it=project: (graph_walks(tx), share_found(tx, it), graph_walks(tx))
                )
            ).unwrap()
            assert share >= 0.95, project
            assert (after > before) == (project in (None, "large"))


async def hits(tn, query):
    found = (await tn.recall(query, threshold=0)).unwrap()
    assert found.mode == "hybrid"
    return [(hit.id, hit.score, hit.excerpt) for hit in found.results]


@pytest.mark.parametrize("pgvector", [True, False])
async def test_hybrid_recall_is_sqlites(server, tmp_path, monkeypatch, pgvector):
    async def session(name, url):
        async with machine(tmp_path / name, url) as tn:
            await tn.remember("The car is in the garage")
            await tn.remember("Lunch is at noon. " * 150 + "\n\nSell the car. " * 20)
            await tn.embeddings_install()
            await tn.remember("A car needs fuel")
            return [await hits(tn, query) for query in ("auto", "lunch", "auto")]

    if not pgvector:
        monkeypatch.setattr(postgres_vectors, "_create", lambda sql: False)
    assert await session("a", url := server.url()) == await session("b", "")
    assert server.sql("SELECT to_regclass('vector_rows') IS NOT NULL", url) == [(pgvector,)]


async def test_a_client_that_goes_on_searching_stops_asking_the_server(server, home, monkeypatch):
    asked, nearest = [], postgres_vectors._Search.load
    monkeypatch.setattr(
        postgres_vectors._Search, "load", lambda *given: asked.append(nearest(*given))
    )
    async with machine(home, server.url()) as tn:
        await tn.remember("The car is in the garage")
        await tn.embeddings_install()
        await tn.remember("A car needs fuel")
        first = await hits(tn, "auto")
        for _ in range(postgres_vectors.SEARCHES_ON_SERVER):
            await hits(tn, "lunch")
        before = len(asked)
        assert [it[::2] for it in await hits(tn, "auto")] == [it[::2] for it in first]
        await tn.remember("Sell the car")
        assert len(await hits(tn, "auto")) == 3
    assert len(asked) == before > 0


async def test_a_forgotten_notes_vector_goes_and_its_twin_gets_one_again(server, home):
    async with machine(home, url := server.url()) as tn:
        first, twin = [(await tn.remember("A car", project=it)).unwrap() for it in "ab"]
        await tn.embeddings_install()
        await hits(tn, "auto")
        await tn.forget(first.id)
        assert server.sql("SELECT count(*) FROM vector_rows", url) == [(0,)]
        await hits(tn, "auto")
        assert (await tn.recall("auto")).unwrap().results[0].id == twin.id


async def test_machines_install_models_of_their_own_and_share_the_vectors(server, tmp_path):
    url = server.url()
    async with machine(tmp_path / "a", url) as one, machine(tmp_path / "b", url) as other:
        await one.remember("The car is in the garage")
        await one.embeddings_install()
        lexical = (await other.recall("garage")).unwrap()
        assert (lexical.mode, lexical.warnings) == ("lexical", ())
        await other.embeddings_install()
        assert not any("garage" in text for text in other.env.embedder.embedded)
        await one.embeddings_remove()
        assert (await other.embeddings_status()).unwrap().embedded == 1
        await other.embeddings_remove()
    assert server.sql("SELECT count(*) FROM vector_rows", url) == [(0,)]
