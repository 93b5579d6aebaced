"""The last step of any erasure: removing copies of the erased text outside the tables."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.operations.features import in_use
from threadnote.operations.notes.shared import left_with_the_team
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure

_MOST_WARNINGS = 5


async def purge_traces(env: Env, notes: Sequence[Note] = ()) -> tuple[str, ...]:
    """Remove review pages and old database pages that hold erased text, and warn of what remains.

    The notes are gone even if this fails, so a failure is only a warning.
    """
    if (await env.store.read(in_use.review_pages)).value_or(False):
        from threadnote.operations.features.reasoning.pages import remove_outlived_pages

        await remove_outlived_pages(env)
    warnings = [warning for note in notes for warning in left_with_the_team(note)][:_MOST_WARNINGS]
    if isinstance(purged := await env.store.purge(), Failure):
        problem = purged.failure()
        warnings.append(f"Traces may stay in the store's files until the next forget. {problem}")
    return tuple(warnings)
