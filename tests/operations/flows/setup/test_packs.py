import hashlib
import importlib
import json
import pkgutil
import re
import zipfile
from pathlib import Path

import pytest

import threadnote
from tests.support.git import make_repository
from threadnote import ThreadnoteError
from threadnote.effects.store.records import Collection, RawRecord
from threadnote.operations.flows.setup.pack_collections import DECLARING_MODULES
from threadnote.pure.outcome import Success
from threadnote.pure.setup.pack import travels
from threadnote.workflow import Graph, Manager, Patch, propose

SECRET = "ghp_" + "aB3xY9" * 6
COUNTS = Collection("test.counts", int)


@pytest.fixture
def other(tmp_path):
    with threadnote.open_sync(tmp_path / "other") as client:
        yield client


@pytest.fixture
def pack(sync, tmp_path):
    first = sync.remember("Carts expire in an hour", project="shop", topic="carts")
    sync.remember("Carts expire in two hours", project="shop", topic="carts", tags=["ttl"])
    sync.archive(first.id)
    sync.remember("Carts never expire\u2028at all", project="shop", topic="carts")
    sync.remember("Posts are Markdown", project="blog", external_id="p1")
    return sync.export_pack(tmp_path / "all.tnpack", with_history=True).path


def everything(client):
    notes = client.list(include_archived=True).memories
    return {each.id: (client.read(each.id), client.history(each.id)) for each in notes}


def rewrite(path, name, edit, *, checksum=True):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each).decode() for each in archive.namelist()}
    members[name] = edit(members.get(name, ""))
    if checksum and name.endswith(".jsonl"):
        header = json.loads(members["pack.json"])
        header["sha256"][name] = hashlib.sha256(members[name].encode()).hexdigest()
        members["pack.json"] = json.dumps(header)
    with zipfile.ZipFile(path, "w") as archive:
        for each, text in members.items():
            archive.writestr(each, text)


def test_a_pack_carries_notes_and_history(sync, other, pack):
    assert other.import_pack(pack, dry_run=True).added == 3 and not everything(other)
    assert other.import_pack(pack).added == 3
    assert everything(other) == everything(sync)
    assert "never" in other.recall("carts expire").results[0].excerpt
    assert other.import_pack(pack).known == 3 and other.doctor(strict=True).healthy


def test_a_pack_spans_pages(sync, other, pack, monkeypatch):
    monkeypatch.setattr("threadnote.operations.flows.setup.pack_export.PAGE_BYTES", 1)
    other.import_pack(sync.export_pack(pack, with_history=True).path)
    assert everything(other) == everything(sync)


def test_later_versions_come_in_and_local_edits_stand(sync, other, pack):
    other.import_pack(pack)
    carts, posts = (sync.recall(query).results[0] for query in ("carts", "posts"))
    sync.remember("Carts expire daily", replace=carts.id)
    sync.remember("Posts are HTML", replace=posts.id)
    other.remember("Posts are reST", replace=posts.id)
    result = other.import_pack(sync.export_pack(pack).path)
    assert (result.updated, result.differing, result.conflicts) == (1, 1, (posts.uri,))
    assert other.history(carts.id) == sync.history(carts.id)
    assert other.read(posts.id).text == "Posts are reST"


def test_a_note_on_a_taken_topic_or_id_comes_in_archived(other, pack):
    mine = [
        other.remember("Carts are mine", project="shop", topic="carts"),
        other.remember("Posts are mine", project="blog", external_id="p1"),
    ]
    result = other.import_pack(pack)
    assert (result.added, result.archived) == (1, 2)
    assert {each.uri for each in other.list().memories} == {each.uri for each in mine}
    assert {other.read(uri).status for uri in result.conflicts} == {"archived"}
    assert other.import_pack(pack).known == 3


def test_a_target_uri_moves_the_notes(sync, other, pack):
    folder = "threadnote://user/tester/memories/durable/projects/shop"
    assert sync.export_pack(pack, uri=folder).notes == 1
    other.import_pack(pack, target_uri="viking://resources/from-ann")
    assert other.read(f"{folder}/carts.md").uri == "threadnote://resources/from-ann/carts.md"


