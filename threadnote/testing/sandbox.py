"""The in-memory client: the real operations, on fakes that a test can reach."""

from contextlib import AbstractAsyncContextManager, AbstractContextManager
from pathlib import Path
from typing import Any, Unpack

from attrs import Factory, field, fields_dict, frozen

from threadnote import client
from threadnote.client import AsyncioClient, Client, Home, Options, SyncClient
from threadnote.effects.command import LiveCommand
from threadnote.effects.env import Settings
from threadnote.effects.file_lock import LiveFileLock
from threadnote.effects.files import LiveFiles
from threadnote.effects.log import NoLog
from threadnote.effects.repository import LiveRepositories
from threadnote.effects.services import Services
from threadnote.effects.store.sqlite import FILE_NAME, SqliteStore
from threadnote.effects.time import LiveTime, Time
from threadnote.testing.command import FakeCommand
from threadnote.testing.embedder import FakeEmbedder
from threadnote.testing.faults import Faults, with_faults
from threadnote.testing.files import FakeFiles
from threadnote.testing.http import FakeHttp
from threadnote.testing.model import FakeModel
from threadnote.testing.services import FakeConsole, FakeFileLock, FakeIds, FakeRepositories
from threadnote.testing.store import FakeStore
from threadnote.testing.time import FakeTime

__all__ = ["Sandbox"]

_USER = "tester"
_FAKE_HOME = Path("/sandbox/threadnote")


@frozen(kw_only=True, eq=False, repr=False)
class Sandbox:
    """One fake for each service, the `faults` that can strike them, and clients that run on them.

        sandbox = Sandbox()
        with sandbox.open_sync() as tn:
            sandbox.faults.fail("store.write")
            tn.remember("Deploys go through helm")  # raises ThreadnoteError

    The same calls give the same ids and times on every run, whatever the environment holds. Notes
    outlast a client, so opening another is a restart. There is no language model unless given.

    The three ways to open are those of `threadnote`. With a `home`, the store, files, locks,
    repositories and programs are this machine's. Any service can be replaced by name, and faults
    reach it all the same.
    """

    time: FakeTime = field(factory=FakeTime)
    ids: FakeIds = field(factory=FakeIds)
    store: FakeStore = field(factory=FakeStore)
    files: FakeFiles = field(factory=FakeFiles)
    file_lock: FakeFileLock = field(
        default=Factory(lambda it: FakeFileLock(it.time), takes_self=True)
    )
    repositories: FakeRepositories = field(factory=FakeRepositories)
    command: FakeCommand = field(factory=FakeCommand)
    http: FakeHttp = field(factory=FakeHttp)
    console: FakeConsole = field(factory=FakeConsole)
    embedder: FakeEmbedder = field(factory=FakeEmbedder)
    model: FakeModel | None = None
    faults: Faults = field(init=False, default=Factory(lambda it: Faults(it.time), takes_self=True))

    def open(
        self, home: Home = None, **services: Unpack[Options]
    ) -> AbstractAsyncContextManager[Client]:
        """A client for trio."""
        return client.open(**self._services(home, services))

    def open_sync(
        self, home: Home = None, **services: Unpack[Options]
    ) -> AbstractContextManager[SyncClient]:
        """A blocking client."""
        return client.open_sync(**self._services(home, services))

    def open_asyncio(
        self, home: Home = None, **services: Unpack[Options]
    ) -> AbstractAsyncContextManager[AsyncioClient]:
        """A client for asyncio."""
        return client.open_asyncio(**self._services(home, services))

    @property
    def services(self) -> Services:
        """The fakes with their faults, and no client or store: `await fn(sandbox.services)`."""
        fakes = self._services(None, {})
        return Services(**{name: fakes[name] for name in fields_dict(Services) if name in fakes})

    def _services(self, home: Home, replacements: Options) -> dict[str, Any]:
        given: dict[str, Any] = {name: it for name, it in replacements.items() if it is not None}
        time = given.get("time", self.time)
        if isinstance(given.get("store"), str):
            raise TypeError("a sandbox takes a Store, not a URL: use threadnote.open for that")
        folder = Path(home).absolute() if home else _FAKE_HOME
        settings = Settings(
            home=folder, user=_USER, agent=None, user_home=folder.parent, variables={}
        )
        services = {
            "settings": settings,
            "time": self.time,
            "ids": self.ids,
            "http": self.http,
            "console": self.console,
            "embedder": self.embedder,
            **({"model": self.model} if self.model is not None else {}),
            **(_this_machine(folder, time) if home else self._fake_machine(time)),
            **given,
        }
        return with_faults(self.faults, services, given.get("log", NoLog()))

    def _fake_machine(self, time: Time) -> dict[str, Any]:
        file_lock = self.file_lock
        if time is not self.time:
            file_lock = FakeFileLock(time)
            file_lock.held = self.file_lock.held
        return {
            "store": self.store,
            "files": self.files,
            "file_lock": file_lock,
            "repositories": self.repositories,
            "command": self.command,
        }


def _this_machine(home: Path, time: Time) -> dict[str, Any]:
    return {
        "store": SqliteStore(home / FILE_NAME, LiveFileLock(LiveTime())),
        "files": LiveFiles(),
        "file_lock": LiveFileLock(LiveTime(), deadlines=time),
        "repositories": LiveRepositories(),
        "command": LiveCommand(),
    }
