"""What every test gets: a scratch user home, and seeded, quick property tests."""

import os
import signal

import pytest
from hypothesis import HealthCheck, settings

import threadnote
from tests.support.cli import Cli

pytest_plugins = ["threadnote.testing.fixtures"]

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_configure():
    """A run in the background ignores these signals, and so would the processes that it starts."""
    handlers = {"SIGINT": signal.default_int_handler, "SIGHUP": signal.SIG_DFL}
    for name, handler in handlers.items():
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handler)


@pytest.fixture(autouse=True)
def _away_from_the_real_user(user_home):
    """No test can find the real user's files."""


@pytest.fixture
def home(tmp_path):
    """A threadnote home that does not exist yet."""
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def _store_under_test(user_home, monkeypatch, request):
    """With TEST_STORE=postgres, every test has its stores in PostgreSQL."""
    if os.environ.get("TEST_STORE") == "postgres":
        from tests.support.postgres import put_every_store_on_postgres

        put_every_store_on_postgres(monkeypatch, request.getfixturevalue("home"))


@pytest.fixture
def clock(sandbox):
    return sandbox.time


@pytest.fixture
async def tn(home, clock):
    """The trio client, on a new home and a fake clock."""
    async with threadnote.open(home, time=clock) as client:
        yield client


@pytest.fixture
def sync(home):
    """The blocking client, on a new home."""
    with threadnote.open_sync(home) as client:
        yield client


@pytest.fixture
def cli(home, tmp_path):
    """Runs commands on `home`, from a folder that is in no repository."""
    return Cli(home, tmp_path)
