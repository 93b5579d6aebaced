"""What every Store promises to one client."""

import random
from collections.abc import Callable
from pathlib import Path

import pytest
import trio

from threadnote import client
from threadnote.effects.store import tables
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Store, Transaction
from threadnote.effects.store.sqlite import FILE_NAME, SqliteStore
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.testing.services import FakeFileLock

WORDS = Collection("test.words", str)


def put(*keys: str) -> Callable[[Transaction], Success[None]]:
    def work(tx: Transaction) -> Success[None]:
        for key in keys:
            tx.records.put(WORDS, key, "word")
        return Success(None)

    return work


async def keys(store: Store, prefix: str = "") -> list[str]:
    return list((await store.read(lambda tx: tx.records.scan(WORDS, prefix))).unwrap())


@pytest.mark.trio
class StoreContract:
    """Needs a fixture `store`: one that has never been used, and that the fixture closes."""

    async def test_tasks_lose_no_update_and_see_no_half_of_one(self, store: Store) -> None:
        def add_a_pair(tx: Transaction) -> Success[None]:
            count = tx.records.count(WORDS)
            return put(f"{count}a", f"{count}b")(tx)

        async def take_turns() -> None:
            for _ in range(10):
                assert await store.write(add_a_pair) == Success(None)
                assert len(await keys(store)) % 2 == 0

        async with trio.open_nursery() as nursery:
            for _ in range(5):
                nursery.start_soon(take_turns)
        assert len(await keys(store)) == 100

    async def test_a_failure_or_a_bug_keeps_nothing(self, store: Store) -> None:
        def refuse(tx: Transaction) -> Failure[Invalid]:
            put("a")(tx)
            return invalid("x", "no")

        def crash(tx: Transaction) -> Success[None]:
            put("b")(tx)
            raise ZeroDivisionError

        assert (await store.write(refuse)).failure().code == "invalid"
        with pytest.raises(ZeroDivisionError):
            await store.write(crash)
        await store.write(put("c"))
        assert await keys(store) == ["c"]

    async def test_keys_may_hold_any_character_and_are_ordered_by_their_bytes(
        self, store: Store
    ) -> None:
        chance = random.Random(1)
        letters = "\0\x01\x02\t ?$%\\'aAbB_é😀"
        names = {"".join(chance.choices(letters, k=chance.randrange(4))) for _ in range(400)}
        await store.write(put(*names))
        for prefix in ("", *letters):
            assert await keys(store, prefix) == sorted(it for it in names if it.startswith(prefix))

    async def test_a_write_may_be_larger_than_any_buffer(self, store: Store) -> None:
        def fill(tx: Transaction) -> Success[None]:
            for number in range(1500):
                tx.records.put(WORDS, str(number), "é" * (2_000_000 if number % 500 == 0 else 1))
            return Success(None)

        await store.write(fill)
        found = await store.read(lambda tx: tx.records.get_many(WORDS, map(str, range(1500))))
        assert sum(map(len, found.unwrap().values())) == 6_000_000 + 1497

    async def test_examining_makes_no_store_and_care_keeps_its_content(self, store: Store) -> None:
        assert await store.examine() == await store.examine() == Success(None)
        await store.write(put("a"))
        assert [await store.purge(), await store.reindex()] == [Success(None)] * 2
        report = (await store.examine()).unwrap()
        assert report is not None
        assert (report.size > 0, report.faults, await keys(store)) == (True, (), ["a"])

    async def test_a_backup_is_a_sqlite_file_that_serves_as_a_home(
        self, store: Store, tmp_path: Path
    ) -> None:
        async with client.open(tmp_path / "home", store=store) as tn:
            await tn.remember("Deploys use kubectl", topic="deploys")
            note = (await tn.remember("Deploys use helm", topic="deploys")).unwrap()
            (await tn.env.store.copy_to(tmp_path / FILE_NAME)).unwrap()
        async with client.open(
            tmp_path, store=SqliteStore(tmp_path / FILE_NAME, FakeFileLock())
        ) as tn:
            assert (await tn.recall("helm")).unwrap().results[0].id == note.id
            assert len((await tn.history(note.id)).unwrap().revisions) == 2

    async def test_a_forgotten_note_is_in_no_table(self, store: Store, tmp_path: Path) -> None:
        def everything(tx: Transaction) -> str:
            return repr([list(tables.pages(tx, table)) for table in tables.TABLES])

        async with client.open(tmp_path / "home", store=store) as tn:
            await tn.remember("The horse is brown")
            note = (await tn.remember("The zebra is striped", tags=["zebra"])).unwrap()
            assert "zebra" in (await tn.env.store.read(everything)).unwrap()
            assert (await tn.forget(note.id)).unwrap().warnings == ()
            assert "zebra" not in (await tn.env.store.read(everything)).unwrap()
