"""The index's laws, on real SQLite, with sizes made small so that seals and pages come often."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from threadnote.effects.store import index as index_module
from threadnote.effects.store import index_snapshot
from threadnote.effects.store.index import SCHEMA, Index, IndexCache
from threadnote.effects.store.sqlite_file import Connection
from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.journal import Change
from threadnote.pure.memory.note import Note
from threadnote.pure.search.fusion import fuse
from threadnote.pure.search.query import parse
from threadnote.pure.search.shortlist import shortlist
from threadnote.pure.search.terms import packed_terms
from threadnote.pure.search.tuning import TUNING
from threadnote.pure.search.view import Scope

START = datetime(2026, 1, 1, tzinfo=UTC)
NOW = START + timedelta(days=60)
SCOPES = [
    Scope(),
    Scope(projects=frozenset(["p"])),
    Scope(include_archived=True),
    Scope(as_of=to_microseconds(START + timedelta(days=4))),
]
FIELDS = st.fixed_dictionaries(
    {
        "text": st.lists(
            st.sampled_from(["Ann:", "red", "green", "blue", "why?"]), min_size=1, max_size=5
        ).map(" ".join)
    },
    optional={
        "project": st.sampled_from([None, "p", "q"]),
        "status": st.sampled_from(["active", "archived"]),
        "session": st.sampled_from([None, "s", "t"]),
        "tags": st.sampled_from([(), ("blue",)]),
        "valid_to": st.sampled_from([None, START + timedelta(days=30)]),
    },
)
IDS = st.sampled_from(["a", "b", "c", "d", "longer"])
STEPS = st.tuples(
    st.sampled_from(["write"] * 4 + ["roll back", "erase"]),
    st.lists(st.tuples(IDS, FIELDS), min_size=1, max_size=3),
)


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(index_module, "MAX_LOOSE", 3)
    monkeypatch.setattr(index_module, "PAGE_POSTINGS", 8)
    monkeypatch.setattr(index_snapshot, "PAGE_POSTINGS", 8)


def database(path=None):
    connection = Connection(path)
    for statement in SCHEMA:
        connection.run(statement)
    return closing(connection)


def note(note_id, text, day=0, **fields):
    at = START + timedelta(days=day)
    return Note(
        id=note_id,
        uri=f"x://y/{note_id}",
        text=text,
        title="",
        created_at=at,
        updated_at=at,
        **fields,
    )


def added(*notes):
    return [Change(None, each) for each in notes]


def ranking(index, query, scope=SCOPES[0], now=NOW):
    reader = index.reader()
    view = reader.view(scope, to_microseconds(now))
    found = shortlist(reader, view, fuse(reader, view, parse(query, now.date()), None, TUNING), 10)
    return [(each.id, each.version, each.score) for each in found.candidates]


def ids(*args, **kwargs):
    return [note_id for note_id, _, _ in ranking(*args, **kwargs)]


def everything(index):
    return [ranking(index, query, scope) for scope in SCOPES for query in ("red blue", "Ann green")]


def built(changes):
    with database() as sql:
        index = Index(sql, IndexCache())
        index.add(changes)
        return everything(index)


@given(st.lists(STEPS, max_size=10))
def test_the_index_after_any_edits_equals_a_rebuilt_one(steps):
    history: dict[str, list[Note]] = {}
    with database() as sql:
        index = Index(sql, IndexCache())
        for day, (action, edits) in enumerate(steps):
            after, changes = {name: [*versions] for name, versions in history.items()}, []
            for name, fields in edits:
                before = after[name][-1] if name in after else None
                base = evolve(before, version=before.version + 1) if before else note(name, "")
                new = evolve(base, updated_at=START + timedelta(days=day), **fields)
                after.setdefault(name, []).append(new)
                changes.append(Change(before, new))
            with sql.transaction("BEGIN"):
                if action == "erase":
                    index.erase(history.pop(edits[0][0], []))
                else:
                    index.add(changes)
                everything(index)  # So that the cache sees what may be rolled back.
                if action != "roll back":
                    sql.raw.commit()
            history = after if action == "write" else history
        replayed = [it for notes in history.values() for it in map(Change, [None, *notes], notes)]
        assert everything(index) == everything(Index(sql, IndexCache())) == built(replayed)


@given(st.lists(FIELDS, max_size=14), st.randoms(use_true_random=False))
def test_ranking_ignores_insertion_order(rows, random):
    notes = [note(f"n{day}", day=day / 4, **fields) for day, fields in enumerate(rows)]
    assert built(added(*notes)) == built(added(*random.sample(notes, len(notes))))


def test_a_reader_on_an_old_snapshot_shares_the_cache_with_one_on_a_new(tmp_path):
    sqlite3.connect(path := tmp_path / "db").close()
    cache = IndexCache()
    with database(path) as writer, closing(Connection(path)) as reader:
        writer.rows("PRAGMA journal_mode = WAL")
        new, old = Index(writer, cache), Index(reader, cache)
        new.add(added(*[note(f"n{day}", f"red word{day}", day) for day in range(5)]))
        with reader.transaction("BEGIN"):
            old.reader()
            new.erase([note("n4", "red word4")])
            new.add(added(note("late", "red", 9)))
            assert ids(new, "red") == ["late", "n3", "n2", "n1", "n0"]
            assert ids(old, "red") == ["n4", "n3", "n2", "n1", "n0"]
            assert ids(new, "word4") == []


def test_erasing_leaves_no_term_or_id_of_any_version():
    first = note("gone", "zebra red")
    second = evolve(first, text="okapi red", version=2)
    with database() as sql:
        index = Index(sql, IndexCache())
        index.add([*added(first, *[note(name, "red") for name in "abc"])])
        index.add([Change(first, second)])

        def traces():
            data = b"".join(row[0] for row in sql.rows("SELECT data FROM index_segments"))
            return [it in data for it in (packed_terms("zebra"), packed_terms("okapi"), b"gone")]

        assert all(traces())
        index.erase([first, second])
        assert not any(traces())
        assert sorted(ids(index, "red")) == ["a", "b", "c"]


def test_a_change_that_the_index_does_not_hold_writes_nothing():
    with database() as sql:
        index, first = Index(sql, IndexCache()), note("a", "red")
        index.add(added(first))
        written = sql.raw.total_changes
        index.add([Change(first, evolve(first, references=("x",), version=2))])
        assert sql.raw.total_changes == written


def test_a_kept_view_notices_a_term_of_validity_begin_and_end():
    hours = [NOW + timedelta(hours=hour) for hour in range(5)]
    with database() as sql:
        index = Index(sql, IndexCache())
        index.add(added(note("a", "red", valid_from=hours[1], valid_to=hours[3])))
        found = [ids(index, "red", now=hours[hour]) for hour in (0, 1, 2, 3, 2, 0)]
        assert found == [[], ["a"], ["a"], [], ["a"], []]


def test_of_many_equal_matches_the_newest_come_first():
    with database() as sql:
        index = Index(sql, IndexCache())
        index.add(added(*[note(f"n{n}", f"red n{n}", n / 1000) for n in range(400)][::-1]))
        assert ids(index, "red") == [f"n{n}" for n in range(399, 389, -1)]


def test_segments_stay_logarithmically_few():
    with database() as sql:
        index = Index(sql, IndexCache())
        for number in range(255):
            index.add(added(note(f"n{number}", "red")))
        assert sql.rows("SELECT count(*) FROM index_segments WHERE loose = 0")[0][0] <= 6


def test_similar_notes_are_active_of_the_same_project_or_global_and_share_enough():
    text = "deploys use helm charts from the release bucket"
    with database() as sql:
        index, subject = Index(sql, IndexCache()), note("subject", text, project="p")
        others = [
            note("same", text + " only", project="p"),
            note("global", "deploys use helm charts"),
            note("foreign", text, project="q"),
            note("archived", text, project="p", status="archived"),
            note("slight", "the bucket leaks water onto every floor", project="p"),
        ]
        index.add(added(*others))
        assert index.similar(subject, 5) == ["same", "global"]
        index.add(added(subject))
        assert index.similar(subject, 1) == ["same"]
