"""Small pytest projects, and a watcher on one of them."""

import os
import sys
from contextlib import asynccontextmanager
from textwrap import dedent

import pytest
import trio

from threadnote.operations.features.live.watchers import watcher_at

PATIENCE = 120
# Set this to try the worker under another Python or pytest. It needs pytest-xdist.
PYTHON = os.environ.get("LIVE_TEST_PYTHON", sys.executable)

CALCULATOR = {
    "pytest.ini": "[pytest]",
    "calc.py": """
        def add(a, b):
            return a + b

        def mul(a, b):
            return a * b
    """,
    "test_calc.py": """
        from calc import add, mul

        def test_add():
            assert add(2, 3) == 5

        def test_mul():
            assert mul(2, 3) == 6
    """,
}


def write(root, files):
    """None removes a file."""
    for name, text in files.items():
        path = root / name
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text).lstrip("\n"))
    return root


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


class Watched:
    """`events` are those that led to the latest verdict."""

    def __init__(self, watcher, channel):
        self.watcher = watcher
        self.root = watcher.root
        self.events = []
        self._channel = channel

    async def verdict(self):
        """The verdict on the files as they are now."""
        with trio.fail_after(PATIENCE):
            await self.watcher.settle()
        waiting = self._channel.statistics().current_buffer_used
        self.events = [self._channel.receive_nowait() for _ in range(waiting)]
        return self.of_kind("verdict")[-1]

    async def until(self, kind):
        with trio.fail_after(PATIENCE):
            while (event := await self._channel.receive())["event"] != kind:
                pass
        return event

    async def edit(self, name, old, new):
        replace(self.root / name, old, new)
        return await self.verdict()

    async def write(self, files):
        write(self.root, files)
        return await self.verdict()

    def of_kind(self, kind):
        return [event for event in self.events if event["event"] == kind]

    @property
    def ran(self):
        return {event["id"].partition("::")[2] for event in self.of_kind("test")}


def failed(verdict):
    return {each.rpartition("::")[2] for each in verdict["failed"]}


@asynccontextmanager
async def watching(tn, root, timeout=None, python=PYTHON):
    watcher = watcher_at(tn.env, root)
    with watcher.subscribe() as channel:
        (await watcher.enable(python, timeout)).unwrap()
        try:
            yield Watched(watcher, channel)
        finally:
            with trio.CancelScope(shield=True):
                await watcher.disable()


@pytest.fixture(autouse=True)
def quick_start(monkeypatch, user_home):
    """Import this to use it. Our own pytest plugins would take most of each worker's time."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
