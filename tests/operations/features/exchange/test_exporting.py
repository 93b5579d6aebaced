import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import threadnote
from tests.support.git import write
from threadnote.operations.features.exchange import export

NAMES = st.sampled_from(["C++ tips", "C# tips", "缓存", "../x", "no", "a, b"])
ROWS = st.fixed_dictionaries(
    {"text": st.sampled_from(["same", "password=" + "hunter2"]) | st.text().filter(str.strip)},
    optional={
        "project": st.sampled_from(["shop", "Shop", "general"]),
        "topic": NAMES,
        "title": st.text(max_size=8),
        "kind": st.sampled_from(["durable", "handoff", "preference", "smoke"]),
        "status": st.sampled_from(["active", "archived", "superseded"]),
        "tags": st.lists(NAMES, max_size=2),
        "external_id": st.sampled_from("ab"),
        "created_at": st.datetimes(max_value=datetime(2100, 1, 1), timezones=st.just(UTC)).map(str),
        "unknown": st.none() | st.integers() | st.lists(st.text(max_size=3), max_size=2),
    },
)


@pytest.fixture
def tn(home):
    with threadnote.open_sync(home) as client:
        yield client


def exported(tn, path, **options):
    tn.export(path, **options)
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@given(st.lists(ROWS, max_size=6), st.booleans())
def test_export_then_import_changes_nothing(rows, archive_one):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_text("\n".join(map(json.dumps, rows)))
        with threadnote.open_sync(folder / "old") as tn:
            tn.import_(folder / "in")
            for note in tn.list(limit=1).memories if archive_one else ():
                tn.archive(note.id)
            before = exported(tn, folder / "out")
            again = tn.import_(folder / "out")
            assert (again.imported, again.skipped, again.errors) == (0, len(before), ())
            assert exported(tn, folder / "same") == before
        with threadnote.open_sync(folder / "new") as tn:
            assert tn.import_(folder / "out").imported == len(before)
            assert exported(tn, folder / "fresh") == before


@pytest.mark.parametrize("format", ["markdown", "threadnote"])
def test_a_markdown_folder_reads_back(tn, tmp_path, format):
    (tmp_path / "a.md").write_text("---\ntopic: Cart\ntags: [no, 1.10]\nowner: ann\n---\nExpire.")
    tn.import_(tmp_path / "a.md", project="shop")
    tn.export(tmp_path / "out", format=format)
    assert "owner: ann" in (tmp_path / "out/durable/projects/shop/cart.md").read_text()
    assert tn.import_(tmp_path / "out").skipped == 1
    with threadnote.open_sync(tmp_path / "new") as fresh:
        fresh.import_(tmp_path / "out")
        [before], [after] = exported(tn, tmp_path / "1"), exported(fresh, tmp_path / "2")
    assert after | {"aliases": []} == before | {"aliases": []}


def test_pages_give_each_note_of_a_project_once(tn, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "PAGE_CHARS", 1)
    for text, project in [("a", "shop"), ("b", None), ("c", "shop"), ("d", "blog")]:
        tn.remember(text, project=project)
    assert [row["text"] for row in exported(tn, tmp_path / "out", project="shop")] == ["a", "c"]
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_export_overwrites_neither_the_store_nor_a_folder_in_use(tn, home, tmp_path):
    note = tn.remember("kept")
    with pytest.raises(threadnote.ThreadnoteError, match="the store itself"):
        tn.export(home / export.FILE_NAME)
    with pytest.raises(threadnote.ThreadnoteError, match="already holds files"):
        tn.export(tmp_path, format="markdown")
    assert tn.read(note.id).text == "kept"


@pytest.mark.parametrize("form", ["markdown", "threadnote"])
def test_notes_seeded_from_hidden_files_come_back_from_a_folder(sync, tmp_path, form):
    files = {".claude/rules.md": "Be brief", "package.json": '{"name": "shop"}'}
    write(tmp_path, {**files, "m.yaml": "projects: [{name: shop, path: .}]"})
    sync.seed(manifest=tmp_path / "m.yaml", graph=True)
    assert sync.export(tmp_path / "out", format=form).exported == 2
    with threadnote.open_sync(tmp_path / "other") as other:
        assert other.import_([tmp_path / "out"]).imported == 2
