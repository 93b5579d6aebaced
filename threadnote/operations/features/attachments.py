"""The text that features store with a note, and that `forget` erases with it."""

from collections.abc import Iterator

from threadnote.effects.store.service import Transaction
from threadnote.operations.features.knowledge.guide_records import GUIDE_NOTES
from threadnote.operations.features.knowledge.session_records import ATTEMPTS
from threadnote.operations.features.reasoning.records import WORDS, graph_of_key
from threadnote.operations.features.review.records import CANDIDATES
from threadnote.pure.memory.note import Note


def attached_to(tx: Transaction, note: Note) -> Iterator[str]:
    """Describe each piece of text that is stored with a note."""
    about, ids = tx.records.about, [note.id]
    if any(each.note_id == note.id for each in about(CANDIDATES, ids).values()):
        yield "the proposal that it was made from"
    for key in about(WORDS, ids):
        yield f"the words of step {key.partition('/')[2]} of the reasoning {graph_of_key(key)}"
    for tie in about(GUIDE_NOTES, ids).values():
        if tie.learning:
            yield f"its lesson in the guide {tie.guide}"
    if about(ATTEMPTS, ids):
        yield "the attempt in a work session that it records"
