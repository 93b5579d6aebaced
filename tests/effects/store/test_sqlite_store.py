import sqlite3
import stat
import threading
from contextlib import closing

import pytest
import trio

import threadnote
from threadnote.effects.file_lock import LiveFileLock
from threadnote.effects.store.migrations import MIGRATIONS, Migration
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import QuickRead
from threadnote.effects.store.sqlite import SqliteStore
from threadnote.effects.time import LiveTime
from threadnote.pure.outcome import Success

WORDS = Collection("test.words", str)


def store_at(home, **options):
    return closing(SqliteStore(home / "threadnote.db", LiveFileLock(LiveTime()), **options))


def put(key):
    return lambda tx: Success(tx.records.put(WORDS, key, "word"))


async def keys(store):
    return list((await store.read(lambda tx: tx.records.scan(WORDS))).unwrap())


def files_of(home):
    return {path.name: path.read_bytes() for path in home.iterdir()}


async def test_files_are_private_to_the_user(tn, home):
    await tn.remember("private")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [home, *home.iterdir()]}
    assert "threadnote.db-wal" in modes
    assert {name: mode for name, mode in modes.items() if mode & 0o077} == {}


async def test_a_store_from_a_newer_version_is_refused_untouched(home):
    with store_at(home, migrations=[*MIGRATIONS, Migration("later", ())]) as newer:
        await newer.write(put("a"))
    before = files_of(home)
    with store_at(home) as store:
        assert (await store.write(put("b"))).failure().code == "store_too_new"
    with pytest.raises(threadnote.ThreadnoteError, match="upgrade threadnote"):
        async with threadnote.open(home):
            pass
    assert files_of(home) == before


@pytest.mark.parametrize("stranger", ["garbage", "database"])
async def test_a_file_that_is_not_our_store_is_refused_untouched(home, stranger):
    home.mkdir()
    if stranger == "garbage":
        (home / "threadnote.db").write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(home / "threadnote.db")) as other:
            other.execute("CREATE TABLE theirs (x)")
    before = files_of(home)
    with store_at(home) as store:
        assert (await store.write(put("a"))).failure().code == "store_damaged"
    assert files_of(home) == before


async def test_a_home_that_is_a_file_is_reported(home):
    home.write_text("in the way")
    with store_at(home) as store:
        assert (await store.write(put("a"))).failure().code == "store_unavailable"


async def test_a_home_may_have_any_characters_in_its_path(tmp_path):
    with store_at(tmp_path / "a b?mode=ro#é%20") as store:
        await store.write(put("a"))
        assert await keys(store) == ["a"]
        assert store.path.exists()


@pytest.fixture
def stopwatch(monkeypatch):
    """The seconds that the store sees pass. Only a test moves it."""
    seconds = [0.0]
    monkeypatch.setattr("threadnote.effects.store.sqlite.perf_counter", lambda: seconds[0])
    return seconds


async def test_a_brief_read_skips_the_worker_only_while_such_reads_are_quick(home, stopwatch):
    async def ran_here(seconds=0.0, applies=True):
        def work(_):
            stopwatch[0] += seconds
            return threading.get_ident()

        return (
            await store.read(QuickRead(work, lambda _: applies))
        ).unwrap() == threading.get_ident()

    with store_at(home) as store:
        assert [await ran_here(), await ran_here()] == [False, True]
        assert [await ran_here(1), await ran_here(1), await ran_here()] == [True, False, False]
        assert [await ran_here(), await ran_here(applies=False)] == [True, False]


async def test_a_brief_read_fails_and_is_cancelled_like_any_other(home, stopwatch):
    quick = QuickRead(lambda _: None, lambda _: True)
    with store_at(home) as store:
        await store.read(quick)
        with pytest.raises(ZeroDivisionError):
            await store.read(QuickRead(lambda _: 1 / 0, lambda _: True))
        await store.read(quick)
        with trio.CancelScope() as scope:
            scope.cancel()
            await store.read(quick)
        assert scope.cancelled_caught
        with store_at(home, migrations=[*MIGRATIONS, Migration("later", ())]) as newer:
            await newer.write(put("a"))
        assert (await store.read(quick)).failure().code == "store_too_new"


async def test_a_recall_never_runs_the_model_on_trios_thread(sandbox, home, stopwatch, monkeypatch):
    threads, embed = set(), sandbox.embedder.embed
    monkeypatch.setattr(
        sandbox.embedder, "embed", lambda texts: threads.add(threading.get_ident()) or embed(texts)
    )
    async with sandbox.open(home) as tn:
        await tn.remember("Deploys go through helm")
        await tn.recall("helm")
        await tn.embeddings_install()
        threads.clear()
        assert [(await tn.recall("helm")).unwrap().mode for _ in range(2)] == ["hybrid"] * 2
    assert threads
    assert threading.get_ident() not in threads
