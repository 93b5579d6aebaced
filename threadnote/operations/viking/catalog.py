"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.viking import connecting, copying, servers


class VikingOperations:
    """Optional servers"""

    viking_connect = listed(lambda: connecting.connect, "viking connect")
    viking_status = listed(lambda: connecting.status, "viking status")
    viking_push = listed(lambda: copying.push, "viking push")
    viking_pull = listed(lambda: copying.pull, "viking pull")
    viking_remove = listed(lambda: copying.remove, "viking remove")
    viking_disconnect = listed(lambda: connecting.disconnect, "viking disconnect")
    start = listed(lambda: servers.start)
    stop = listed(lambda: servers.stop)
