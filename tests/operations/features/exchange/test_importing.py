import json
import subprocess
import sys

import pytest

import threadnote
from threadnote.effects import blocking_reader
from threadnote.operations.features.exchange import batches, sources


@pytest.fixture
def tn(home):
    with threadnote.open_sync(home) as client:
        yield client


@pytest.fixture
def rows(tmp_path):
    def write(*lines):
        path = tmp_path / "my notés.jsonl"
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    return tmp_path / "shop"


def notes(tn):
    listed = tn.list(limit=10_000, include_archived=True).memories
    return {note.text: note for note in (tn.read(each.id) for each in listed)}


def test_bad_rows_are_named_and_the_rest_arrive(tn, rows):
    path = rows(
        {"text": "first"},
        "",
        '{"text": "cut',
        {"text": "a", "kind": "nope"},
        {"text": "b", "replace": "tn_missing"},
        {"text": "c", "created_at": "01/02/2026"},
        {"text": "x" * (2**20 + 1)},
        {"text": "last"},
    )
    result = tn.import_(path)
    assert set(notes(tn)) == {"first", "last"}
    assert (result.imported, result.failed, result.ok) == (2, 5, False)
    causes = {3: "not JSON", 4: "kind:", 5: "tn_missing", 6: "day first", 7: "1 MiB"}
    assert [(error.file, error.line) for error in result.errors] == [(str(path), n) for n in causes]
    assert all(causes[error.line] in error.message for error in result.errors)


def test_the_list_of_errors_is_bounded(tn, rows):
    result = tn.import_(rows(*["nonsense"] * 250))
    assert (result.failed, len(result.errors)) == (250, batches.MAX_ERRORS)


def test_an_external_id_makes_a_row_its_own_note_and_updates_it(tn, rows):
    same = [{"text": "Hi", "external_id": "a"}, {"text": "Hi", "external_id": 2}]
    assert tn.import_(rows(*same)).imported == 2
    result = tn.import_(rows(same[0], {"text": "Bye", "external_id": "2"}))
    assert (result.imported, result.updated, result.skipped, tn.list().total) == (1, 1, 1, 2)
    assert [each.text for each in tn.history(notes(tn)["Bye"].id).revisions] == ["Hi", "Bye"]


def test_rows_without_one_are_stored_once(tn, rows):
    result = tn.import_(rows({"text": "Hi"}, {"text": "Hi"}))
    assert (result.imported, result.skipped) == (1, 1)


