"""The kit's contract, and what a store promises to several clients: of SQLite and PostgreSQL."""

import random
import sqlite3
import threading
from contextlib import ExitStack, closing

import pytest
import trio

import threadnote
from tests.support.postgres import BOTH, store_for
from threadnote.effects.file_lock import LiveFileLock
from threadnote.effects.store import tables
from threadnote.effects.store.migrations import MIGRATIONS, Migration
from threadnote.effects.store.postgres import PostgresStore
from threadnote.effects.store.records import Collection
from threadnote.effects.store.sqlite import SqliteStore
from threadnote.effects.time import LiveTime
from threadnote.pure.encoding import encode
from threadnote.pure.outcome import Success
from threadnote.testing import FakeIds, FakeStore, FakeTime
from threadnote.testing.contracts import StoreContract
from threadnote.testing.contracts.store import WORDS, keys, put

COUNTS = Collection("test.counts", int)
LATER = [*MIGRATIONS, Migration("later", ("CREATE TABLE later (name TEXT)",))]


@pytest.fixture(params=BOTH)
def connect(request, home):
    """Each call gives another client of the same store, as another process would be."""
    url = store_for(request.param)
    with ExitStack() as stack:

        def another(**options):
            if url:
                return stack.enter_context(closing(PostgresStore(url, home, **options)))
            store = SqliteStore(home / "threadnote.db", LiveFileLock(LiveTime()), **options)
            return stack.enter_context(closing(store))

        yield another


class Held:
    """A transaction's function that stops half-way until it is let go."""

    def __init__(self, before, after=lambda tx: Success(None)):
        self.before, self.after = before, after
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, tx):
        self.before(tx)
        self.reached.set()
        assert self.released.wait(120)
        return self.after(tx)

    async def wait(self):
        await trio.to_thread.run_sync(self.reached.wait, abandon_on_cancel=True)


class TestContract(StoreContract):
    @pytest.fixture
    def store(self, connect):
        return connect()


class TestContractInMemory(StoreContract):
    @pytest.fixture
    def store(self):
        return FakeStore()


async def test_clients_that_start_together_create_it_once_and_lose_no_update(connect):
    def add_one(tx):
        return Success(tx.records.put(COUNTS, "n", (tx.records.get(COUNTS, "n") or 0) + 1))

    async def count(store):
        for _ in range(10):
            (await store.write(add_one)).unwrap()

    async with trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(count, connect())
    assert await connect().read(lambda tx: tx.records.get(COUNTS, "n")) == Success(50)


async def test_a_read_is_a_snapshot_and_the_next_sees_the_write(connect):
    reader, writer, seen = connect(), connect(), []
    await writer.write(put("a"))
    held = Held(lambda tx: tx.records.scan(WORDS), lambda tx: seen.extend(tx.records.scan(WORDS)))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(reader.read, held)
        await held.wait()
        await writer.write(put("b"))
        held.released.set()
    assert (seen, await keys(reader)) == (["a"], ["a", "b"])


async def test_while_another_writes_reads_go_on_and_writes_give_up_or_are_cancelled(connect):
    hasty, patient, held = connect(patience=0.1), connect(), Held(put("held"))
    await hasty.write(put("a"))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(connect().write, held)
        await held.wait()
        assert await keys(hasty) == ["a"]
        assert (await hasty.write(put("b"))).failure().code == "store_busy"
        with trio.move_on_after(0.2) as waiting:
            await patient.write(put("c"))
        held.released.set()
    assert waiting.cancelled_caught
    assert isinstance(await patient.write(put("d")), Success)
    assert await keys(hasty) == ["a", "d", "held"]


async def test_a_long_query_can_be_cancelled(connect):
    running, store = threading.Event(), connect()

    def endless(tx):
        running.set()
        tx.sql.rows(
            "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT max(x) FROM n"
        )

    async with trio.open_nursery() as nursery:
        nursery.start_soon(store.read, endless)
        await trio.to_thread.run_sync(running.wait)
        nursery.cancel_scope.cancel()
    assert await keys(store) == []


async def test_a_store_that_a_newer_release_migrated_is_refused_even_while_open(connect):
    old, new = connect(), connect(migrations=LATER)
    await old.write(put("a"))
    assert await keys(new) == ["a"]
    for store in (old, connect()):
        assert (await store.write(put("b"))).failure().code == "store_too_new"
        assert (await store.read(lambda _: None)).failure().code == "store_too_new"
    assert await keys(new) == ["a"]


async def test_a_migration_that_fails_leaves_the_store_as_it_was(connect):
    broken = Migration("broken", ("DELETE FROM records", "this is not SQL"))
    await connect().write(put("a"))
    with pytest.raises(Exception, match="syntax error"):
        await keys(connect(migrations=[*MIGRATIONS, broken]))
    assert await keys(connect()) == ["a"]


def test_copies_know_every_table_and_column():
    with closing(sqlite3.connect(":memory:")) as database:
        for statement in (each for migration in MIGRATIONS for each in migration.statements):
            database.execute(statement)
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table'"
        )
        assert set(columns) == {(t.name, name) for t in tables.TABLES for name in t.key + t.rest}


async def test_the_same_calls_give_the_same_answers_in_both(tmp_path):
    async def session(database):
        chance, clock, answers = random.Random(2), FakeTime(), []
        words = "deploy helm cache redis Größe 缓存 getUserById flaky test port not uses".split()  # noqa: SIM905
        services = {"store": store_for(database), "time": clock, "ids": FakeIds()}
        async with threadnote.open(tmp_path / database, **services) as tn:
            ids, start = [], clock.now()
            for step in range(130):
                await clock.sleep(3600)
                project = chance.choice(["shop", "Shop", "blog", None])
                text = " ".join(chance.choices(words, k=chance.randrange(2, 9)))
                more = {"topic": chance.choice([None, None, *words[:4]]), "tags": [words[step % 3]]}
                answers.append(await tn.remember(text, project=project, **more))
                ids.append(answers[-1].unwrap().id)
                if step % 10 == 9:
                    answers += [
                        await (tn.forget if step == 109 else tn.archive)(chance.choice(ids)),
                        await tn.recall(text, project=project, threshold=0),
                        await tn.recall(
                            text, tags=["helm"], as_of=start + (clock.now() - start) / 2
                        ),
                        await tn.list(project=project, limit=7, offset=2),
                        await tn.list(tags=["cache"], include_archived=True),
                        await tn.history(ids[0]),
                        await tn.stats(),
                    ]
        return [each.map(encode) for each in answers]

    assert await session("postgres") == await session("sqlite")