async def test_records_travel_unless_they_are_local_or_about_other_notes(tn, tmp_path):
    shop, blog = [(await tn.remember("A note", project=it)).unwrap().id for it in ("shop", "blog")]

    def put(tx):
        tx.records.put(COUNTS, "shop", 1, scope="shop")
        tx.records.put(COUNTS, "note", 2, about=[shop])
        tx.records.put(COUNTS, "both", 3, scope="shop", about=[shop, blog])
        tx.records.put(COUNTS, "global", 4)
        tx.records.put_raw(RawRecord("local.test", "pid", "shop", 0, "5"))
        return Success(None)

    def keys(tx):
        return {raw.key for raw in tx.records.each_raw() if "test" in raw.collection}

    await tn.env.store.write(put)
    for project, expected in (("shop", set()), (None, {"both", "global"})):
        path = (await tn.export_pack(tmp_path / "p", project=project)).unwrap().path
        async with threadnote.open(tmp_path / f"to-{project}") as other:
            (await other.import_pack(path)).unwrap()
            assert await other.env.store.read(keys) == Success({"shop", "note"} | expected)
            await other.forget(shop)
            assert not {"note", "both"} & (await other.env.store.read(keys)).unwrap()


def test_secrets_in_a_pack_are_redacted(other, pack, tmp_path):
    rewrite(pack, "notes.jsonl", lambda text: text.replace("an hour", SECRET))
    record = {"collection": "test.new", "key": "k", "body": {"said": SECRET}}
    rewrite(pack, "records.jsonl", lambda _: json.dumps(record))
    assert other.import_pack(pack).redacted
    assert not any(SECRET.encode() in it.read_bytes() for it in (tmp_path / "other").iterdir())


BAD_RECORD = json.dumps({"collection": "test.counts", "key": "k", "body": "many"})


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        ("../../evil", lambda _: "x", "no part of a pack"),
        ("/etc/evil", lambda _: "x", "no part of a pack"),
        ("pack.json", lambda _: "{}", "not a threadnote pack"),
        ("pack.json", lambda it: it.replace('"version":1', '"version":2'), "upgrade"),
        ("notes.jsonl", lambda it: it + "{", "line 6 is not JSON"),
        ("notes.jsonl", lambda it: it.replace("/blog/", "/../"), "safe"),
        ("notes.jsonl", lambda it: it.replace('"version":3', '"version":4'), "does not follow"),
        ("notes.jsonl", lambda it: it.replace('"p1"', "1"), "external_id: expected text"),
        ("records.jsonl", lambda _: BAD_RECORD, "not a record of test.counts"),
    ],
)
def test_a_bad_pack_changes_nothing(other, pack, name, edit, said):
    rewrite(pack, name, edit)
    with pytest.raises(ThreadnoteError, match=said):
        other.import_pack(pack)
    assert not everything(other)


def test_an_edit_fails_the_checksum(other, pack):
    rewrite(pack, "notes.jsonl", lambda text: text.replace("two", "ten"), checksum=False)
    with pytest.raises(ThreadnoteError, match="checksum"):
        other.import_pack(pack)


def test_damage_anywhere_is_refused_or_harmless(sync, other, pack):
    whole = pack.read_bytes()
    for place in range(0, len(whole), 13):
        flipped = whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]
        for data in (whole[:place], flipped):
            pack.write_bytes(data)
            try:
                assert other.import_pack(pack, dry_run=True).added == 3
            except ThreadnoteError as error:
                assert error.failure.code == "pack_refused"


def test_the_commands(cli, pack):
    assert "Packed 2 notes" in cli("export-pack", "--path", "p", "--project", "shop").stdout
    assert "2 already here" in cli("import-pack", "--path", "p").stdout
    assert "matches no note" in cli("export-pack", "q", "--project", "shpo").stderr
    assert not (cli.cwd / "q").exists()


def test_the_parts_of_two_things_with_one_name_are_not_mixed(other, pack):
    def import_records(**bodies):
        rows = [{"collection": "test.counts", "key": k, "body": v} for k, v in bodies.items()]
        rewrite(pack, "records.jsonl", lambda _: "\n".join(map(json.dumps, rows)))
        result = other.import_pack(pack)
        return result.records, result.records_skipped

    assert import_records(run=1) == (1, 0)
    assert import_records(**{"run\tstep": 1, "run": 2, "other\tstep": 1}) == (1, 2)


async def test_a_home_in_use_arrives_whole(tn, tmp_path):
    shop = make_repository(tmp_path / "shop", {"a.py": "def f():\n    return 1\n"})
    note = (await tn.remember("f gives one", cites=["a.py::f"], cwd=shop)).unwrap()
    await tn.remember("f never gives one", cwd=shop)
    (await tn.feedback(note.id, action="pin", query="f", cwd=shop)).unwrap()
    run = await Manager(Graph("g").node("n", _count), tn).start(data={"n": 0}, run_id="r1")
    path = (await tn.export_pack(tmp_path / "p")).unwrap().path

    def records(tx):
        return [raw for raw in tx.records.each_raw() if not raw.collection.startswith("local.")]

    async with threadnote.open(tmp_path / "other") as other:
        assert (await other.import_pack(path)).unwrap().redacted == ()
        assert await other.env.store.read(records) == await tn.env.store.read(records)
        assert (await other.read(note.id)).unwrap().cites == (await tn.read(note.id)).unwrap().cites
        assert (await other.check(cwd=shop)).unwrap().memories[0].evidence_state == "fresh"
        resumed = await Manager(Graph("g").node("n", _count), other).snapshot("r1")
        assert resumed.unwrap().ctx.data == run.unwrap().ctx.data == {"n": 1}


