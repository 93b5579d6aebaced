"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.code import check, confirm, doubts
else:
    check = LazyModule(__package__, "check")
    confirm = LazyModule(__package__, "confirm")
    doubts = LazyModule(__package__, "doubts")


class CodeOperations:
    """Notes and code"""

    check = listed(lambda: check.check)
    confirm = listed(lambda: confirm.confirm)
    doubts = listed(lambda: doubts.doubts, "-")
