import pytest

from tests.support.git import git, make_repository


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
