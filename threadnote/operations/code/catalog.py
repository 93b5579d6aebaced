"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.code import checking, confirming, doubting


class CodeOperations:
    """Notes and code"""

    check = listed(lambda: checking.check)
    confirm = listed(lambda: confirming.confirm)
    doubts = listed(lambda: doubting.doubts, "-")
