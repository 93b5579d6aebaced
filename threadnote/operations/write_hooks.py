"""The table of write hooks: what the higher subjects do when a note is written or erased.

Each function is an event, and its body lists the subjects that take part. A lower subject calls
the event and knows nothing of them. A subject is imported only once it has work to do, since a
one-shot command pays for every import.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.notes import neighbours as links
from threadnote.operations.notes import shared as touched
from threadnote.operations.notes.project_names import repository_at
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.rival import Compared
from threadnote.pure.memory.copies import Copy
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Invalid, Outcome

if TYPE_CHECKING:
    from threadnote.operations.doubt.tying import Observed

T = TypeVar("T")
E = TypeVar("E")


@fallible
async def prepare(
    ok: Ok[Invalid | StoreProblem], env: Env, draft: Draft, cites: Sequence[str], cwd: Path | None
) -> Draft:
    """Before the transaction: complete a draft with what only the world outside can tell."""
    if cites:
        from threadnote.operations.doubt.citations import resolve_cites

        resolved = await resolve_cites(env, cites, repository_at(env, cwd), cwd)
        draft = evolve(draft, cites=ok(resolved))
    return draft


async def observe(env: Env, draft: Draft, cwd: Path | None) -> "Observed | None":
    """Before the transaction, for a vetted draft: what to `record` about it in there."""
    if (repository := repository_at(env, cwd)) is None:
        return None
    from threadnote.operations.doubt import tying as hooks

    return await hooks.observe(env, draft, repository)


async def commit(
    env: Env, work: Callable[[Transaction], Outcome[T, E]], note_id: Callable[[T], str | None]
) -> Outcome[T, E | StoreProblem]:
    """Around the transaction that writes one note. `note_id` finds the note in its result."""
    if env.ai_is_on:
        from threadnote.operations.features.ai.queue import write_and_queue

        return await write_and_queue(env, work, note_id)
    return await env.store.write(work)


def revised(tx: Transaction, before: Note, after: Note) -> None:
    """In the transaction, for every version of a note but its first."""
    touched.note_revised(tx, after)
    links.revised(tx, before, after)


def written(tx: Transaction, note: Note, now: datetime, *, repeat: bool) -> Compared:
    """In the transaction, for a note that was written by itself."""
    return links.compare(tx, note, now, repeat=repeat)


def created_in_bulk(tx: Transaction, ids: Sequence[str]) -> None:
    """In the transaction, for new notes of which there may be too many to look at now."""
    from threadnote.operations.notes import compare_queue as queue

    queue.add(tx, ids)


async def bulk_ended(env: Env) -> None:
    """After a bulk write: begin on what it put off. A failure leaves that for the next time."""
    from threadnote.operations.notes import compare_queue as queue

    await queue.compare(env, env.time.now())


async def anchor(env: Env, ids: Sequence[str], cwd: Path | None, since: datetime) -> None:
    """After a small bulk write in a repository, which began at `since`: tie its notes to it."""
    if ids and (repository := repository_at(env, cwd)):
        from threadnote.operations.doubt import tying as hooks

        await hooks.anchor_written(env, ids, repository, since)


def approved(env: Env, tx: Transaction, note: Note, proposed: str) -> None:
    """In the transaction that makes a note of the proposed text."""
    if note.references:
        from threadnote.operations.features.reasoning.conclusions import tie_to_graphs

        tie_to_graphs(env, tx, note, proposed)


def copies_of(tx: Transaction, note: Note) -> list[Copy]:
    """In the transaction that erases a note, before it does: what else holds its words."""
    from threadnote.operations.features.review import copies

    return copies.copies_of(tx, note)


def erase_proposals(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Erase those of some copies that are proposals, and give their ids."""
    from threadnote.operations.features.review import copies

    return copies.erase_proposals(tx, ids)


async def erased(env: Env, notes: Sequence[Note]) -> list[str]:
    """After notes are erased: remove copies outside the store, and warn of those that remain."""
    from threadnote.operations.features.reasoning.pages import remove_outlived_pages

    await remove_outlived_pages(env)
    return [warning for note in notes for warning in touched.left_with_the_team(note)]


async def flush(env: Env) -> None:
    """Before a report: store the writes that were put off, so that it includes them."""
    from threadnote.operations.notes.usage import catch_up

    await catch_up(env)
