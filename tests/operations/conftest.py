import pytest

from tests.support.git import make_repository


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"tax.py": "def vat(x):\n    return x * 0.2\n"})


@pytest.fixture
def secret():
    return "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def on_disk(home):
    """Every byte in the home, in lower case."""
    return lambda: b"".join(p.read_bytes() for p in home.rglob("*") if p.is_file()).lower()
