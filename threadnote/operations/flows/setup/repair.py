"""repair: rebuild whatever can be derived from the notes."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.damage import GARBLED
from threadnote.effects.store.service import StoreDamaged, StoreProblem
from threadnote.operations.features.ai.checks import local_ai_steps
from threadnote.operations.features.ai.local_servers import LockProblem
from threadnote.operations.flows.setup.store_checks import check_store
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup.reports import Check
from threadnote.pure.shape import Spec


async def _rebuild_search(env: Env) -> Outcome[int, StoreProblem]:
    try:
        return await env.store.write(lambda tx: Success(tx.notes.rebuild()))
    except GARBLED:
        return Failure(StoreDamaged(str(env.settings.home), "a note's history cannot be read"))


# The steps, by the words that report them. Each must be safe to repeat.
STEPS: dict[str, Callable[[Env], Awaitable[Outcome[object, StoreProblem | LockProblem]]]] = {
    "rebuild the database's indexes": lambda env: env.store.reindex(),
    "rebuild the search index and labels from the notes' history": _rebuild_search,
    "give free space back to the disk": lambda env: env.store.purge(),
}


@frozen(kw_only=True)
class Repair:
    dry_run: Annotated[bool, Spec("List the steps, and take none.")] = False


@frozen(kw_only=True)
class Repaired:
    """The steps of a repair, and the checks of the store that followed them."""

    steps: tuple[str, ...]
    checks: tuple[Check, ...]
    dry_run: bool

    @property
    def ok(self) -> bool:
        return all(check.state != "failed" for check in self.checks)


@operation(Repair, "writes", local=True)
@fallible
async def repair(ok: Ok[StoreProblem | LockProblem], env: Env, request: Repair) -> Repaired:
    """Rebuild the indexes from the notes.

    No note is changed, and agents can go on reading meanwhile.

    $ threadnote repair
    """
    steps = STEPS | await local_ai_steps(env)
    if not request.dry_run:
        for step in steps.values():
            ok(await step(env))
    checks = tuple(await check_store(env))
    return Repaired(steps=tuple(steps), checks=checks, dry_run=request.dry_run)
