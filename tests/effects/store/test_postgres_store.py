"""What only a store on a server has to deal with."""

import sys
from contextlib import asynccontextmanager, closing, suppress
from functools import partial

import pytest
import trio

import threadnote
from tests.support.git import git, make_repository
from tests.support.postgres import PASSWORD, shared_server
from threadnote.effects.store.postgres import PostgresStore
from threadnote.effects.store.postgres_schema import lock_key
from threadnote.effects.store.records import Collection
from threadnote.effects.time import LiveTime, repeat
from threadnote.pure.outcome import Success
from threadnote.pure.schedule import spaced

COUNTS = Collection("test.counts", int)
PIDS = Collection("local.test.pids", int)


@pytest.fixture
def server():
    return shared_server()


def add_one(tx):
    tx.records.put(COUNTS, "n", count := (tx.records.get(COUNTS, "n") or 0) + 1)
    return Success(count)


class Wire:
    """A relay to the server, which can cut a connection at the statement that follows a receipt.

    `cut` is "before" the server has that COMMIT, or "after", when only its answer is lost.
    """

    def __init__(self, server):
        self.server = server
        self.cut = None
        self.stays_down = self.down = False

    @asynccontextmanager
    async def running(self):
        async with trio.open_nursery() as nursery:
            serve = partial(trio.serve_tcp, self._relay, 0, host="127.0.0.1")
            self.port = (await nursery.start(serve))[0].socket.getsockname()[1]
            yield self
            nursery.cancel_scope.cancel()

    async def _relay(self, client):
        if self.down:
            return
        deaf = False

        async def pump(source, target):
            nonlocal deaf
            with suppress(trio.BrokenResourceError):
                async for data in source:
                    if source is client and self.cut and b"COMMIT\0" in data:
                        cut, self.cut, self.down = self.cut, None, self.stays_down
                        if cut == "before":
                            break
                        deaf = True
                    if source is not client and deaf:
                        break
                    await target.send_all(data)
            nursery.cancel_scope.cancel()

        async with (
            await trio.open_tcp_stream("127.0.0.1", self.server.port) as server,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(pump, client, server)
            nursery.start_soon(pump, server, client)


@asynccontextmanager
async def wired_store(server, home, **options):
    async with Wire(server).running() as wire:
        with closing(PostgresStore(server.url(port=wire.port), home, **options)) as store:
            assert await store.write(add_one) == Success(1)
            # On a new connection, COMMIT is spelled out for the relay to see.
            store.close()
            yield wire, store


@pytest.mark.parametrize(("cut", "runs"), [("before", 2), ("after", 1)])
async def test_a_connection_lost_at_the_commit_neither_loses_nor_doubles(server, home, cut, runs):
    ran = []
    async with wired_store(server, home) as (wire, store):
        wire.cut = cut
        assert await store.write(lambda tx: ran.append(1) or add_one(tx)) == Success(2)
        assert (wire.cut, len(ran)) == (None, runs)
        assert await store.write(add_one) == Success(3)


async def test_a_commit_whose_fate_cannot_be_learned_is_reported_as_such(server, home):
    async with wired_store(server, home, patience=0.3) as (wire, store):
        wire.cut, wire.stays_down = "after", True
        assert "may or may not have been stored" in (await store.write(add_one)).failure().message
        assert "may or may not" not in (await store.write(add_one)).failure().message
        wire.down = False
        assert await store.write(add_one) == Success(3)


@pytest.mark.parametrize("state", ["serialization_failure", "deadlock_detected"])
async def test_a_transaction_that_the_server_aborts_is_run_again(server, home, state):
    ran = []

    def unlucky(tx):
        ran.append(add_one(tx))
        if len(ran) < 3:
            tx.sql.run(f"DO $$ BEGIN RAISE {state}; END $$")
        return ran[-1]

    with closing(PostgresStore(server.url(), home)) as store:
        assert await store.write(unlucky) == Success(1)
        assert (len(ran), await store.write(add_one)) == (3, Success(2))


async def test_connections_are_reused_and_replaced_when_they_die(server, home):
    def backend(tx):
        return tx.sql.rows("SELECT pg_backend_pid()")[0][0]

    with closing(PostgresStore(server.url(), home)) as store:
        first = await store.read(backend)
        assert await store.write(lambda tx: Success(backend(tx))) == first
        server.sql(f"SELECT pg_terminate_backend({first.unwrap()}, 60000)")
        assert (await store.read(backend)).unwrap() != first.unwrap()


async def test_cancellation_reaches_the_server(server, home):
    async def sleepers_become(count):
        async def look():
            return server.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

        found = await repeat(LiveTime(), spaced(0.02, total=60), look, lambda it: it == [(count,)])
        assert found == [(count,)]

    with closing(PostgresStore(server.url(), home)) as store:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(store.read, lambda tx: tx.sql.rows("SELECT pg_sleep(600)"))
            await sleepers_become(1)
            nursery.cancel_scope.cancel()
        await sleepers_become(0)


async def test_a_write_on_one_machine_is_seen_by_the_next_recall_on_another(server, tmp_path):
    url = server.url()
    async with (
        threadnote.open(tmp_path / "a", store=url) as one,
        threadnote.open(tmp_path / "b", store=url) as other,
    ):
        for number in range(110):
            writer, reader = (one, other) if number % 3 else (other, one)
            note = (await writer.remember(f"The code word is word{number}x")).unwrap()
            assert (await reader.recall(f"word{number}x")).unwrap().results[0].id == note.id
    assert not list(tmp_path.rglob("*.db"))


async def test_reserving_skips_what_others_have_and_waits_for_no_lock(server, tmp_path):
    url, keys = server.url(), ["e", "d", "c", "b", "a"]

    def put(tx, *keys):
        return Success([tx.records.put(COUNTS, key, 0) for key in keys])

    with (
        closing(PostgresStore(url, tmp_path / "one")) as one,
        closing(PostgresStore(url, tmp_path / "other")) as other,
        server.connect(url) as rival,
    ):
        await one.write(lambda tx: put(tx, *keys))
        with rival.transaction():
            rival.execute("SELECT pg_advisory_xact_lock(%s)", [lock_key(url.partition("=")[2])])
            rival.execute("SELECT FROM records WHERE key = 'e' FOR UPDATE")
            assert await one.reserve(COUNTS.name, ["gone", *keys], 2) == Success(["d", "c"])
        # As if a minute had passed for one, and as if none passed at all for the other.
        rival.execute("UPDATE records SET at = at - 60000000 WHERE key = 'd'")
        rival.execute(
            "UPDATE records SET at = extract(epoch FROM now()) * 1e6 + 4e6 WHERE key = 'c'"
        )
        assert await other.reserve(COUNTS.name, keys, 9) == Success(["e", "d", "b", "a"])
        await one.write(lambda tx: put(tx, "a"))
        assert await one.reserve(COUNTS.name, ["a"], 9) == Success(["a"])


async def test_local_records_belong_to_their_home(server, tmp_path):
    def look(tx):
        raw = [(each.collection, each.body) for each in tx.records.each_raw()]
        return tx.records.scan(PIDS), tx.records.in_other_homes(PIDS, "pid"), raw

    url = server.url()
    for name, pid in (("a", 1), ("b", 2)):
        with closing(PostgresStore(url, tmp_path / name)) as store:
            await store.write(lambda tx, pid=pid: Success(tx.records.put(PIDS, "pid", pid)))
    (tmp_path / "a").rename(tmp_path / "moved")
    with closing(PostgresStore(url, tmp_path / "moved")) as store:
        assert await store.read(look) == Success(({"pid": 1}, [2], [(PIDS.name, "1")]))


async def test_one_path_on_two_machines_may_be_two_projects(server, tmp_path):
    url, repo, projects = server.url(), make_repository(tmp_path / "app"), []
    for home, owner in (("a", "ann"), ("b", "bob"), ("c", "ann")):
        git(repo, "config", "remote.origin.url", f"https://example.com/{owner}/app.git")
        async with threadnote.open(tmp_path / home, store=url) as tn:
            projects.append((await tn.remember("A note", cwd=tmp_path / "app")).unwrap().project)
    assert projects[0] == projects[2] == "app" != projects[1]


async def test_another_programs_schema_is_left_alone_and_ours_is_never_dropped(server, home):
    server.sql("CREATE SCHEMA theirs; CREATE TABLE theirs.notes (x int)")
    with closing(PostgresStore(server.url("theirs"), home)) as store:
        assert "another program's tables" in (await store.write(add_one)).failure().message
    with closing(PostgresStore(server.url(), home)) as store:
        await store.write(add_one)
        assert "other machines" in (await store.destroy()).failure().message
        assert await store.write(add_one) == Success(2)


def test_a_key_too_long_for_an_index_is_refused_clearly(server, home):
    noise = "".join(chr(0x4E00 + number * 7919 % 20000) for number in range(1900))
    with threadnote.open_sync(home, store=server.url()) as tn:
        with pytest.raises(threadnote.ThreadnoteError, match="Shorten the id"):
            tn.remember("A note", external_id=noise)
        assert tn.list().total == 0


def test_the_variable_chooses_the_store_and_the_argument_overrides_it(server, cli, monkeypatch):
    monkeypatch.setenv("THREADNOTE_STORE", url := server.url())
    cli.json("remember", "Deploys go through helm")
    assert server.sql("SELECT count(*) FROM notes", url) == [(1,)]
    with threadnote.open_sync(cli.home, store=server.url()) as tn:
        assert tn.list().total == 0
    assert PASSWORD not in cli("doctor").output


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tester:sesame@{server}/postgres",
        "postgresql://tester@{server}/postgres?password=sesame",
        "postgresql://tester:open@sesame@{server}/postgres",
        "postgresql://tester:open/sesame@{server}/postgres",
        "postgresql://tester:open?sesame@{server}/postgres",
        "postgresql://tester:sesame%zz@{server}/postgres",
        "postgresql://tester:sesame@{server}/postgres?nonsense=1",
        "postgresql://tester:sesame@{server}/postgres?schema=a;b",
        "postgresql://tester:sesame",
        "postgresql+psycopg://tester:sesame@{server}/postgres",
        "host=127.0.0.1 password=sesame",
    ],
)
def test_no_password_reaches_an_error_or_a_log(server, cli, monkeypatch, tmp_path, url):
    url = url.format(server=f"127.0.0.1:{server.port}")
    cli.json("remember", "A note")
    results = [cli("copy-store", cli.home, url), cli("copy-store", url, tmp_path / "copy")]
    monkeypatch.setenv("THREADNOTE_STORE", url)
    results += [cli("recall", "x"), cli("remember", "x", "--json"), cli("doctor")]
    assert all(each.exit_code and "sesame" not in each.output for each in results), results
    for path in tmp_path.rglob("*"):
        assert "sesame" not in path.name and not (path.is_file() and b"sesame" in path.read_bytes())


def test_without_the_driver_the_error_says_how_to_install_it(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with (
        pytest.raises(threadnote.ThreadnoteError, match=r"pip install 'threadnote\[postgres]'"),
        threadnote.open_sync(home, store="postgresql://db.invalid/notes"),
    ):
        pass
