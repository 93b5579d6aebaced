"""The services that need no home and no store."""

from attrs import field, frozen

from threadnote.effects.command import Command, LiveCommand
from threadnote.effects.file_lock import FileLock, LiveFileLock
from threadnote.effects.files import Files, LiveFiles
from threadnote.effects.http import Http, LiveHttp
from threadnote.effects.ids import Ids, LiveIds
from threadnote.effects.time import LiveTime, Time


@frozen(kw_only=True)
class Services:
    """Live services, but for those given: `trio.run(fn, Services())`. Nothing needs closing."""

    command: Command = field(factory=LiveCommand)
    http: Http = field(factory=LiveHttp)
    time: Time = field(factory=LiveTime)
    files: Files = field(factory=LiveFiles)
    ids: Ids = field(factory=LiveIds)
    file_lock: FileLock = field()

    @file_lock.default
    def _live_lock(self) -> FileLock:
        return LiveFileLock(LiveTime(), deadlines=self.time)
