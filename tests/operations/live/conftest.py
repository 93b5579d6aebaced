import pytest

from tests.support.live import QUICK_START


@pytest.fixture(autouse=True)
def quick_start(monkeypatch, user_home):
    for name, value in QUICK_START.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "project").mkdir()
    return folder
