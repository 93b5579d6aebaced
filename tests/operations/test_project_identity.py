import zipfile
from unittest.mock import Mock, call

import pytest

from tests.support.git import git, make_repository, write
from threadnote.effects.repository import LiveRepositories
from threadnote.operations import project_names


@pytest.fixture
def app(tmp_path):
    return make_repository(tmp_path / "a" / "app", {"web/index.html": ""})


def found(sync, cwd, **options):
    return {hit.title for hit in sync.recall("deploys", cwd=cwd, **options).results}


def test_repositories_with_one_folder_name_stay_apart(sync, app, tmp_path):
    other = make_repository(tmp_path / "b" / "app")
    assert sync.remember("deploys use helm", cwd=app).project == "app"
    assert found(sync, other) == set()
    assert sync.remember("deploys use ansible", cwd=other).project != "app"
    assert (found(sync, app), found(sync, other)) == ({"deploys use helm"}, {"deploys use ansible"})


def test_a_subfolder_and_a_worktree_share_their_repositorys_notes(sync, app, tmp_path):
    git(app, "worktree", "add", tmp_path / "feature")
    sync.remember("deploys use helm", cwd=tmp_path / "feature")
    assert found(sync, app) == found(sync, app / "web") == {"deploys use helm"}


def test_clones_of_one_origin_share_their_notes(sync, app, tmp_path):
    clone = make_repository(tmp_path / "copy")
    git(app, "remote", "add", "origin", "git@example.com:acme/app.git")
    git(clone, "remote", "add", "origin", "https://example.com/acme/app")
    sync.remember("deploys use helm", cwd=app)
    assert found(sync, clone) == {"deploys use helm"}


def test_a_repository_keeps_its_notes_when_it_gains_an_origin(sync, app):
    sync.remember("deploys use helm", cwd=app)
    git(app, "remote", "add", "origin", "https://example.com/acme/shop")
    assert found(sync, app) == {"deploys use helm"}


def test_a_project_sees_global_notes_and_says_when_another_has_the_answer(sync, app):
    sync.remember("deploys use helm", project="elsewhere")
    assert "--all-projects" in sync.recall("deploys", cwd=app).message
    sync.remember("deploys need a review", cwd=app, all_projects=True)
    assert found(sync, app) == {"deploys need a review"}
    assert found(sync, app, all_projects=True) == {"deploys need a review", "deploys use helm"}
    assert (sync.list(cwd=app).total, sync.list(project="app").total) == (1, 0)


def test_the_library_infers_nothing_unasked(sync, app, monkeypatch):
    monkeypatch.chdir(app)
    assert sync.remember("deploys use helm").project is None


def test_a_replaced_note_stays_in_its_project(sync, app):
    note = sync.remember("one", project="elsewhere")
    assert sync.remember("two", replace=note.id, cwd=app).project == "elsewhere"


def test_letter_case_does_not_part_a_project(sync, tmp_path):
    sync.remember("deploys use helm", project="Café-App")
    sync.remember("deploys use ansible", project="café")
    assert sync.remember("deploys need a review", project="CAFÉ-APP").project == "Café-App"
    assert len(found(sync, None, project="café-app")) == 2
    assert sync.export(tmp_path / "a.jsonl", project="café-app").exported == 2
    assert sync.export_pack(tmp_path / "a.tnpack", project="café-app").notes == 2


def test_the_rows_of_one_import_agree_on_a_spelling(sync, tmp_path):
    write(
        tmp_path, {"a.jsonl": '{"text": "a", "project": "Shop"}\n{"text": "b", "project": "SHOP"}'}
    )
    sync.import_([tmp_path / "a.jsonl"])
    assert {note.project for note in sync.list().memories} == {"Shop"}


@pytest.mark.parametrize("first", ["migrate", "remember"])
def test_a_repository_finds_the_notes_that_lemma_kept_in_lower_case(sync, cli, tmp_path, first):
    app = make_repository(tmp_path / "MyApp", {"README.md": "deploys are daily"})
    fragment = '{"id": "m000001", "fragment": "deploys use helm", "project": "myapp"}'
    write(tmp_path, {"lemma/memory.jsonl": fragment})
    cli.json("init-manifest", cwd=app)
    steps = [("migrate", "--from", "lemma", "../lemma", "--apply"), ("remember", "deploys wait")]
    for words in [*sorted(steps, key=lambda words: words[0] != first), ("seed",)]:
        cli.json(*words, cwd=app)
    assert len(found(sync, app)) == 3


def test_repositories_whose_names_differ_in_case_stay_apart(sync, app, tmp_path):
    sync.remember("deploys use helm", cwd=app)
    assert found(sync, make_repository(tmp_path / "b" / "App")) == set()


def test_a_pack_holds_no_path_of_a_repository(sync, app, tmp_path):
    sync.remember("deploys use helm", cwd=app)
    with zipfile.ZipFile(sync.export_pack(tmp_path / "a.tnpack").path) as pack:
        assert str(app).encode() not in b"".join(map(pack.read, pack.namelist()))


def test_a_request_resolves_its_repository_and_project_once(sync, tmp_path, monkeypatch):
    shop = make_repository(tmp_path / "shop", {"pay.py": "ATTEMPTS = 3\n"})
    sync.remember("A payment is tried 3 times", cwd=shop)
    sync.remember("Tabs are four wide")
    finding, naming = Mock(wraps=LiveRepositories().find), Mock(wraps=project_names._entries)
    monkeypatch.setattr(LiveRepositories, "find", lambda _, cwd: finding(cwd))
    monkeypatch.setattr(project_names, "_entries", naming)

    sync.status(cwd=shop)
    assert (finding.call_args_list.count(call(shop)), naming.call_count) == (1, 1)
    naming.reset_mock()
    sync.remember("Deploys go through helm", cwd=shop)
    # The second reading of the repository's entries is to claim the name.
    assert naming.call_count == 2
