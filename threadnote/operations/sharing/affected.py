"""Narrowing a check to a team's notes, and to those that a change has a bearing on."""

from collections.abc import Sequence
from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.sharing.state import TRACKED, team_named, teams_named
from threadnote.pure.chaining import flattened, mapped
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Problem, invalid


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


async def only_changed(
    env: Env, notes: Sequence[Note], root: Path, base: str
) -> Outcome[list[Note], Problem]:
    """The notes that cite a file changed since the checkout forked from `base`, or cite a test.

    A change to any file can make a test fail.
    """
    fork = await env.command.run("git", "merge-base", "--end-of-options", base, "HEAD", cwd=root)
    if isinstance(fork, Failure):
        return invalid("base", "must be a commit that shares history with HEAD; fetch it in full")
    listing = ("diff", "--name-only", "--no-renames", "-z", fork.unwrap().stdout.strip(), "--")
    diff = await env.command.run("git", *listing, cwd=root, env={"GIT_OPTIONAL_LOCKS": "0"})

    def affected(changed: set[str]) -> list[Note]:
        return [n for n in notes if any(c.path in changed or c.kind == "test" for c in n.cites)]

    return mapped(diff, lambda done: affected(set(done.stdout.split("\0"))))
