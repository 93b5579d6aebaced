"""Whatever is done to the index, a recall is right or says to repair, and doctor agrees."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import threadnote
from threadnote.effects.store.index import MAX_LOOSE

QUERIES = ("zebra w7", "w299", "loose3")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    rows = (json.dumps({"text": f"fact w{n} zebra", "tags": ["a"]}) for n in range(300))
    (folder / "rows.jsonl").write_text("\n".join(rows))
    with threadnote.open_sync(folder / "home") as tn:
        tn.import_(folder / "rows.jsonl")
        for n in range(5):
            tn.remember(f"loose{n} okapi", topic=f"t{n}")
        return folder / "home", answers(tn)


def answers(tn):
    return [tn.recall(query).results[0].id for query in QUERIES], tn.list(tags=["a"]).total


def damaged(sound, home, harm):
    shutil.copytree(sound[0], home)
    with closing(sqlite3.connect(home / "threadnote.db")) as db, db:
        harm(db)
    return threadnote.open_sync(home)


def is_noticed(tn, right):
    try:
        assert answers(tn) == right
    except threadnote.ThreadnoteError as error:
        assert "threadnote repair" in str(error)
        assert not tn.doctor().healthy
        tn.repair()
        assert answers(tn) == right
        return True
    return False


@pytest.mark.parametrize(
    "rows",
    [
        "index_pages",
        "index_pages WHERE page = 0",
        "index_segments",
        "index_segments WHERE loose = 0",
        "index_segments WHERE loose = 2",
        "index_segments WHERE loose = 5",
        "labels",
    ],
)
def test_rows_that_are_gone(sound, home, rows):
    with damaged(sound, home, lambda db: db.execute(f"DELETE FROM {rows}")) as tn:
        assert is_noticed(tn, sound[1])


@pytest.mark.parametrize("seed", range(24))
def test_a_bit_that_has_flipped(sound, home, seed):
    def flip(db):
        draw, table = random.Random(seed), ("index_pages", "index_segments")[seed % 2]
        row, data = draw.choice(db.execute(f"SELECT rowid, data FROM {table}").fetchall())
        data = bytearray(data)
        data[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
        db.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", (bytes(data), row))

    with damaged(sound, home, flip) as tn:
        assert is_noticed(tn, sound[1])


def test_a_merge_does_not_give_damage_a_good_name(sound, home, tmp_path):
    rows = (json.dumps({"text": f"more {n}"}) for n in range(MAX_LOOSE * 4))
    (tmp_path / "more.jsonl").write_text("\n".join(rows))
    harm = "UPDATE index_pages SET data = zeroblob(length(data)) WHERE page = 0"
    with (
        damaged(sound, home, lambda db: db.execute(harm)) as tn,
        pytest.raises(threadnote.ThreadnoteError, match="threadnote repair"),
    ):
        tn.import_(tmp_path / "more.jsonl")
