"""Recording the code that each doubted note was shown with. A confirmation covers only that."""

from collections.abc import Iterable

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.usage import write_if_free
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement, judged_fingerprint

# By note id.
SHOWN = Collection("local.code.shown", str)


async def remember_shown(env: Env, shown: Iterable[tuple[Note, Judgement]]) -> None:
    """Record the code that each doubted note was shown with, and drop that for sound notes."""
    marks = {
        note.id: (judged_fingerprint(note, it), it.code.has_changed)
        for note, it in shown
        if it.code.seen
    }
    if not marks:
        return
    known = (await env.store.read(lambda tx: tx.records.get_many(SHOWN, marks))).value_or({})
    new = {
        note_id: seen if has_changed else None
        for note_id, (seen, has_changed) in marks.items()
        if known.get(note_id) != (seen if has_changed else None)
    }

    def store(tx: Transaction) -> None:
        for note_id in tx.notes.get_many(new):
            if seen := new[note_id]:
                tx.records.put(SHOWN, note_id, seen, about=[note_id])
            else:
                tx.records.delete(SHOWN, note_id)

    if new:
        await write_if_free(env, store)
