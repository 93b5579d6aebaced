"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.viking import connect, servers, transfer
else:
    connect = LazyModule(__package__, "connect")
    servers = LazyModule(__package__, "servers")
    transfer = LazyModule(__package__, "transfer")


class VikingOperations:
    """Optional servers"""

    viking_connect = listed(lambda: connect.connect, "viking connect")
    viking_status = listed(lambda: connect.status, "viking status")
    viking_push = listed(lambda: transfer.push, "viking push")
    viking_pull = listed(lambda: transfer.pull, "viking pull")
    viking_remove = listed(lambda: transfer.remove, "viking remove")
    viking_disconnect = listed(lambda: connect.disconnect, "viking disconnect")
    start = listed(lambda: servers.start)
    stop = listed(lambda: servers.stop)
