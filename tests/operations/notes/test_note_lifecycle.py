import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

import threadnote
from threadnote.pure.memory.journal import replay
from threadnote.testing import Sandbox, strategies


def titles(listed):
    return [note.title for note in listed.memories]


async def test_list_pages_newest_first_and_filters(tn, clock):
    for number in range(5):
        clock.advance(1)
        await tn.remember(f"n{number}", project="p", tags=["all", *["odd"] * (number % 2)])
    await tn.remember("elsewhere", project="p-admin", kind="incident")
    page = (await tn.list(project="p", limit=2, offset=1)).unwrap()
    assert (titles(page), page.total, page.next_offset) == (["n3", "n2"], 5, 3)
    assert (await tn.list(project="p", offset=4)).unwrap().next_offset is None
    assert titles((await tn.list(tags=["all", "odd"])).unwrap()) == ["n3", "n1"]
    assert titles((await tn.list(kind="incident")).unwrap()) == ["elsewhere"]
    folder = "viking://user/tester/memories/durable/projects/p"
    assert (await tn.list(folder)).unwrap().total == 5


def test_an_archived_note_leaves_recall_and_list_but_answers_to_both_its_uris(sync):
    note = sync.remember("zebras cross here", topic="zebra")
    archived = sync.archive(note.uri)
    assert "/durable/archived/" in archived.uri
    assert sync.read(note.uri).id == sync.read(archived.uri).id == note.id
    assert (sync.list().total, sync.recall("zebras").results) == (0, ())
    assert sync.list(include_archived=True).total == 1
    assert sync.list(archived.uri.rpartition("/")[0]).total == 1
    assert sync.recall("zebras", include_archived=True).results[0].id == note.id


def test_restore_brings_back_a_note_or_one_of_its_versions(sync):
    note = sync.remember("first", topic="t")
    sync.remember("second", topic="t")
    sync.archive(note.id)
    assert sync.restore(note.id).uri == note.uri
    sync.restore(note.id, version=1)
    revisions = sync.history(note.id).revisions
    assert [(each.action, each.text) for each in revisions[-2:]] == [
        ("restored", "second"),
        ("restored", "first"),
    ]
    with pytest.raises(threadnote.ThreadnoteError, match="version: must be at most 5"):
        sync.restore(note.id, version=9)


def test_restore_does_not_displace_a_newer_note_on_the_topic(sync):
    old = sync.remember("old", topic="t")
    sync.archive(old.id)
    sync.remember("new", topic="t")
    with pytest.raises(threadnote.ThreadnoteError, match="belongs to"):
        sync.restore(old.id)


def test_forgotten_means_gone_even_from_the_database_pages(sync, home):
    note = sync.remember("zebra crossing", topic="zebra", tags=["zebra"], external_id="zebra")
    # Enough neighbours to split pages and fold the index, which both leave copies behind.
    for number in range(600):
        sync.remember(f"filler {number} crossing yak zealot zeppelin")
    sync.remember("okapi crossing", replace=note.id)
    assert sync.recall("okapi").results
    with threadnote.open_sync(home) as other:
        assert other.forget(note.uri).warnings == ()
    for word in ("zebra", "okapi"):
        assert sync.recall(word, include_archived=True, threshold=0).results == ()
        assert not [p for p in home.rglob("*") if p.is_file() and word.encode() in p.read_bytes()]
    with pytest.raises(threadnote.ThreadnoteError):
        sync.history(note.id)
    assert sync.list().total == 600


FIELDS = st.builds(
    operator.or_,
    strategies.memories(),
    st.dictionaries(
        st.sampled_from(["topic", "title", "external_id"]), st.sampled_from(["", "C#"])
    ),
)
ACTIONS = st.sampled_from(["remember", "remember", "replace", "archive", "restore", "forget"])


@given(st.lists(st.tuples(ACTIONS, FIELDS, st.integers(0, 9)), max_size=12))
async def test_replaying_the_journal_gives_the_current_state(steps):
    async with Sandbox().open() as tn:
        notes = ()
        for action, fields, pick in steps:
            ref = notes[pick % len(notes)].uri if notes else "nothing"
            if action in ("remember", "replace"):
                await tn.remember(**fields, replace=ref if action == "replace" else None)
            else:
                await getattr(tn, action)(ref)
            notes = (await tn.list(include_archived=True)).unwrap().memories
        for listed in notes:
            entries = await tn.env.store.read(lambda tx, each=listed: tx.notes.journal(each.id))
            versions = list(replay(entries.unwrap()))
            stored = await tn.env.store.read(lambda tx, each=listed: tx.notes.find(each.uri))
            assert versions[-1] == stored.unwrap()
            assert [note.version for note in versions] == list(range(1, len(versions) + 1))
