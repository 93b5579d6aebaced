"""A full disk, a read-only home and a damaged file. The faults are real: nothing is patched."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import settings

import threadnote
from tests.support.cli import EXECUTABLE
from threadnote import Failure, Success
from threadnote.effects.store.sqlite import FILE_NAME

# It fills the disk with notes, frees some room, and goes on. It prints what it saw.
FILLER = """
import json, pathlib, resource, sys, threadnote
home, kept = pathlib.Path(sys.argv[1]), {}
with threadnote.open_sync(home) as tn:
    (home / "ballast").write_bytes(bytes(250_000))
    try:
        while True:
            text = f"note{len(kept)} " + "filler " * 300
            kept[tn.remember(text).id] = text
    except threadnote.ThreadnoteError as error:
        refusal = error.failure
    while_full = tn.list().total, tn.recall("note0").results[0].id
    (home / "ballast").unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    kept[tn.remember("room again").id] = "room again"
with threadnote.open_sync(home) as tn:
    seen = {it.id: tn.read(it.id).text for it in tn.list(limit=500).memories}
    print(json.dumps([refusal.code, refusal.message, while_full, kept, seen, tn.repair().ok]))
"""


def on_a_tiny_disk(folder):
    """Words that run a program with 1 MB of tmpfs at `folder`, which only that program sees."""
    mount = 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder]
    if not shutil.which("unshare") or subprocess.run([*words, "true"]).returncode:
        pytest.skip("this system gives a user no mounts of their own")
    return words


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))


@pytest.mark.parametrize("limit", ["disk", "quota"])
def test_a_full_disk_loses_nothing_and_says_so_until_there_is_room(home, limit):
    home.mkdir()
    done = subprocess.run(
        [*(on_a_tiny_disk(home) if limit == "disk" else []), sys.executable, "-c", FILLER, home],
        preexec_fn=limit_file_size if limit == "quota" else None,
        stdout=subprocess.PIPE,
        check=True,
    )
    code, message, while_full, kept, seen, sound = json.loads(done.stdout)
    assert (code, str(home) in message, "disk has room" in message) == ("store_unavailable", 1, 1)
    assert while_full == [len(kept) - 1, next(iter(kept))]
    assert (seen, sound) == (kept, True)


@pytest.fixture
def as_a_user(home):
    """Runs a command on `home`. Root ignores permissions, so it first gives up that power."""
    words = []
    if os.geteuid() == 0:
        words = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if not shutil.which("setpriv") or subprocess.run([*words, "true"]).returncode:
            pytest.skip("root cannot give up its power over permissions here")
    return lambda *command: subprocess.run(
        [*words, *EXECUTABLE, "--home", home, *command], capture_output=True, text=True
    )


def make_read_only(home):
    for path in (home, *home.rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)


def test_a_read_only_home_can_be_read_and_refuses_writes_clearly(home, as_a_user):
    with threadnote.open_sync(home, store="") as tn:
        tn.remember("Deploys go through helm")
    make_read_only(home)
    before = (home / FILE_NAME).read_bytes()
    recalled, refused = as_a_user("recall", "helm"), as_a_user("remember", "Carts last 2 hours")
    assert (recalled.returncode, "Deploys go through helm" in recalled.stdout) == (0, True)
    assert (refused.returncode, "Check that it can be written" in refused.stderr) == (1, True)
    assert "write access" in as_a_user("doctor").stdout
    assert (home / FILE_NAME).read_bytes() == before


def test_a_reader_without_write_access_sees_what_a_writer_has_just_stored(home, as_a_user):
    with threadnote.open_sync(home, store="") as tn:
        tn.remember("Deploys go through helm")
        make_read_only(home)
        assert "Deploys go through helm" in as_a_user("recall", "helm").stdout


def test_a_home_that_cannot_be_made_is_named(home, as_a_user):
    home.mkdir(0o500)
    refused = as_a_user("remember", "Deploys go through helm")
    assert (refused.returncode, str(home) in refused.stderr) == (1, True)
    assert "Traceback" not in refused.stderr


def uses_of(tn, made):
    yield from (tn.list, tn.reviews, tn.list_guides, tn.workflow_list, tn.stats, tn.conflicts)
    yield lambda: tn.recall("deploys pnpm", threshold=0)
    yield lambda: tn.history(made.helm)
    yield lambda: tn.reason_show("vat")
    yield lambda: tn.remember("Deploys use argo", topic="deploys", project="shop")
    yield lambda: tn.export("out.jsonl")
    yield lambda: tn.forget(made.pnpm)
    yield from (tn.doctor, tn.repair)


async def survey(world):
    """The codes of the failures that a round of ordinary uses meets. None of them may raise."""
    try:
        async with world.client(world.sandbox()) as tn:
            outcomes = [await use() for use in uses_of(tn, world.made)]
    except threadnote.ThreadnoteError as error:
        outcomes = [Failure(error.failure)]
    return {each.failure().code for each in outcomes if isinstance(each, Failure)}


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
async def test_a_file_cut_short_is_called_damaged(world, kept):
    world.restore()
    os.truncate(world.database, int(world.database.stat().st_size * kept) // 4096 * 4096 or 50)
    assert await survey(world) == {"store_damaged"}


GARBLINGS = [
    "UPDATE notes SET body = substr(body, 1, 30)",
    "UPDATE notes SET body = replace(body, '\"text\"', '\"tent\"')",
    "UPDATE notes SET body = CAST(x'7bff' AS TEXT)",
    'UPDATE notes SET body = replace(body, \'"id":"tn_\', \'"id":"tm_\')',
    "UPDATE notes SET body = replace(body, '\"handoff\"', '\"handoWf\"')",
    "UPDATE journal SET note_id = CAST(x'ff' AS TEXT) || note_id",
    "UPDATE sqlite_master SET sql = CAST(x'435245415445ff' AS TEXT) WHERE name = 'labels'",
    "UPDATE journal SET patches = replace(patches, 'set', 'sot')",
    "UPDATE records SET body = substr(body, 1, 9)",
    "UPDATE index_segments SET data = substr(data, 1, 21)",
]


@pytest.mark.parametrize("garbling", GARBLINGS)
async def test_damage_that_sqlite_cannot_see_is_called_damage(world, garbling):
    world.restore()
    with closing(sqlite3.connect(world.database, isolation_level=None)) as database:
        database.execute("PRAGMA writable_schema = ON")
        database.execute(garbling)
    assert await survey(world) == {"store_damaged"}


async def test_a_bug_on_a_sound_store_is_not_blamed_on_it(world):
    world.restore()
    async with world.client(world.sandbox()) as tn:
        with pytest.raises(KeyError):
            await tn.env.store.read(lambda tx: {}["absent"])


async def test_repair_mends_a_garbled_index(world):
    world.restore()
    with closing(sqlite3.connect(world.database, isolation_level=None)) as database:
        database.execute(GARBLINGS[-1])
    async with world.client(world.sandbox()) as tn:
        assert not (await tn.doctor()).unwrap().healthy
        assert isinstance(await tn.repair(), Success)
        assert (await tn.recall("helm")).unwrap().results[0].id == world.made.helm


async def test_noise_anywhere_in_the_file_never_gives_a_traceback(world):
    chance, codes = random.Random(1 if settings().derandomize else None), set()
    world.restore()
    sound = world.database.read_bytes()
    in_use = [place for place, byte in enumerate(sound) if byte]
    for _ in range(settings().max_examples // 5):
        world.restore()
        place, noise = chance.choice(in_use), chance.randbytes(chance.choice([1, 8, 200]))
        print(f"{noise.hex()} at {place}")
        world.database.write_bytes(
            (sound[:place] + noise + sound[place + len(noise) :])[: len(sound)]
        )
        codes |= await survey(world)
    assert "store_damaged" in codes


def disorder(file, table):
    """Give the last row of a table's one page the key of the first, as a changed byte might."""
    with closing(sqlite3.connect(file)) as database:
        ((root,),) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])
        ((size,),) = database.execute("PRAGMA page_size")
    content, page = bytearray(file.read_bytes()), (root - 1) * size
    is_leaf, cells = content[page] == 0x0D, int.from_bytes(content[page + 3 : page + 5])
    assert (is_leaf, cells) == (True, 3)
    place = page + int.from_bytes(content[page + 12 : page + 14])
    # A cell starts with its length, of seven bits a byte. Its key follows.
    while content[place] & 0x80:
        place += 1
    content[place + 1] = 1
    file.write_bytes(content)


@pytest.mark.parametrize("table", ["vectors", "notes"])
async def test_rows_out_of_order_are_damage_and_not_an_endless_read(sandbox, home, table):
    async with sandbox.open(home) as tn:
        for text in ("Use helm", "Use pnpm", "Use ruff"):
            await tn.remember(text)
        await tn.embeddings_install()
    disorder(home / FILE_NAME, table)
    async with sandbox.open(home) as tn:
        read = await (tn.recall("helm") if table == "vectors" else tn.export(home / "all.jsonl"))
    assert read.failure().code == "store_damaged"


async def test_forget_does_not_seal_damage_into_the_index(sandbox, home):
    async with sandbox.open(home) as tn:
        kept, gone = [(await tn.remember(text)).unwrap().id for text in ("Use helm", "Use pnpm")]
    with closing(sqlite3.connect(home / FILE_NAME, isolation_level=None)) as database:
        database.create_function(
            "garble", 1, lambda it: it.replace(kept.encode(), b"x" * len(kept))
        )
        database.execute("UPDATE index_segments SET data = garble(data)")
    async with sandbox.open(home) as tn:
        assert (await tn.forget(gone)).failure().code == "store_damaged"
        (await tn.repair()).unwrap()
        (await tn.forget(gone)).unwrap()
