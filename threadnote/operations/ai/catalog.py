"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.ai import consolidate, control, enrich, install_model
else:
    consolidate = LazyModule(__package__, "consolidate")
    control = LazyModule(__package__, "control")
    enrich = LazyModule(__package__, "enrich")
    install_model = LazyModule(__package__, "install_model")


class AiOperations:
    """Optional AI"""

    local_ai_install = listed(lambda: install_model.install, "local-ai install")
    local_ai_status = listed(lambda: control.status, "local-ai status")
    local_ai_start = listed(lambda: control.start, "local-ai start")
    local_ai_stop = listed(lambda: control.stop, "local-ai stop")
    local_ai_enable = listed(lambda: control.enable, "local-ai enable")
    local_ai_disable = listed(lambda: control.disable, "local-ai disable")
    local_ai_switch = listed(lambda: install_model.switch, "-")
    local_ai_uninstall = listed(lambda: install_model.uninstall, "local-ai uninstall")
    enrich_memories = listed(lambda: enrich.enrich_memories)
    consolidate = listed(lambda: consolidate.consolidate)
