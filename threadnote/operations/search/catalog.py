"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.search import embeddings, evaluate, folders, read, recall
else:
    embeddings = LazyModule(__package__, "embeddings")
    evaluate = LazyModule(__package__, "evaluate")
    folders = LazyModule(__package__, "folders")
    read = LazyModule(__package__, "read")
    recall = LazyModule(__package__, "recall")


class SearchOperations:
    """Search"""

    recall = listed(lambda: recall.recall)
    eval = listed(lambda: evaluate.evaluate)
    embeddings_install = listed(lambda: embeddings.install, "embeddings install")
    embeddings_status = listed(lambda: embeddings.status, "embeddings status")
    embeddings_remove = listed(lambda: embeddings.remove, "embeddings remove")
    read = listed(lambda: read.read)
    list = listed(lambda: read.list_notes)
    history = listed(lambda: read.history)
    grep = listed(lambda: folders.grep)
    glob = listed(lambda: folders.glob)
    forget_folder = listed(lambda: folders.forget_folder)
