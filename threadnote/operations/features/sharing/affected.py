"""Narrowing a check to a team's notes."""

from collections.abc import Sequence

from threadnote.effects.needs import HasStore
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.sharing.state import TRACKED, team_named, teams_named
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome, flattened
from threadnote.pure.sharing.problems import TeamNotFound


async def only_shared(
    env: HasStore, notes: Sequence[Note], team: str | None
) -> Outcome[list[Note], TeamNotFound | StoreProblem]:
    """Keep only the notes that are shared with a team.

    Fails if there is no such team, so that a build cannot pass without checking anything.
    """

    @fallible
    def shared(ok: Ok[TeamNotFound], tx: Transaction) -> list[Note]:
        ok(team_named(tx, team))
        wanted = tuple(each.key() for each in ok(teams_named(tx, team)))
        tracked = tx.records.about(TRACKED, [note.id for note in notes])
        ids = {at.note_id for key, at in tracked.items() if key.startswith(wanted)}
        return [note for note in notes if note.id in ids]

    return flattened(await env.store.read(shared))
