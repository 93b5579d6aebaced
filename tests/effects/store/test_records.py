from datetime import UTC, datetime

import pytest
from attrs import frozen

import threadnote
from tests.support.postgres import BOTH, store_for
from threadnote.effects.store.records import Collection
from threadnote.pure.outcome import Success


@frozen
class Card:
    text: str
    marks: tuple[int, ...] = ()


CARDS = Collection("test.cards", Card)
OTHERS = Collection("test.others", Card)


@pytest.fixture(params=BOTH)
async def tn(request, home, clock):
    async with threadnote.open(home, time=clock, store=store_for(request.param)) as client:
        yield client


async def within(tn, work):
    return (await tn.env.store.write(lambda tx: Success(work(tx.records)))).unwrap()


async def test_records_come_back_as_they_went_in_and_collections_stay_apart(tn):
    await within(tn, lambda records: records.put(CARDS, "k", Card("é\0", (1, 2))))
    assert await within(tn, lambda records: records.get(CARDS, "k")) == Card("é\0", (1, 2))
    assert await within(tn, lambda records: records.get(OTHERS, "k")) is None


async def test_scans_take_prefixes_literally_and_respect_bounds(tn):
    names = ["a%", "a/1", "a/2", "a/3", "a/😀", "b/1"]
    await within(tn, lambda records: [records.put(CARDS, name, Card(name)) for name in names])

    async def scan(*prefix, **options):
        return list(await within(tn, lambda records: records.scan(CARDS, *prefix, **options)))

    assert await scan("a%") == ["a%"]
    assert await scan("a/") == ["a/1", "a/2", "a/3", "a/😀"]
    assert await scan("a/", after="a/1", before="a/3") == ["a/2"]
    assert await scan("a/", descending=True, limit=1) == ["a/😀"]
    assert await within(tn, lambda records: records.delete_under(CARDS, "a/")) == 4
    assert await scan() == ["a%", "b/1"]


async def test_newest_pages_through_a_scope(tn):
    def fill(records):
        for day, scope in enumerate("xyxx", start=1):
            records.put(
                CARDS, f"k{day}", Card(""), scope=scope, at=datetime(2026, 1, day, tzinfo=UTC)
            )

    await within(tn, fill)
    page = await within(tn, lambda records: records.newest(CARDS, "x", limit=2, offset=1))
    assert list(page) == ["k3", "k1"]
    assert await within(tn, lambda records: records.count(CARDS, scope="x")) == 3


async def test_forgetting_a_note_deletes_the_records_about_it(tn):
    note = (await tn.remember("quoted")).unwrap()
    await within(tn, lambda records: records.put(CARDS, "about", Card(""), about=[note.id]))
    await within(tn, lambda records: records.put(CARDS, "apart", Card("")))
    assert list(await within(tn, lambda records: records.about(CARDS, [note.id]))) == ["about"]
    await tn.forget(note.id)
    assert list(await within(tn, lambda records: records.scan(CARDS))) == ["apart"]
