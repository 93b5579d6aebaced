import subprocess
from pathlib import Path

import pytest

from threadnote.effects.repository import LiveRepositories, Repository
from threadnote.pure.memory.repository import normalise_remote
from threadnote.testing.services import FakeRepositories

find = LiveRepositories().find


def git(cwd, *arguments):
    settings = ["user.name=t", "user.email=t@example.org", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *arguments], cwd=cwd, check=True, capture_output=True)


def create(root):
    root.mkdir(parents=True)
    git(root, "init")
    git(root, "commit", "--allow-empty", "-m", "Start")
    return root


@pytest.fixture
def app(tmp_path):
    return create(tmp_path / "a" / "app")


def test_subfolders_and_links_lead_to_the_same_repository(app, tmp_path):
    (app / "web" / ".git").mkdir(parents=True)
    (tmp_path / "link").symlink_to(app / "web")
    for cwd in (app, app / "web", app / "not" / "yet", tmp_path / "link"):
        assert find(cwd) == Repository(root=app, common_dir=app / ".git", name="app")


def test_namesakes_stay_apart(app, tmp_path):
    assert find(create(tmp_path / "b" / "app")).common_dir != find(app).common_dir


def test_a_worktree_differs_only_in_its_root(app, tmp_path):
    git(app, "remote", "add", "origin", "git@example.org:acme/app.git")
    git(app, "worktree", "add", tmp_path / "fix")
    assert find(tmp_path / "fix") == Repository(
        root=tmp_path / "fix", common_dir=app / ".git", name="app", remote="example.org/acme/app"
    )


@pytest.mark.parametrize("bare", ["shop.git", "shop/.bare", "shop"])
def test_a_worktree_of_a_bare_repository(app, tmp_path, bare):
    git(tmp_path, "clone", "--bare", app, bare)
    git(tmp_path / bare, "worktree", "add", tmp_path / "fix")
    assert find(tmp_path / "fix") == Repository(
        root=tmp_path / "fix", common_dir=tmp_path / bare, name="shop"
    )


def test_a_submodule_is_its_own_repository_in_its_worktrees_too(app, tmp_path):
    git(app, "submodule", "add", "--name", "other", create(tmp_path / "source"), "vendor/lib")
    git(app / "vendor/lib", "worktree", "add", tmp_path / "fix")
    for root in (app / "vendor/lib", tmp_path / "fix"):
        assert find(root) == Repository(
            root=root, common_dir=app / ".git/modules/other", name="lib"
        )


def test_changes_are_seen_at_once(tmp_path):
    assert find(tmp_path / "app") is None
    app = create(tmp_path / "app")
    git(app, "remote", "add", "upstream", "https://example.org/up/stream")
    assert find(app).remote is None
    git(app, "remote", "add", "origin", "https://example.org/a/one")
    assert find(app).remote == "example.org/a/one"
    git(app, "remote", "set-url", "origin", "https://me:p#;ss@example.org/a/two")
    assert find(app).remote == "example.org/a/two"


@pytest.mark.parametrize("content", [b"", b"\xff\0", b"gitdir: /gone\n", b"gitdir: a\0b"])
def test_a_broken_git_file_is_no_repository(tmp_path, content):
    (tmp_path / ".git").write_bytes(content)
    assert find(tmp_path) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/app",
        "https://x-access-token:se/cr@t@GitHub.com:443/Acme/app.git/",
        "git@github.com:acme/app.git",
        "github.com:/acme/app",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "git://github.com/acme/app.git?token=abc",
    ],
)
def test_spellings_of_a_remote_agree(url):
    assert normalise_remote(url) == "github.com/acme/app"


@pytest.mark.parametrize("url", ["", "/srv/app.git", "../a:b", "file:///srv/app", r"C:\src\app"])
def test_a_local_origin_is_no_remote(url):
    assert normalise_remote(url) is None


def test_the_fake_finds_the_innermost():
    fake = FakeRepositories()
    outer, inner = fake.add(Path("/app")), fake.add(Path("/app/lib"))
    assert [fake.find(Path(p)) for p in ("/app/x", "/app/lib/x", "/")] == [outer, inner, None]
