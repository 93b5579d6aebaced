import pytest

import threadnote
from threadnote import ThreadnoteError
from threadnote.operations.search.installation import installation_in
from threadnote.testing import FakeEmbedder

OKAPI = "The okapi contact is extension 142"


def stored(home):
    return b"".join(path.read_bytes() for path in home.glob("threadnote.db*"))


def merged(sync, **options):
    ids = [sync.remember(text, project="zoo").id for text in (OKAPI, "Feed them at noon")]
    return *ids, sync.merge(ids, **options).note.id


def test_forget_names_what_still_holds_the_words(sync):
    okapi, _, whole = merged(sync, text="Ring 142 about okapis; feed them at noon")
    quoting = sync.remember(f"She said: {OKAPI.lower()}.").id
    sync.remember("Replaced since", replace=quoting)
    sync.remember("The zebra contact is extension 142")
    done = sync.forget(okapi)
    assert set(done.copies) == {whole, quoting} and whole in done.warnings[0]


async def test_with_copies_the_sources_and_their_vectors_go(home):
    async with threadnote.open(home, embedder=FakeEmbedder([])) as tn:
        await tn.embeddings_install()
        ids = [(await tn.remember(text)).unwrap().id for text in (OKAPI, "Feed them at noon")]
        whole = (await tn.merge(ids)).unwrap().note.id
        await tn.embeddings_install()

        def vectors(tx):
            return tx.index.vectors.contents(installation_in(tx).fingerprint)

        assert (await tn.env.store.read(vectors)).unwrap()
        done = (await tn.forget(whole, with_copies=True)).unwrap()
        assert set(done.erased) == set(ids) and done.warnings == ()
        assert not (await tn.env.store.read(vectors)).unwrap()
    assert b"extension 142" not in stored(home)


def close_out(sync, task="Find the keeper", **lessons):
    review = sync.closeout(task, outcome="Found", evidence=["rang"], project="zoo", **lessons)
    return [each.candidate_id for each in review.candidates]


def test_a_closeouts_other_proposals_are_copies_only_if_they_hold_the_words(sync, home):
    lessons = {"preferences": ["Ring before noon"], "handoff": [f"Check that {OKAPI}"]}
    first, unrelated, quoting = close_out(sync, decisions=[OKAPI], **lessons)
    note = sync.approve_candidate(first).id
    assert sync.forget(note, with_copies=True).erased == (quoting,)
    assert sync.approve_candidate(unrelated).status == "created"
    assert b"extension 142" not in stored(home)


def test_a_proposal_outlives_the_note_that_it_was_compared_with(sync, home):
    note = sync.remember(OKAPI, project="zoo", topic="keepers").id
    [waiting] = close_out(sync, decisions=["Feed at noon", "Lock the gate"], topic="keepers")
    assert sync.forget(note, with_copies=True).erased == ()
    assert b"extension 142" not in stored(home)
    sync.refresh_review(waiting)
    assert "Lock the gate" in sync.read(sync.approve_candidate(waiting).id).text


def test_what_quotes_a_source_is_a_copy_of_the_merged_note(sync, home):
    okapi, noon, whole = merged(sync, text="Ring about okapis; they eat at twelve")
    handoff = sync.handoff(task="Count them", next_step=f"{OKAPI}, so ring", project="zoo").id
    [proposal] = close_out(sync, decisions=[f"Note that {OKAPI.lower()}"])
    sync.remember(f"{OKAPI}0", project="zoo")
    done = sync.forget(whole, with_copies=True)
    assert set(done.erased) == {okapi, noon, handoff, proposal} and done.restored == ()


def test_a_quotation_is_found_in_a_script_without_spaces(sync):
    note = sync.remember("本番の鍵は、金庫の中にあります。").id
    quoting = sync.remember("彼は「本番の鍵は、金庫の中にあります」と言った").id
    sync.remember("本番の金庫は地下にあります")
    assert sync.forget(note).copies == (quoting,)


def test_the_other_sources_come_back_when_their_merge_is_erased(sync):
    okapi, noon, whole = merged(sync)
    gate = sync.remember("Lock the gate at dusk", project="zoo").id
    outer = sync.merge([whole, gate]).note.id
    done = sync.forget(okapi, with_copies=True)
    assert (set(done.erased), set(done.restored)) == ({whole, outer}, {noon, gate})
    assert sync.recall("feed at noon", project="zoo").results[0].id == noon


def test_the_sources_of_a_forgotten_merge_stay_out_of_recall(sync):
    *sources, whole = merged(sync)
    done = sync.forget(whole)
    assert (set(done.copies), done.restored, sync.list().total) == (set(sources), (), 0)


def test_merging_a_global_note_with_a_projects_asks_where_it_goes(sync):
    ids = [sync.remember(OKAPI).id, sync.remember("Feed them at noon", project="zoo").id]
    with pytest.raises(ThreadnoteError, match="the notes are in: global, zoo"):
        sync.merge(ids)
    assert sync.merge(ids, all_projects=True).note.project is None


def test_a_merge_is_made_once_and_keeps_its_sources_marks(sync):
    ids = [sync.remember(text, project="zoo").id for text in (OKAPI, "Feed them at noon")]
    sync.feedback(ids[0], "wrong")
    sync.feedback(ids[1], "pin")
    whole = sync.merge(ids).note.id
    assert sync.read(whole).doubt >= 0.5
    assert [each.id for each in sync.brief(project="zoo").pinned] == [whole]
    with pytest.raises(ThreadnoteError, match=f"replaced by {whole}"):
        sync.merge(ids, text="Corrected")
