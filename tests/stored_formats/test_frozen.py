"""What a release stored opens, whole, today. `make.py` says how the frozen stores are made."""

import json
import lzma
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from tests.stored_formats import contents
from tests.stored_formats.contents import differences, in_transaction, notes_in, records_in
from tests.stored_formats.release_flow import EVERY_KIND_OF_VALUE, graph
from tests.support.git import git, make_repository, write
from tests.support.postgres import BOTH, shared_server
from threadnote.effects.store.migrations import MIGRATIONS
from threadnote.effects.store.postgres import PostgresStore
from threadnote.effects.store.salvage import damaged_rows
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.pure.encoding import encode
from threadnote.workflow import Manager, thaw

FIXTURES = sorted(contents.FROZEN.iterdir())
FREEZE = "Freeze today's format with: python -m tests.stored_formats.make"


def expected_of(fixture):
    return json.loads(lzma.decompress((fixture / contents.EXPECTED).read_bytes()))


@pytest.fixture(params=FIXTURES, ids=lambda fixture: fixture.name)
def fixture(request):
    return request.param


@pytest.fixture
def then(fixture):
    return expected_of(fixture)


@pytest.fixture
def sandbox(then):
    return contents.sandbox_at(datetime.fromisoformat(then["now"]))


@pytest.fixture(params=BOTH)
def store(request, fixture, home):
    """The services that open the frozen store from `home`."""
    if request.param == "sqlite":
        contents.thaw_store(fixture, home)
        return {}
    contents.make_home(home)
    return {"store": PostgresStore(contents.thaw_dump(fixture, shared_server()), home)}


@pytest.fixture
def old(sandbox, home, store):
    with sandbox.open_sync(home, **store) as tn:
        yield tn


@pytest.fixture
def unpacked(fixture, sandbox, home):
    with sandbox.open_sync(home) as tn:
        tn.import_pack(fixture / contents.PACK)
        yield tn


def assert_same_answers(tn, then):
    for method, arguments, answer in then["answers"]:
        assert [*differences(answer, encode(getattr(tn, method)(**arguments)), method)] == []


def assert_same_first_hits(tn, recalls):
    for arguments, start in recalls:
        assert tn.recall(**arguments).results[0].excerpt.startswith(start), arguments


def test_a_store_has_every_note_version_and_record(old, then):
    assert [*differences(then["notes"], in_transaction(old, notes_in))] == []
    assert [*differences(then["records"], in_transaction(old, records_in))] == []


def test_a_store_has_no_damaged_row(old):
    assert in_transaction(old, damaged_rows) == []


def test_a_store_gives_the_same_answers(old, then):
    assert_same_answers(old, then)
    assert_same_first_hits(old, then["recalls"])


def test_a_store_takes_writes_and_can_be_repaired(old, then):
    old.remember("Carts last a month", project="shop", topic="cart")
    old.repair()
    assert_same_first_hits(old, [({"query": "how long do carts last?"}, "Carts last a month")])
    assert len(in_transaction(old, notes_in)) == len(then["notes"])


def test_old_fingerprints_still_tell_changed_code_from_unchanged(old, then, tmp_path):
    files = then["repository"]["files"]
    shop = make_repository(tmp_path / "shop", files)
    git(shop, "remote", "add", "origin", then["repository"]["origin"])

    def changed():
        note = old.recall("totals rounded to cents", cwd=shop, mode="lexical").results[0]
        cited = old.read(note.id, cwd=shop).evidence
        return [each.cite for each in cited if each.state != "fresh" and "test:" not in each.cite]

    assert changed() == []
    write(shop, {"cart.py": files["cart.py"].replace(", 2)", ", 3)")})
    assert changed() == ["cart.py", "cart.py::total"]


@pytest.mark.parametrize("run_id", ["paused", "crashed", "queued", "forked"])
async def test_an_unfinished_run_resumes(sandbox, home, store, run_id):
    sandbox.time.jump(3600)
    async with sandbox.open(home, **store) as tn:
        manager = Manager(graph, tn, services={"next_ticket": "second"})
        assert (await manager.resume(run_id)).unwrap().status == "paused"
        end = (await manager.resume(run_id, answer="yes")).unwrap()
    data = thaw(end.ctx.data)
    assert (end.status, data["builds"], data["values"]) == ("completed", 1, EVERY_KIND_OF_VALUE)
    # Only the paused run had opened its ticket, which must not be opened again.
    assert data["approval"] == ["first" if run_id == "paused" else "second", "yes"]


def test_a_pack_has_every_note_version_and_portable_record(unpacked, then):
    portable = {name: it for name, it in then["records"].items() if not name.startswith("local.")}
    assert [*differences(then["notes"], in_transaction(unpacked, notes_in))] == []
    assert [*differences(portable, in_transaction(unpacked, records_in))] == []


def test_a_pack_gives_the_same_answers(unpacked, then):
    assert_same_answers(unpacked, then)
    assert_same_first_hits(
        unpacked, [it for it in then["recalls"] if it[0].get("mode") != "hybrid"]
    )


def test_no_stored_field_is_gone_or_has_another_default_or_fewer_choices(then):
    today = contents.stored_fields()
    for path, facts in then["fields"].items():
        assert path in today
        assert set(facts.pop("choices")) <= set(today[path]["choices"]), path
        assert [*differences(facts, today[path], path)] == []


def test_the_newest_fixture_has_todays_tables_and_every_collection(home):
    contents.thaw_store(FIXTURES[-1], home)
    with closing(sqlite3.connect(home / FILE_NAME)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),), FREEZE
    held = expected_of(FIXTURES[-1])["records"]
    assert [name for name in contents.declared_collections() if name not in held] == [], FREEZE
