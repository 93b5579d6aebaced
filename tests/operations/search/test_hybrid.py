"""Recall by meaning, with a fake model. The real one is in test_real_model.py."""

import json

import pytest
import trio

import threadnote
from threadnote.operations.search import backlog, semantic
from threadnote.operations.search.embeddings import check_embeddings
from threadnote.testing import FakeEmbedder


@pytest.fixture
def embedder():
    return FakeEmbedder(["car automobile", "fix repair"])


@pytest.fixture
async def tn(home, embedder):
    async with threadnote.open(home, embedder=embedder) as client:
        yield client


async def recall(tn, query, **options):
    return (await tn.recall(query, **options)).unwrap()


async def counts(tn):
    status = (await tn.embeddings_status()).unwrap()
    return status.embedded, status.pending


async def stored_vectors(tn):
    return (await tn.env.store.read(lambda tx: tx.index.vectors.contents(fingerprint(tx)))).unwrap()


def fingerprint(tx):
    return backlog.installation_in(tx).fingerprint


async def test_install_turns_on_recall_by_meaning_and_remove_turns_it_off(tn):
    await tn.remember("fix the car")
    await tn.remember("water the plants")
    assert (await recall(tn, "automobile repair")).results == ()
    assert "none is installed" in (await recall(tn, "car", mode="hybrid")).warnings[0]

    assert (await tn.embeddings_install()).unwrap().embedded == 2
    found = await recall(tn, "automobile repair")
    assert (found.mode, [hit.excerpt for hit in found.results]) == ("hybrid", ["fix the car"])
    assert found.results[0].reasons[0].code == "semantic"
    assert (await recall(tn, "automobile repair", mode="lexical")).results == ()
    assert (await recall(tn, "zebra stripes")).confidence.level == "no_answer"

    await tn.embeddings_remove()
    found = await recall(tn, "car")
    assert (found.mode, found.warnings, len(found.results)) == ("lexical", (), 1)


async def test_a_note_from_one_short_lived_client_is_found_by_meaning_by_the_next(home, embedder):
    async with threadnote.open(home, embedder=embedder) as tn:
        await tn.embeddings_install()
        await tn.remember("fix the car")
    for _ in range(2):
        async with threadnote.open(home, embedder=embedder) as tn:
            assert len((await recall(tn, "automobile")).results) == 1
    assert embedder.embedded.count("fix the car") == 1


async def test_a_backlog_is_searched_by_words_and_embedded_in_the_background(tn, monkeypatch):
    monkeypatch.setattr(semantic, "FEW", 1)
    monkeypatch.setattr(semantic, "_NEWEST", 1)
    await tn.embeddings_install()
    for text in ("fix the car", "water the plants", "feed the cat"):
        await tn.remember(text)
    found = await recall(tn, "car")
    assert found.results[0].excerpt == "fix the car"
    assert "by their words alone: 2" in found.warnings[0]
    with trio.fail_after(60):
        while await counts(tn) != (3, 0):
            await trio.lowlevel.checkpoint()
    found = await recall(tn, "automobile")
    assert (found.results[0].excerpt, found.warnings) == ("fix the car", ())


async def test_an_interrupted_install_goes_on_from_where_it_stopped(tn, embedder, monkeypatch):
    monkeypatch.setattr(backlog, "_BATCH", 2)
    monkeypatch.setattr(backlog, "_MOST_THREADS", 1)
    for number in range(5):
        await tn.remember(f"note{number}")
    embed = embedder.embed

    def fail_at_the_third(texts):
        embedder.broken = texts == ["note2"]
        return embed(texts)

    embedder.embed = fail_at_the_third
    assert (await tn.embeddings_install()).failure().code == "model_unusable"
    assert await counts(tn) == (2, 3)
    embedder.embed = embed
    assert (await tn.embeddings_install()).unwrap().pending == 0
    assert [embedder.embedded.count(text) for text in ("note4", "note3", "note0")] == [1, 1, 1]


async def test_another_model_replaces_the_vectors_and_the_same_one_keeps_them(tn, embedder):
    await tn.remember("fix the car")
    for model, times in (("a/one", 1), ("a/one", 1), ("a/two", 2)):
        assert (await tn.embeddings_install(model)).unwrap().model == model
        assert embedder.embedded.count("fix the car") == times
    assert len((await recall(tn, "automobile")).results) == 1


async def test_with_a_broken_model_recall_is_lexical_and_says_so(tn, embedder):
    await tn.remember("fix the car")
    await tn.embeddings_install()
    assert (await check_embeddings(tn.env))[0].state == "ok"
    embedder.broken = True
    found = await recall(tn, "car")
    assert (found.mode, len(found.results)) == ("lexical", 1)
    assert found.warnings[0].startswith("Searched by words alone.")
    assert (await check_embeddings(tn.env))[0].state == "failed"


async def test_vectors_follow_the_text_outlive_a_rebuild_and_go_when_it_is_forgotten(tn, embedder):
    note = (await tn.remember("fix the car", created_at="2020-01-01")).unwrap()
    await tn.embeddings_install()
    await tn.remember("water the plants", replace=note.id)
    await tn.embeddings_install()
    await tn.env.store.write(lambda tx: threadnote.Success(tx.notes.rebuild()))
    assert (await recall(tn, "automobile")).results == ()
    assert (await recall(tn, "automobile", as_of="2020-06-01")).results[0].excerpt == "fix the car"
    assert (embedder.embedded.count("fix the car"), len(await stored_vectors(tn))) == (1, 2)
    await tn.forget(note.id)
    assert await stored_vectors(tn) == []
    assert (await recall(tn, "plants", threshold=0)).results == ()


async def test_a_passage_deep_in_a_long_note_is_found_and_shown(tn):
    filler = " ".join(f"Item{number} is listed." for number in range(400))
    await tn.remember(f"{filler}\n\n{'Fix the car. ' * 90}\n\n{filler}")
    await tn.embeddings_install()
    assert "Fix the car." in (await recall(tn, "automobile repair")).results[0].excerpt


async def test_an_import_embeds_what_it_brings(tn, tmp_path):
    await tn.embeddings_install()
    (path := tmp_path / "notes.jsonl").write_text(json.dumps({"text": "fix the car"}))
    await tn.import_(path)
    assert await counts(tn) == (1, 0)


async def test_cues_in_words_are_searched_by_meaning(tn):
    (await tn.remember("Wipe the mirrors first")).unwrap()
    cued = (await tn.remember("Ask Ann for the keys", when=["borrowing the car"])).unwrap()
    (await tn.embeddings_install()).unwrap()
    [hit] = (await tn.recall("automobile", limit=1)).unwrap().results
    assert (hit.id, hit.excerpt) == (cued.id, "Ask Ann for the keys")
