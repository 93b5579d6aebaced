import sqlite3
from datetime import timedelta

import threadnote

SECRET = "sk-ant-api03-" + "a1B2c3D4" * 6


async def notes(tn, *texts, **options):
    return [(await tn.remember(text, **options)).unwrap().id for text in texts]


async def linked(tn, ref, **options):
    found = (await tn.relations(ref, **options)).unwrap().relations
    return [(each.type, each.note.id, each.origin) for each in found]


async def ranking(tn, query):
    return [hit.id for hit in (await tn.recall(query, threshold=0)).unwrap().results]


async def test_a_link_reads_from_both_ends_and_can_be_followed_and_removed(tn):
    a, b, c = await notes(tn, "alpha", "beta", "gamma")
    assert (await tn.relate(a, b, type="supersedes", comment=SECRET)).unwrap().redacted
    await tn.relate(b, c, type="supports")
    assert not (await tn.relate(c, b, type="supports")).unwrap().created
    assert await linked(tn, b) == [("superseded_by", a, "stated"), ("supports", c, "stated")]
    assert [each[1] for each in await linked(tn, a, depth=2)] == [b, c]
    assert (await tn.unrelate(b, a)).unwrap().removed == 1
    assert await linked(tn, a) == []
    assert (await tn.relate(a, a)).failure().code == "invalid"


async def test_a_link_with_the_first_hit_settles_a_tie(tn):
    first, *tied = await notes(tn, "kafka lag", "kafka one two three six", "kafka red tan blue sky")
    last = (await ranking(tn, "kafka lag"))[-1]
    await tn.relate(first, last)
    assert (await ranking(tn, "kafka lag"))[:2] == [first, last]
    assert last in tied


async def test_a_superseded_note_goes_under_its_successor(tn):
    old, new = await notes(tn, "deploy steps", "the deploy is now done by the pipeline")
    await tn.relate(new, old, type="supersedes")
    assert await ranking(tn, "deploy steps") == [new, old]


async def test_a_stated_contradiction_is_a_conflict_until_one_supersedes_the_other(tn):
    a, b = await notes(tn, "alpha", "beta")
    await tn.relate(b, a, type="contradicts")
    assert (await tn.conflicts()).unwrap().conflicts[0].older.id == a
    await tn.relate(b, a, type="supersedes")
    assert (await tn.conflicts()).unwrap().total == 0


async def test_notes_are_linked_by_topic(tn):
    a, b, _ = await notes(tn, "Helm charts pin images", "Helm charts live in ops", "Cats purr")
    assert await linked(tn, b) == [("related_to", a, "topic")]


async def test_hits_are_linked_by_a_second_question_and_not_by_a_repeat(tn):
    a, b = await notes(
        tn, "kafka lag one two three four five", "kafka lag red tan blue sky sea sun ant"
    )
    for _ in range(3):
        await tn.recall("kafka", threshold=0)
    assert await linked(tn, a) == []
    await tn.recall("lag", threshold=0)
    assert await linked(tn, a) == [("related_to", b, "read_together")]


async def test_a_merge_inherits_and_retires_but_a_draft_changes_nothing(tn):
    a, b, other = await notes(tn, "alpha", "beta", "gamma", project="shop", tags=["t"])
    await tn.relate(a, other, type="supports")
    await tn.distil_guide(b, "greek")
    draft = (await tn.merge([a, b], dry_run=True)).unwrap()
    assert (draft.note, draft.text, (await tn.list()).unwrap().total) == (None, "alpha\n\nbeta", 3)
    merged = (await tn.merge([a, b], text=f"alpha {SECRET}")).unwrap()
    assert (merged.note.project, merged.note.tags) == ("shop", ("t",))
    assert SECRET not in merged.text
    assert ("supports", other, "stated") in await linked(tn, merged.note.id)
    assert merged.note.id in (await tn.read_guide("greek")).unwrap().source_notes
    assert await ranking(tn, "alpha") == [merged.note.id]
    assert (await tn.restore(a)).unwrap().status == "active"


async def test_a_merge_with_a_missing_note_changes_nothing(tn):
    (a,) = await notes(tn, "alpha")
    assert (await tn.merge([a, "tn_missing"])).failure().code == "note_not_found"
    assert (await tn.merge([a, a])).failure().code == "invalid"
    assert (await tn.read(a)).unwrap().status == "active"


async def test_reads_are_kept_on_close_and_low_confidence_stays_low(home, clock):
    async with threadnote.open(home, time=clock) as tn:
        low, used = await notes(tn, "alpha", "beta")
        await tn.rate(low, confidence=0.1)
        clock.advance(timedelta(days=10))
        await tn.recall("beta")
    async with threadnote.open(home, time=clock) as tn:
        found = [x.note for x in (await tn.browse()).unwrap().results]
        assert [(x.id, x.confidence, x.reads) for x in found] == [(used, 0.995, 1), (low, 0.08, 0)]
        assert (
            "rated down" in (await tn.recall("alpha", threshold=0)).unwrap().results[0].warnings[0]
        )


async def test_a_much_read_note_scores_as_it_did(tn, clock):
    await notes(
        tn, "retry uploads with backoff", "retry budgets are set per queue by the operators"
    )
    clock.advance(timedelta(days=200))
    before = (await tn.recall("retry uploads", threshold=0)).unwrap().results
    for _ in range(20):
        await tn.recall("queue budgets")
    assert (await tn.browse()).unwrap().results[0].note.reads == 21
    assert (await tn.recall("retry uploads", threshold=0)).unwrap().results == before


async def test_reading_goes_on_while_another_program_writes(tn, home):
    (note,) = await notes(tn, "alpha")
    await tn.recall("alpha")
    other = sqlite3.connect(home / "threadnote.db")
    other.execute("BEGIN IMMEDIATE")
    assert (await tn.study(note, peek=True)).unwrap().notes[0].text == "alpha"
    other.close()
    assert (await tn.study(note, peek=True)).unwrap().notes[0].note.reads == 1


async def test_semantic_search_is_by_cosine_without_embeddings(tn):
    same, partly, _ = await notes(tn, "retry uploads", "uploads go to the bucket", "cats purr")
    found = (await tn.semantic_search("uploads retried")).unwrap()
    assert found.order == "tfidf"
    assert [each.note.id for each in found.results] == [same, partly]
    assert found.results[0].score == 1 > found.results[1].score
