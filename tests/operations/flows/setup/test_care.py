import os
import shutil
import sqlite3
from contextlib import closing

import pytest

import threadnote
from threadnote.testing import FakeEmbedder


@pytest.fixture
def store(cli, home):
    cli("remember", "Deploys go through helm", "--tag", "ops")
    cli("remember", "Carts expire in two hours")
    return home / "threadnote.db"


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def failures(cli):
    checks = cli.json("doctor", exit_code=1)["checks"]
    return {each["name"]: each["advice"] for each in checks if each["state"] == "failed"}


def test_doctor_makes_no_home(cli, home):
    assert "There is no store" in cli("doctor").stdout
    assert (cli("doctor").exit_code, cli("doctor", "--strict").exit_code) == (0, 1)
    assert not home.exists()


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM index_segments",
        "UPDATE index_segments SET data = x'0102'",
        "DELETE FROM labels",
    ],
)
def test_repair_mends_what_doctor_finds(cli, store, damage):
    run_sql(store, damage)
    assert "threadnote repair" in failures(cli)["index"]
    cli.json("repair", "--dry-run", exit_code=1)
    assert cli("repair").exit_code == 0
    assert cli.json("doctor", "--strict")["healthy"]
    assert len(cli.json("recall", "helm", "--tag", "ops")["results"]) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
)
def test_a_damaged_store_is_explained_and_never_replaces_a_backup(cli, store, tmp_path, spoil):
    store.write_bytes(damaged := spoil(store.read_bytes()))
    assert "backup" in failures(cli)["store"]
    (old := tmp_path / "old.db").write_text("good")
    assert cli("repair").exit_code == cli("backup", old, "--force").exit_code == 1
    assert store.read_bytes() == damaged and old.read_text() == "good"
    assert not list(tmp_path.glob(".threadnote-*"))


def test_a_garbled_note_is_reported(cli, store):
    run_sql(
        store, 'UPDATE notes SET body = \'{\'; UPDATE journal SET patches = \'[["inc","","x"]]\''
    )
    assert "backup" in failures(cli)["index"]
    assert "is lost" in cli("repair").stdout


def test_a_newer_store_is_left_alone(cli, store):
    run_sql(store, "PRAGMA user_version = 999")
    before = store.read_bytes()
    assert "Upgrade" in failures(cli)["store"]
    assert cli("repair").exit_code == 1 and store.read_bytes() == before


def test_a_read_only_store_is_explained(cli, store):
    # A write version that SQLite does not know makes the file read-only, even to root.
    with store.open("r+b") as file:
        file.seek(18)
        file.write(b"\x03")
    assert "write access" in failures(cli)["writing"]


def test_a_backup_of_a_store_in_use_restores(cli, sync, tmp_path):
    note = sync.remember("Deploys go through helm")
    sync.remember("Deploys go through argo", replace=note.id)
    (folder := tmp_path / "backups").mkdir()
    path = sync.backup(folder).path
    assert list(folder.iterdir()) == [path]
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o600
    (tmp_path / "new").mkdir()
    shutil.copy(path, tmp_path / "new" / "threadnote.db")
    with threadnote.open_sync(tmp_path / "new") as restored:
        assert restored.history(note.id) == sync.history(note.id)
        assert restored.recall("argo").results[0].id == note.id


def test_a_backup_overwrites_nothing_unasked(cli, store, tmp_path):
    assert "Backed up" in cli("backup", "b.db").stdout
    assert "--force" in cli("backup", "b.db").stderr
    assert "the store itself" in cli("backup", store, "--force").stderr
    assert str(tmp_path / "b.db" / "c.db") in cli("backup", tmp_path / "b.db" / "c.db").stderr


def test_there_is_nothing_to_back_up_in_a_mistyped_home(cli, home):
    assert "no store" in cli("backup", "b.db").stderr and not home.exists()


def test_version(cli):
    assert cli("version").stdout.startswith(f"threadnote {threadnote.__version__}\n")


async def test_doctor_reports_the_embedding_model(home):
    async with threadnote.open(home, embedder=FakeEmbedder()) as tn:
        await tn.remember("Deploys go through helm")
        (await tn.embeddings_install()).unwrap()
        checks = {each.name: each for each in (await tn.doctor()).unwrap().checks}
    assert checks["embeddings"].state == "ok" and "1 embedded" in checks["embeddings"].detail
