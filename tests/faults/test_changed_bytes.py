"""A changed byte is never served, and `repair` restores what it can, on both stores."""

import pytest

import threadnote
from tests.support.postgres import BOTH, shared_server
from threadnote import ThreadnoteError
from threadnote.pure.outcome import Success

NOTE = "UPDATE notes SET body = replace(body, '3000', '9000')"
JOURNAL = "UPDATE journal SET patches = replace(patches, '{0}', '9000') WHERE patches LIKE '%{0}%'"


@pytest.fixture(params=BOTH)
def client(request, home):
    store = "" if request.param == "sqlite" else shared_server().url()
    with threadnote.open_sync(home, store=store) as tn:
        for limit in (1000, 2000, 3000):
            tn.remember(f"The limit is {limit} walruses", topic="limit", project="zoo")
        tn.remember("Feeding is at noon", project="zoo")
        yield tn


def spoil(client, *statements):
    async def write(env):
        return await env.store.write(lambda tx: Success([*map(tx.sql.run, statements)]))

    client.run(write)


def limit(client):
    return client.recall("limit walruses", project="zoo").results[0]


def test_a_changed_note_is_refused_and_then_restored(client):
    note_id = limit(client).id
    spoil(client, NOTE)
    with pytest.raises(ThreadnoteError, match=r"checksum.*repair"):
        client.read(note_id)
    assert any(note_id in it.detail for it in client.doctor().checks if it.state == "failed")
    assert client.repair().ok
    assert limit(client).excerpt == "The limit is 3000 walruses"
    assert len(client.history(note_id).revisions) == 3


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM notes WHERE body LIKE '%walruses%'",
        "UPDATE notes SET project = 'zou'",
        "UPDATE notes SET id = id || 'x'",
        "DELETE FROM journal WHERE version = 3",
        JOURNAL.format(3000),
    ],
)
def test_either_copy_restores_the_other(client, statement):
    spoil(client, statement)
    assert not client.doctor().healthy
    assert client.repair().ok
    texts = [it.text.split()[3] for it in client.history(limit(client).id).revisions]
    assert texts == ["1000", "2000", "3000"]


@pytest.mark.parametrize(
    ("statements", "said", "left"),
    [
        ([JOURNAL.format(2000)], "1 of its earlier versions", "3000"),
        ([NOTE, JOURNAL.format(3000)], "goes back to version 2", "2000"),
        ([NOTE, JOURNAL.format(1000)], "is lost", "noon"),
    ],
)
def test_what_is_lost_is_named_and_copied_aside(client, home, statements, said, left):
    note_id = limit(client).id
    spoil(client, *statements)
    (lost,) = [it for it in client.repair().checks if it.state == "failed"]
    assert note_id in lost.detail and said in lost.detail
    assert len(list(home.glob("damaged-*.db"))) == 1
    assert left in " ".join(it.title for it in client.list(project="zoo").memories)
    assert client.repair().ok


def test_a_changed_record_is_refused_and_named(client):
    client.feedback(limit(client).id, "pin", project="zoo")
    spoil(client, "UPDATE records SET body = body || ' ' WHERE collection = 'daily.feedback'")
    with pytest.raises(ThreadnoteError, match="checksum"):
        limit(client)
    assert any("daily.feedback" in it.detail for it in client.repair().checks)
    assert "3000" in limit(client).excerpt
