"""What a function needs of its environment, one protocol a service.

An `Env` satisfies them all. A function that needs several names a protocol that inherits them:

    class Needs(HasCommand, HasTime, Protocol): ...
"""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from threadnote.effects.command import Command
    from threadnote.effects.console import Console
    from threadnote.effects.env import Settings
    from threadnote.effects.file_lock import FileLock
    from threadnote.effects.files import Files
    from threadnote.effects.http import Http
    from threadnote.effects.ids import Ids
    from threadnote.effects.repository import Repositories
    from threadnote.effects.store.service import Store
    from threadnote.effects.time import Time


class HasCommand(Protocol):
    @property
    def command(self) -> "Command": ...


class HasSettings(Protocol):
    @property
    def settings(self) -> "Settings": ...


class HasStore(Protocol):
    @property
    def store(self) -> "Store": ...


class HasHttp(Protocol):
    @property
    def http(self) -> "Http": ...


class HasTime(Protocol):
    @property
    def time(self) -> "Time": ...


class HasFileLock(Protocol):
    @property
    def file_lock(self) -> "FileLock": ...


class HasFiles(Protocol):
    @property
    def files(self) -> "Files": ...


class HasIds(Protocol):
    @property
    def ids(self) -> "Ids": ...


class HasConsole(Protocol):
    @property
    def console(self) -> "Console": ...


class HasRepositories(Protocol):
    @property
    def repositories(self) -> "Repositories": ...


class UsesFiles(HasSettings, HasFiles, Protocol):
    """Files, and the settings that say where they are."""


class WritesNotes(HasSettings, HasTime, HasIds, Protocol):
    """The services that supply a new note version's author, time and id."""
