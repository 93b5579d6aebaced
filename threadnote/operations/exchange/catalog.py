"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.exchange import exporting, importing


class ExchangeOperations:
    """Import and export"""

    import_ = listed(lambda: importing.import_notes)
    export = listed(lambda: exporting.export_notes)
