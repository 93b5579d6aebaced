"""Narrowing a check to a team's notes, and to those that a change has a bearing on."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.sharing.state import TRACKED, team_named, teams_named
from threadnote.pure.chaining import flattened
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome, Problem


async def only_shared(
    env: Env, notes: Sequence[Note], team: str | None
) -> Outcome[list[Note], Problem]:
    """Being in no team is a failure, so that a build cannot pass by checking nothing."""

    @fallible
    def shared(ok: Ok[Problem], tx: Transaction) -> list[Note]:
        ok(team_named(tx, team))
        wanted = tuple(each.key() for each in teams_named(tx, team).unwrap())
        tracked = tx.records.about(TRACKED, [note.id for note in notes])
        ids = {at.note_id for key, at in tracked.items() if key.startswith(wanted)}
        return [note for note in notes if note.id in ids]

    return flattened(await env.store.read(shared))
