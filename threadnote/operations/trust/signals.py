"""What feedback and doubts add to a recall. Every recall runs this, so the rest loads lazily."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Adjustment

# By note id. Read here as plain JSON, since most recalls meet no feedback and need no more.
FEEDBACK: Collection[Any] = Collection("daily.feedback", dict)
# Few notes have any, so recall finds out in one look-up that there is nothing to read.
DOUBTS = Collection("knowledge.doubt", float)


def weigh_feedback(
    tx: Transaction, query: str, project: str | None, now: datetime, notes: Sequence[Note]
) -> Sequence[Adjustment]:
    """What was said of the candidates, which come best first, up to `now`."""
    from threadnote.pure.encoding import from_document
    from threadnote.pure.trust.feedback import Marks, adjustments

    stored = tx.records.get_many(FEEDBACK, [note.id for note in notes])
    marks = {note_id: from_document(Marks, document) for note_id, document in stored.items()}
    return adjustments(notes, marks, query, project, now)


def weigh_doubts(tx: Transaction, notes: Sequence[Note]) -> Sequence[Adjustment]:
    from threadnote.pure.trust.standing import doubted

    return [doubted(*it) for it in tx.records.get_many(DOUBTS, [n.id for n in notes]).items()]
