"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.setup import (
        about,
        backing_up,
        doctoring,
        installing,
        migrating,
        packing,
        repairing,
        uninstalling,
        unpacking,
    )


class SetupOperations:
    """Set-up and care"""

    install = listed(lambda: installing.install)
    mcp_install = listed(lambda: installing.mcp_install)
    install_hooks = listed(lambda: installing.install_hooks)
    uninstall = listed(lambda: uninstalling.uninstall)
    doctor = listed(lambda: doctoring.doctor)
    repair = listed(lambda: repairing.repair)
    backup = listed(lambda: backing_up.backup)
    export_pack = listed(lambda: packing.export_pack)
    import_pack = listed(lambda: unpacking.import_pack)
    migrate = listed(lambda: migrating.migrate)
    version = listed(lambda: about.version)
