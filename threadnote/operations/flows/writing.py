"""The transaction in which a flow writes one note."""

from collections.abc import Callable
from typing import TypeVar

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.pure.outcome import Outcome

T = TypeVar("T")
E = TypeVar("E")


async def commit_note(
    env: Env, work: Callable[[Transaction], Outcome[T, E]], note_id: Callable[[T], str | None]
) -> Outcome[T, E | StoreProblem]:
    """Run `work` in a write transaction. `note_id` finds the written note in its result.

    Where the user has turned on a language model, the same transaction queues the note for
    keywords, so that a crash cannot leave it stored but unqueued.
    """
    if not env.ai_is_on:
        return await env.store.write(work)
    from threadnote.operations.features.ai.queue import write_and_queue

    return await write_and_queue(env, work, note_id)