def test_lines_are_counted_across_batches(tn, rows, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_RECORDS", 2)
    big = [{"text": f"{n} " + "word " * 30_000} for n in range(7)]
    result = tn.import_(rows(*big, "bad", big[0]))
    assert (result.imported, result.skipped, result.errors[0].line) == (7, 1, 8)


def test_rows_made_ready_on_another_core_arrive_as_the_same_notes(rows, tmp_path, monkeypatch):
    token = "ghp_" + "a1B2" * 9
    many = [
        {"id": f"tn_{n}", "text": f"Café getUser{n} {token}", "tags": ["ops"], "deep": [{"n": n}]}
        | {"created_at": "2026-01-02", "updated_at": "2026-01-03"}
        for n in range(12)
    ]
    path = rows(*many[:8], "bad", {"text": "a", "kind": "nope"}, *many[8:])

    def imported_into(home):
        with threadnote.open_sync(tmp_path / home) as tn:
            result = tn.import_(path)
            hits = [(hit.id, hit.score) for hit in tn.recall("cafe user9", threshold=0).results]
            return result, notes(tn), hits

    at_once = imported_into("one")
    monkeypatch.setattr(sources, "BATCH_RECORDS", 3)
    monkeypatch.setattr(blocking_reader, "_CHUNK_BYTES", 200)
    assert imported_into("two") == at_once
    assert (at_once[0].imported, at_once[0].failed, at_once[2][0][0]) == (12, 2, "tn_9")


def test_options_fill_in_what_rows_leave_out(tn, rows):
    own = {"text": "own", "project": "blog", "kind": "durable", "tags": ["a"], "colour": 1}
    tn.import_(rows({"text": "bare"}, own), project="shop", kind="incident", tags=["b"])
    found = {text: (n.project, n.kind, n.tags, n.extra) for text, n in notes(tn).items()}
    assert found == {
        "bare": ("shop", "incident", ("b",), {}),
        "own": ("blog", "durable", ("a", "b"), {"colour": 1}),
    }


def test_the_repository_is_the_project_but_exported_notes_stay_global(tn, rows, repository):
    tn.import_(rows({"text": "here"}, {"text": "exported", "id": "tn_1"}), cwd=repository)
    tn.import_(rows({"text": "everywhere"}), cwd=repository, all_projects=True)
    projects = {text: note.project for text, note in notes(tn).items()}
    assert projects == {"here": "shop", "exported": None, "everywhere": None}


def test_secrets_reach_neither_the_store_nor_the_report(tn, rows, home):
    token = "ghp_" + "a1B2" * 9
    result = tn.import_(rows({"text": "a", "note": token}, {"text": "b", "created_at": token}))
    assert result.redacted == ("github-token",)
    assert token not in repr(result)
    assert not any(token.encode() in file.read_bytes() for file in home.iterdir() if file.is_file())


def test_an_edited_file_updates_its_note_from_anywhere(tn, tmp_path, repository):
    path = tmp_path / "plan.md"
    path.write_text("---\ntags: [old]\nowner: ann\n---\n# Plan\nOne")
    tn.import_(path, cwd=repository)
    first = notes(tn)["# Plan\nOne"]
    assert tn.import_(path).skipped == 1
    path.write_text("Two", encoding="utf-16")
    assert tn.import_(repository / ".." / "plan.md").updated == 1
    [note] = notes(tn).values()
    assert (note.id, note.project, note.title, note.text) == (first.id, "shop", "plan", "Two")
    assert (note.tags, note.extra) == ((), {})


def test_a_folder_gives_its_notes_and_nothing_else(tn, tmp_path):
    wanted = ["a/README.md", "b/README.MD"]
    for name in [*wanted, ".abstract.md", ".git/x.md", "node_modules/x.md", "main.py"]:
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs" / name).write_text("The same words")
    (tmp_path / "docs/empty.md").write_text("\n")
    (tmp_path / "docs/rows.jsonl").write_text('{"text": "row"}')
    (tmp_path / "docs/latin.md").write_bytes(b"one\ncaf\xe9")
    (tmp_path / "docs/huge.md").write_bytes(b"x" * (4 * 2**20 + 1))
    result = tn.import_(tmp_path / "docs")
    assert (result.imported, result.skipped) == (3, 0)
    assert [(error.file, error.line) for error in result.errors] == [
        (str(tmp_path / "docs/huge.md"), None),
        (str(tmp_path / "docs/latin.md"), 2),
    ]


def test_a_folder_without_notes_is_an_error(tn, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no Markdown" in tn.import_(tmp_path / "empty").errors[0].message


def test_a_missing_path_stops_the_import_before_it_starts(tn, rows, tmp_path):
    with pytest.raises(threadnote.ThreadnoteError) as raised:
        tn.import_([rows({"text": "a"}), tmp_path / "missing.jsonl"])
    assert (raised.value.failure.code, tn.list().total) == ("file_missing", 0)


def test_the_command_exits_1_after_a_bad_row_and_pipes_work(home, tmp_path):
    def run(*words, given=""):
        command = [sys.executable, "-m", "threadnote", "--home", home, *words]
        return subprocess.run(command, input=given, capture_output=True, text=True, cwd=tmp_path)

    done = run("import", "-", given='{"text": "good"}\n{}\n')
    assert done.returncode == 1
    assert done.stdout == "/dev/stdin, line 2: text: is required\nImported 1 note, 1 error.\n"
    assert json.loads(run("export", "-").stdout)["text"] == "good"
