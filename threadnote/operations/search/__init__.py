"""Finding notes."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.search import recalling


class SearchOperations:
    """Search"""

    recall = listed(lambda: recalling.recall)
