"""Fixtures for pytest. They are not loaded until your top conftest.py asks:

pytest_plugins = ["threadnote.testing.fixtures"]
"""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from threadnote.client import SyncClient
from threadnote.testing.sandbox import Sandbox

__all__ = ["memory", "sandbox", "user_home"]

_LEADS_TO_THE_USER = ("THREADNOTE_", "XDG_", "GIT_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "APPDATA")


@pytest.fixture
def sandbox() -> Sandbox:
    """New fakes, and the faults for them."""
    return Sandbox()


@pytest.fixture
def memory(sandbox: Sandbox) -> Iterator[SyncClient]:
    """A blocking client on `sandbox`."""
    with sandbox.open_sync() as client:
        yield client


@pytest.fixture
def user_home(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A scratch folder as the user's home, for code that opens threadnote by itself."""
    folder = tmp_path_factory.mktemp("user")
    for name in [name for name in os.environ if name.startswith(_LEADS_TO_THE_USER)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("THREADNOTE_USER", "tester")
    return folder
