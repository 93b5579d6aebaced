"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.setup import (
        about,
        backup,
        doctor,
        init,
        install,
        migrate,
        pack_export,
        pack_import,
        repair,
        uninstall,
    )
else:
    about = LazyModule(__package__, "about")
    backup = LazyModule(__package__, "backup")
    doctor = LazyModule(__package__, "doctor")
    init = LazyModule(__package__, "init")
    install = LazyModule(__package__, "install")
    migrate = LazyModule(__package__, "migrate")
    pack_export = LazyModule(__package__, "pack_export")
    pack_import = LazyModule(__package__, "pack_import")
    repair = LazyModule(__package__, "repair")
    uninstall = LazyModule(__package__, "uninstall")


class SetupOperations:
    """Set-up and care"""

    init = listed(lambda: init.init)
    install = listed(lambda: install.install)
    mcp_install = listed(lambda: install.mcp_install)
    install_hooks = listed(lambda: install.install_hooks)
    uninstall = listed(lambda: uninstall.uninstall)
    doctor = listed(lambda: doctor.doctor)
    repair = listed(lambda: repair.repair)
    backup = listed(lambda: backup.backup)
    export_pack = listed(lambda: pack_export.export_pack)
    import_pack = listed(lambda: pack_import.import_pack)
    migrate = listed(lambda: migrate.migrate)
    version = listed(lambda: about.version)
