"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.ai import consolidating, controlling, enriching, installing


class AiOperations:
    """Optional AI"""

    local_ai_install = listed(lambda: installing.install, "local-ai install")
    local_ai_status = listed(lambda: controlling.status, "local-ai status")
    local_ai_start = listed(lambda: controlling.start, "local-ai start")
    local_ai_stop = listed(lambda: controlling.stop, "local-ai stop")
    local_ai_enable = listed(lambda: controlling.enable, "local-ai enable")
    local_ai_disable = listed(lambda: controlling.disable, "local-ai disable")
    # Its command is written by hand, since it may ask which.
    local_ai_switch = listed(lambda: installing.switch, "-")
    local_ai_uninstall = listed(lambda: installing.uninstall, "local-ai uninstall")
    enrich_memories = listed(lambda: enriching.enrich_memories)
    consolidate = listed(lambda: consolidating.consolidate)