async def _count(ctx):
    return propose(ctx, Patch("inc", "data.n", 1))


def test_a_new_note_from_a_pack_is_checked_for_conflicts(sync, other, tmp_path):
    ours = other.remember("Sessions expire after 30 minutes", project="shop").id
    sync.remember("Sessions expire after 60 minutes", project="shop")
    other.import_pack(sync.export_pack(tmp_path / "a.tnpack").path)
    assert other.read(ours).doubt >= 0.5 and other.conflicts().total == 1


def test_a_later_version_from_a_pack_opens_and_closes_conflicts(sync, other, tmp_path):
    other.remember("Sessions expire after 30 minutes", project="shop")
    for text, conflicts in (
        ("Carts are kept in Redis", 0),
        ("Sessions expire after 60 minutes", 1),
        ("Carts are kept in Postgres", 0),
    ):
        sync.remember(text, project="shop", external_id="n1")
        other.import_pack(sync.export_pack(tmp_path / "a.tnpack").path)
        assert other.conflicts().total == conflicts


@pytest.mark.parametrize("dismissed_in", ["source", "target"])
def test_a_pack_does_not_reopen_a_dismissed_conflict(sync, other, tmp_path, dismissed_in):
    ids = [sync.remember(f"Sessions expire after {n} minutes").id for n in (30, 60)]
    other.import_pack(sync.export_pack(tmp_path / "a.tnpack").path)
    assert other.conflicts().total == 1
    (sync if dismissed_in == "source" else other).dismiss_conflict(*ids)
    other.import_pack(sync.export_pack(tmp_path / "a.tnpack").path)
    assert other.conflicts().total == 0


def test_only_the_write_module_saves_notes():
    root = Path(threadnote.operations.__file__).parent
    saving = re.compile(r"\.notes\.(save|save_history|add_many)\(")
    writers = [path for path in root.rglob("*.py") if saving.search(path.read_text())]
    assert writers == [root / "notes" / "write.py"]


def test_an_import_knows_every_collection_that_a_pack_can_hold():
    def packed_collections(modules):
        values = (value for module in modules for value in vars(module).values())
        return {it.name for it in values if isinstance(it, Collection) and travels(it.name)}

    found = pkgutil.walk_packages(threadnote.operations.__path__, "threadnote.operations.")
    every_module = [importlib.import_module(each.name) for each in found]
    assert packed_collections(every_module) == packed_collections(DECLARING_MODULES)


def test_status_compares_what_a_large_pack_left_queued(sync, other, tmp_path, monkeypatch):
    monkeypatch.setattr("threadnote.operations.notes.compare_queue.MOST_COMPARED", 1)
    ours = other.remember("Sessions expire after 30 minutes").id
    for text in ("Sessions expire after 60 minutes", "Carts are kept in Redis"):
        sync.remember(text)
    other.import_pack(sync.export_pack(tmp_path / "a.tnpack").path)
    assert other.read(ours).doubt == 0
    status = other.status()
    assert (status.notes, status.conflicts, status.doubted) == (3, 1, 1)


def packed_bytes(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_replaced_text_stays_at_home_and_the_note_still_follows_on(sync, other, tmp_path):
    made = sync.closeout(
        "Door",
        outcome="done",
        decisions=["The code is the walrus year"],
        project="shop",
        evidence=["chat"],
    )
    note = sync.approve_candidate(made.candidates[0].candidate_id)
    sync.remember("Ask reception for the code", replace=note.id)
    first = sync.export_pack(tmp_path / "a.tnpack")
    assert first.versions_left_out == 1 and b"walrus" not in packed_bytes(first.path)
    assert other.import_pack(first.path).added == sync.import_pack(first.path).known == 1
    sync.remember("Ask security for the code", replace=note.id)
    assert other.import_pack(sync.export_pack(tmp_path / "b.tnpack").path).updated == 1
    assert other.read(note.id).text == "Ask security for the code"


async def test_a_workflows_secrets_stay_out_of_a_pack(tn, tmp_path):
    graph = Graph("one").node("only", lambda ctx: Patch("set", "data.password", "swordfish"))
    (await Manager(graph, tn).start(data={"token": SECRET})).unwrap()
    packed = (await tn.export_pack(tmp_path / "a.tnpack")).unwrap()
    assert not re.search(f"{SECRET}|swordfish".encode(), packed_bytes(packed.path))
    assert packed.redacted == ("github-token", "password")
