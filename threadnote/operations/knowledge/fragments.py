"""Notes with their standing and their judgement, as every reader of this subject gives them."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.memory.project_names import repository_at
from threadnote.operations.memory.scope import Scoped, read_in
from threadnote.operations.trust.judge import Recorded, judge_all, look_up
from threadnote.operations.trust.standings import standings_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment, fragment_of
from threadnote.pure.memory.note import Note
from threadnote.pure.trust.standing import Standing


@fallible
async def fragments_of(
    ok: Ok[StoreProblem], env: Env, notes: Sequence[Note], where: Scoped
) -> tuple[Fragment, ...]:
    now = env.time.now()

    def stored(tx: Transaction, project: str | None) -> tuple[dict[str, Standing], Recorded]:
        return standings_of(tx, notes, now), look_up(tx, notes, project, now)

    standings, recorded = ok(await read_in(env, where, stored))
    judged = await judge_all(env, recorded, repository_at(env, where.cwd))
    return tuple(fragment_of(note, standings[note.id], judged[note.id]) for note in notes)
