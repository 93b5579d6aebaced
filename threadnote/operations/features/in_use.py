"""Whether a feature is in use. A flow asks here, and imports the feature only if it is.

Each answer costs at most one look-up, in a collection that the feature writes.
"""

import re
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.note import Note


@frozen(kw_only=True)
class ReviewPage:
    """A reasoning graph's review page on disk.

    `forgotten` lists the atoms that were already erased when the page was written.
    """

    graph: str
    key: str
    forgotten: tuple[str, ...] = ()


# The review pages on disk, keyed by path.
PAGES = Collection("local.reasoning.pages", ReviewPage)
# For each project, the others that it depends on.
DEPENDENCIES: Collection[list[str]] = Collection("seeding.dependencies", list[str])
# One OpenViking `Server`, as a document, under the empty key.
SERVER: Collection[dict[str, Any]] = Collection("local.viking.server", dict[str, Any])
# The review feature declares these collections, since their record types are slow to import.
REVIEWS_NAME, CANDIDATES_NAME = "daily.reviews", "daily.candidates"

# Every way of asking where work stopped has one of these words.
_RESUMING = re.compile(
    r"\b(are|carry|continue|doing|flight|get|got|hand|handoffs?|handovers?|last|latest|left|middle"
    r"|next|off|previous|progress|recap|remaining|remains|resume|stands?|state|status|stop|stopped"
    r"|task|unfinished|up|was|were|work|working|yesterday)\b"
)


def handoffs(tx: Transaction, query: str) -> bool:
    """Whether a query might ask where work stopped, and there is a handoff to answer with."""
    return bool(_RESUMING.search(query.lower())) and any_handoff(tx)


def any_handoff(tx: Transaction) -> bool:
    """Whether there is an active handoff."""
    return bool(tx.notes.newest(Selection(kind="handoff", statuses=["active"]), 1))


def reviews(tx: Transaction) -> bool:
    """Whether any note has been proposed for review."""
    return _has_records(tx, REVIEWS_NAME)


def proposals(tx: Transaction) -> bool:
    """Whether the text of any proposed note is stored, decided or not."""
    return _has_records(tx, CANDIDATES_NAME)


def _has_records(tx: Transaction, collection: str) -> bool:
    first = next(tx.records.each_raw(after=(collection, "")), None)
    return first is not None and first.collection == collection


def dependencies(tx: Transaction, notes: Sequence[Note]) -> bool:
    """Whether the notes come from several projects, and seeding has found which needs which."""
    projects = {note.project for note in notes} - {None}
    return len(projects) > 1 and tx.records.count(DEPENDENCIES) > 0


def openviking(tx: Transaction) -> bool:
    """Whether this home is connected to an OpenViking server."""
    return tx.records.get(SERVER, "") is not None


def review_pages(tx: Transaction) -> bool:
    """Whether a reasoning graph has been written out as a page."""
    return tx.records.count(PAGES) > 0
