"""Recording the verdict of a person, an agent or a reader, and finding the one that stands.

The verdict in force for a judged note is `judgement.ruling`.
"""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.confirm import ConfirmProblem, as_shown, confirm_notes
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.doubt.rulings import add_ruling
from threadnote.operations.notes.scope import find_all
from threadnote.pure.code.rulings import Ruling, evidence_mark
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.outcome import Success


@fallible
async def record_verdict(
    ok: Ok[ConfirmProblem], env: Env, ref: str, ruling: Ruling, seen: Sequence[str] = ()
) -> tuple[Note, Judgement]:
    """Record a verdict on a note, and return the note with its new judgement.

    `seen` comes from the case that was judged, and defaults to what was last shown. The call fails
    if the note or its code has changed since. A verdict of true confirms the note, which renews its
    quotes and citations. A verdict of false applies until that code changes or the note is
    corrected. The text is never changed.
    """
    notes = ok(ok(await env.store.read(lambda tx: find_all(tx, [ref]))))
    if ruling.verdict == "true":
        ok(await confirm_notes(env, notes, ruling, seen=seen, drop_missing=True))
    else:
        [(note, judgement)] = judged = ok(await judge_notes(env, notes))
        ok(await as_shown(env, judged, seen, exactly=True))

        def store(tx: Transaction) -> Success[None]:
            if tx.notes.get(note.id):
                add_ruling(tx, note, ruling, evidence_mark(judgement.code))
            return Success(None)

        ok(await env.store.write(store))
    notes = ok(ok(await env.store.read(lambda tx: find_all(tx, [notes[0].id]))))
    return ok(await judge_notes(env, notes))[0]
