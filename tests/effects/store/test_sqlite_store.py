import sqlite3
import stat
from contextlib import closing

import pytest

import threadnote
from threadnote.effects.file_lock import LiveFileLock
from threadnote.effects.store.migrations import MIGRATIONS, Migration
from threadnote.effects.store.records import Collection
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
