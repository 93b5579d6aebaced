"""Notes with their standing and their judgement, as every reader of this subject gives them."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.notes.scope import Scoped, read_in
from threadnote.operations.notes.standings import standings_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment, fragment_of
from threadnote.pure.memory.note import Note


@fallible
async def fragments_of(
    ok: Ok[StoreProblem], env: Env, notes: Sequence[Note], where: Scoped
) -> tuple[Fragment, ...]:
    now = env.time.now()

    standings = ok(await read_in(env, where, lambda tx, _: standings_of(tx, notes, now)))
    judged = ok(await judge_notes(env, notes, project=where.project, cwd=where.cwd))
    return tuple(fragment_of(note, standings[note.id], judgement) for note, judgement in judged)
