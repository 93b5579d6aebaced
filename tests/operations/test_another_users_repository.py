"""Git refuses a repository that another user owns. Each command gives git's reason and remedy."""

import pytest

from tests.support.git import make_repository
from threadnote import ThreadnoteError


@pytest.fixture
def root(tmp_path, monkeypatch):
    files = {".gitignore": "private.md", "README.md": "We sell tea", "private.md": "Salaries"}
    root = make_repository(tmp_path / "shop", files)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    return root


def test_it_is_not_called_no_repository(root, sync):
    for attempt in (lambda: sync.live_import("r.xml", cwd=root), lambda: sync.handoff(cwd=root)):
        with pytest.raises(ThreadnoteError, match=r"safe\.directory"):
            attempt()


def test_its_ignored_files_are_not_seeded(root, sync):
    [folder] = sync.add_resource(root).folders
    assert "safe.directory" in folder.error and not folder.added
