"""A second import or seeding undoes nobody's work, and a first one loses nothing."""

import json

import pytest

from tests.support.git import write

CARTS = "# Carts\n\n- They expire in two hours\n- They hold ten items\n- They are kept in Redis"


def texts(sync):
    return sorted(sync.read(each.id).text for each in sync.list(limit=100).memories)


def id_of(sync, words):
    [found] = [it.id for it in sync.list(limit=100).memories if words in sync.read(it.id).text]
    return found


def folder(path, files):
    write(path, files)
    return path


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def entity(name, *seen):
    return {"type": "entity", "name": name, "entityType": "job", "observations": list(seen)}


@pytest.fixture(params=["import", "add_resource"])
def take(request, sync, tmp_path):
    """Writes files to a folder, and takes the folder in."""

    def take(files, **options):
        write(tmp_path / "memory", files)
        return (sync.import_ if request.param == "import" else sync.add_resource)(
            tmp_path / "memory", **options
        )

    return take


@pytest.mark.parametrize(
    "row",
    [
        lambda text: {"text": text},
        lambda text: {"text": text, "topic": text[:4]},
        lambda text: {"text": text, "external_id": text[:4]},
        lambda text: {"text": text, "id": f"tn_{text[:3]}"},
        lambda text: {"memory": text, "id": text[:4]},
        lambda text: entity(text[:4], text),
    ],
    ids=["plain", "topic", "external_id", "export", "mem0", "entity"],
)
def test_rows_stay_corrected_archived_and_forgotten(sync, tmp_path, row):
    said = ("Carts last two hours", "Zebra is the door code", "Deploys use helm")
    (path := tmp_path / "rows.jsonl").write_text(lines(*map(row, said)))
    sync.import_(path)
    sync.remember("Carts last five hours", replace=id_of(sync, "Carts"))
    sync.forget(id_of(sync, "Zebra"))
    sync.archive(id_of(sync, "Deploys"))
    for source in (path, path.with_name("moved.jsonl")):
        again = sync.import_(path.rename(source))
        assert (again.imported, again.forgotten, again.ok) == (0, 1, True)
        assert texts(sync) == ["Carts last five hours"]


def test_a_correction_and_an_edit_are_merged(sync, take):
    take({"carts.md": CARTS})
    sync.remember(ours := CARTS.replace("two", "five"), replace=id_of(sync, "Carts"))
    take({})
    assert texts(sync) == [ours]
    take({"carts.md": CARTS.replace("ten", "forty") + "\n- They are private"})
    assert texts(sync) == [ours.replace("ten", "forty") + "\n- They are private"]
    assert "corrected" in str(take({"carts.md": CARTS.replace("two", "three")}))
    assert texts(sync) == [ours]
    take({}, overwrite=True)
    assert texts(sync) == [CARTS.replace("two", "three")]


def test_forgotten_lines_never_return_and_are_not_kept(sync, take, tmp_path):
    take({"zebra.md": "The spare key is under the zebra", "carts.md": CARTS})
    sync.forget(id_of(sync, "zebra"))
    (tmp_path / "memory/zebra.md").rename(tmp_path / "memory/keys.md")
    take({})
    assert texts(sync) == [CARTS]
    for hour in ("six", "seven"):
        take({"keys.md": f"The spare key is under the zebra\nWe lock up at {hour}"})
        assert texts(sync) == [CARTS, f"We lock up at {hour}"]
    stores = list(tmp_path.rglob("threadnote.db*"))
    assert stores and not any(b"zebra" in each.read_bytes() for each in stores)


def test_a_deleted_file_expires_until_it_returns(sync, take, tmp_path):
    take({"carts.md": CARTS, "helm.md": "Deploys use helm", "tea.md": "We sell tea"})
    sync.remember("We sell coffee", replace=id_of(sync, "tea"))
    for name in ("helm.md", "tea.md"):
        (tmp_path / "memory" / name).unlink()
    take({})
    assert texts(sync) == [CARTS, "We sell coffee"]
    take({"helm.md": "Deploys use helm"})
    assert texts(sync) == [CARTS, "Deploys use helm", "We sell coffee"]


