"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.search import embeddings, evaluating, recalling


class SearchOperations:
    """Search"""

    recall = listed(lambda: recalling.recall)
    eval = listed(lambda: evaluating.evaluate)
    embeddings_install = listed(lambda: embeddings.install, "embeddings install")
    embeddings_status = listed(lambda: embeddings.status, "embeddings status")
    embeddings_remove = listed(lambda: embeddings.remove, "embeddings remove")
