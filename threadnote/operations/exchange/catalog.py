"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.exchange import export, import_notes
else:
    export = LazyModule(__package__, "export")
    import_notes = LazyModule(__package__, "import_notes")


class ExchangeOperations:
    """Import and export"""

    import_ = listed(lambda: import_notes.import_notes)
    export = listed(lambda: export.export_notes)
