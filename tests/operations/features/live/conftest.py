import pytest

from tests.support.live import quick_start  # noqa: F401


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "project").mkdir()
    return folder
