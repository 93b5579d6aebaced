"""Fakes for the services, for testing programs that use threadnote.

Pass one to any client by its service's name: `threadnote.open(home, time=FakeTime())`.
"""

from threadnote.testing.command import FakeCommand
from threadnote.testing.console import FakeConsole
from threadnote.testing.embedder import FakeEmbedder
from threadnote.testing.file_lock import FakeFileLock
from threadnote.testing.files import FakeFiles
from threadnote.testing.http import FakeHttp
from threadnote.testing.ids import FakeIds
from threadnote.testing.openviking import FakeOpenViking
from threadnote.testing.repository import FakeRepositories
from threadnote.testing.time import FakeTime

__all__ = [
    "FakeCommand",
    "FakeConsole",
    "FakeEmbedder",
    "FakeFileLock",
    "FakeFiles",
    "FakeHttp",
    "FakeIds",
    "FakeOpenViking",
    "FakeRepositories",
    "FakeTime",
]
