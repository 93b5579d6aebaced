"""What replacing a note does to its quotes and its doubt.

By correcting a note, the writer asserts that the new text is true now. An edit that retracts
nothing, such as a new tag or a fixed typo, asserts no such thing and leaves any doubt as it was.
"""

from typing import NamedTuple

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.doubt.quotes import renewed_quotes
from threadnote.operations.notes.write import replaced_by
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.checkouts import Checkouts
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.trust.edits import is_correction, keeps_disputed


class Rewrite(NamedTuple):
    """A draft ready to write. `unsettled` is the old judgement, if the edit leaves it in force."""

    draft: Draft
    unsettled: Judgement | None = None


async def plan_rewrite(env: Env, draft: Draft) -> Rewrite:
    """Compare a draft with the note that it will replace, if there is one."""

    def find(tx: Transaction) -> Note | None:
        return replaced_by(
            env, tx, evolve(draft, project=project_of(tx, draft.project, env.repository))
        )

    names_a_note = draft.replace or draft.topic or draft.external_id
    earlier = (await env.store.read(find)).value_or(None) if names_a_note else None
    judged = (await judge_notes(env, [earlier])).value_or([]) if earlier else []
    if earlier is None or not judged:
        return Rewrite(draft)
    [(_, judgement)] = judged
    has_new_proof = draft.cites is not None or draft.quotes not in (None, earlier.quotes)
    is_in_question = judgement.code.has_changed or judgement.code.unexamined
    if is_in_question and not has_new_proof and not _corrects(earlier, draft, judgement):
        return Rewrite(draft, judgement)
    if draft.quotes is None and earlier.quotes:
        quotes = await renewed_quotes(Checkouts(env, env.repository), earlier, guess=False)
        return Rewrite(evolve(draft, quotes=() if draft.cites == () else quotes))
    return Rewrite(draft)


def _corrects(earlier: Note, draft: Draft, judgement: Judgement) -> bool:
    disputed = [(each.before, each.after) for each in judgement.code.changes]
    return is_correction(earlier.text, draft.text) and not (
        judgement.doubted and keeps_disputed(earlier.text, draft.text, disputed)
    )
