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


@pytest.mark.parametrize("at_once", [True, False])
def test_an_approved_proposals_closeout_goes_too(sync, home, at_once):
    said = {
        "task": "Find the okapi keeper",
        "outcome": "Found",
        "evidence": ["rang"],
        "project": "zoo",
    }
    review = sync.closeout(**said, decisions=[OKAPI], preferences=["Ring before noon"])
    first, *others = [each.candidate_id for each in review.candidates]
    done = sync.forget(sync.approve_candidate(first).id, with_copies=at_once)
    assert list(done.erased if at_once else done.copies) == others != []
    for each in done.copies:
        sync.forget(each)
    assert b"okapi" not in stored(home)


def test_a_merge_is_made_once_and_keeps_its_sources_marks(sync):
    ids = [sync.remember(text, project="zoo").id for text in (OKAPI, "Feed them at noon")]
    sync.feedback(ids[0], "wrong")
    sync.feedback(ids[1], "pin")
    whole = sync.merge(ids).note.id
    assert sync.read(whole).doubt >= 0.5
    assert [each.id for each in sync.brief(project="zoo").pinned] == [whole]
    with pytest.raises(ThreadnoteError, match=f"replaced by {whole}"):
        sync.merge(ids, text="Corrected")
