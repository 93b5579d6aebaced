"""Records in memory answer as those in SQLite do."""

from contextlib import closing
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from threadnote import Failure, Success
from threadnote.effects.store.migrations import MIGRATIONS
from threadnote.effects.store.records import Collection, Records
from threadnote.effects.store.sqlite_file import Connection, migrate
from threadnote.effects.store.transient import TransientRecords

NUMBERS = Collection("numbers", int)
keys = st.text("ab\t", max_size=2)
limits = st.none() | st.integers(0, 3)
scopes = st.sampled_from([None, "x", "y"])
instants = st.integers(1, 3).map(lambda day: datetime(2026, 1, day, tzinfo=UTC))


def calls(name, *arguments, **options):
    return st.tuples(st.just(name), st.tuples(*arguments), st.fixed_dictionaries(options))


puts = calls("put", keys, st.integers(0, 9), scope=scopes, at=instants)
bound = st.none() | keys
others = st.one_of(
    puts,
    *(calls(name, keys) for name in ("get", "delete", "delete_under")),
    calls("scan", keys, after=bound, before=bound, limit=limits, descending=st.booleans()),
    calls("newest", scopes, limit=limits, offset=st.integers(0, 2)),
)


@given(st.lists(puts, min_size=5), st.lists(others, min_size=10))
def test_the_same_calls_give_the_same_answers(first, then):
    with closing(Connection(None)) as connection:
        migrate(connection, MIGRATIONS)
        both = (TransientRecords(), Records(connection))
        for name, arguments, options in first + then:
            ours, theirs = (getattr(each, name)(NUMBERS, *arguments, **options) for each in both)
            assert repr(ours) == repr(theirs)


def test_a_failed_transaction_keeps_nothing():
    def spoil(records):
        records.delete(NUMBERS, "a")
        records.put(NUMBERS, "b", 2)
        records.put(NUMBERS, "b", 3)
        return Failure("no")

    records = TransientRecords()
    records.transact(lambda each: Success(each.put(NUMBERS, "a", 1)))
    assert records.transact(spoil) == Failure("no")
    assert records.scan(NUMBERS) == {"a": 1}
