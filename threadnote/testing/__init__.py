"""A kit for testing programs that use threadnote.

A `Sandbox` opens clients that run in memory, on a fake for each service, and stages faults for
them. A fake also works alone, by its service's name: `threadnote.open(home, time=FakeTime())`.

These modules need the `testing` extra, and so are not imported here:

    strategies  Hypothesis strategies for notes, queries, patches, atom graphs and workflows
    machine     a Hypothesis state machine to extend with your own rules
    contracts   pytest suites for your own services
    fixtures    pytest fixtures, for `pytest_plugins`
"""

from threadnote.testing.command import FakeCommand
from threadnote.testing.embedder import FakeEmbedder
from threadnote.testing.faults import Faults, Interrupted, cancelled_at
from threadnote.testing.files import FakeFiles
from threadnote.testing.http import FakeHttp
from threadnote.testing.model import FakeModel
from threadnote.testing.openviking import FakeOpenViking
from threadnote.testing.reader import FakeReader
from threadnote.testing.sandbox import Sandbox
from threadnote.testing.services import FakeConsole, FakeFileLock, FakeIds, FakeRepositories
from threadnote.testing.store import FakeStore
from threadnote.testing.time import FakeTime

__all__ = [
    "FakeCommand",
    "FakeConsole",
    "FakeEmbedder",
    "FakeFileLock",
    "FakeFiles",
    "FakeHttp",
    "FakeIds",
    "FakeModel",
    "FakeOpenViking",
    "FakeReader",
    "FakeRepositories",
    "FakeStore",
    "FakeTime",
    "Faults",
    "Interrupted",
    "Sandbox",
    "cancelled_at",
]
