"""The services that need no home and no store."""

from collections.abc import Mapping

from attrs import field, frozen

from threadnote.effects.command import Command, LiveCommand
from threadnote.effects.file_lock import FileLock, LiveFileLock
from threadnote.effects.files import Files, LiveFiles
from threadnote.effects.http import Http
from threadnote.effects.http_live import LiveHttp
from threadnote.effects.ids import Ids, LiveIds
from threadnote.effects.time import LiveTime, Time


@frozen(kw_only=True)
class Services:
    """A bundle of services that default to the live ones: `trio.run(fn, Services())`.

    Nothing needs closing. `own` holds the services that the program added, by name.
    """

    command: Command = field(factory=LiveCommand)
    http: Http = field(factory=LiveHttp)
    time: Time = field(factory=LiveTime)
    files: Files = field(factory=LiveFiles)
    ids: Ids = field(factory=LiveIds)
    own: Mapping[str, object] = field(factory=dict)
    file_lock: FileLock = field()

    @file_lock.default
    def _live_lock(self) -> FileLock:
        return LiveFileLock(LiveTime(), deadlines=self.time)