def test_a_moved_folder_keeps_its_notes_and_a_copy_has_its_own(sync, tmp_path):
    sync.import_(folder(tmp_path / "old", {"carts.md": CARTS}))
    sync.remember(ours := CARTS.replace("two", "five"), replace=(note := id_of(sync, "Carts")))
    sync.import_((tmp_path / "old").rename(tmp_path / "new"))
    assert (texts(sync), id_of(sync, "Carts")) == ([ours], note)
    sync.import_(folder(tmp_path / "old", {"carts.md": CARTS}))
    assert texts(sync) == [ours, CARTS]


def test_an_old_backup_does_not_revert_a_note(sync, tmp_path):
    note = sync.remember("Carts last two hours")
    sync.export(tmp_path / "backup.jsonl")
    sync.remember("Carts last five hours", replace=note.id)
    assert sync.import_(tmp_path / "backup.jsonl").kept == 1
    assert texts(sync) == ["Carts last five hours"]


def test_rows_on_one_topic_are_all_kept(sync, tmp_path):
    rows = ({"text": text, "topic": "db"} for text in ("Pool connections", "Vacuum nightly"))
    (path := tmp_path / "rows.jsonl").write_text(lines(*rows))
    assert [sync.import_(path).imported for _ in range(2)] == [2, 0]
    assert texts(sync) == ["Pool connections", "Vacuum nightly"]


def test_an_entity_has_the_observations_of_every_row_and_file(sync, tmp_path):
    rows = [entity("Tax", "rounds"), entity("Mail", "sends"), entity("Tax", "is slow")]
    write(tmp_path, {"a.jsonl": lines(*rows), "b.jsonl": lines(entity("Tax", "is new"))})
    sync.import_(tmp_path / "a.jsonl")
    sync.import_(tmp_path / "b.jsonl")
    assert texts(sync) == ["Mail (job)\n- sends", "Tax (job)\n- rounds\n- is slow\n- is new"]
    assert sync.import_(tmp_path / "a.jsonl", project="other").expired == 0
    write(tmp_path, {"a.jsonl": lines(rows[0], rows[2])})
    assert sync.import_(tmp_path / "a.jsonl").expired == 1


def test_mem0s_users_are_apart_and_its_expiry_counts(sync, tmp_path):
    rows = [
        {"memory": "Prefers green tea", "user_id": "u1"},
        {"memory": "Prefers green tea", "user_id": "u2"},
        {"memory": "Does not prefer green tea", "user_id": "u3"},
        {"memory": "Is out of green tea", "user_id": "u4", "expiration_date": "2020-01-01"},
    ]
    write(tmp_path, {"mem0.json": json.dumps({"results": rows})})
    assert sync.import_(tmp_path / "mem0.json").conflicts == 0
    assert sorted(hit.title[:2] for hit in sync.recall("green tea").results) == ["u1", "u2", "u3"]


def test_a_broken_json_document_is_one_error_at_its_place(sync, tmp_path):
    write(tmp_path, {"a.json": '{"results": [\n{"memory": "Tea"},\n{"memory" "Jazz"}\n]}'})
    assert [each.line for each in sync.import_(tmp_path / "a.json").errors] == [3]


def test_a_list_item_that_links_elsewhere_is_not_an_index_line(sync, tmp_path):
    rule = "- [The guide](docs/release.md) is wrong: sign tags"
    files = {"MEMORY.md": f"- [Tea](green%20tea.md)\n{rule}", "green tea.md": "We sell tea"}
    sync.import_(folder(tmp_path / "memory", files))
    assert texts(sync) == [rule, "We sell tea"]


@pytest.mark.parametrize(
    ("page", "link", "target"),
    [("Day", "api/Index", "API"), ("web/Day", "Index", "site"), ("web/Day", "../api/Index", "API")],
)
def test_a_link_finds_the_right_namesake(sync, tmp_path, page, link, target):
    text = f'---\nproject: "[[Garden]]"\n---\nSee [[{link}]] and [[gone/Index]].'
    files = {f"{page}.md": text, "api/Index.md": "The API", "web/Index.md": "The site"}
    assert sync.import_(folder(tmp_path / "vault", files)).links == 1
    assert sync.read(source := id_of(sync, "See")).project is None
    assert id_of(sync, target) in str(sync.relations(source))
