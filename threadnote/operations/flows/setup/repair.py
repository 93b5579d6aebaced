"""repair: restore damaged notes, and rebuild whatever can be derived from the notes."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.damage import GARBLED
from threadnote.effects.store.salvage import damaged_rows
from threadnote.effects.store.service import StoreDamaged, StoreProblem, Transaction
from threadnote.operations.features.ai.checks import local_ai_steps
from threadnote.operations.features.ai.local_servers import LockProblem
from threadnote.operations.flows.setup.store_checks import check_store, listed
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


def _mend_rows(tx: Transaction) -> Outcome[None, StoreProblem]:
    for damage in damaged_rows(tx):
        damage.mend()
    # In the same transaction, so that the index never names a note that is gone.
    tx.notes.rebuild()
    return Success(None)


@fallible
async def _restore(ok: Ok[StoreProblem], env: Env, *, dry_run: bool) -> list[Check]:
    """Mend damaged rows, and say what became of each. A loss is a failed check."""
    damaged = ok(await env.store.read(damaged_rows))
    restored = [f"{it.what} {it.outcome}" for it in damaged if not it.loses]
    lost = [f"{it.what} {it.outcome}" for it in damaged if it.loses]
    checks = [Check("restored", "ok", f"{listed(restored)}.")] if restored else []
    if lost:
        # A damaged row may still be mostly legible, so it is never deleted without a copy.
        copy = env.settings.home / f"damaged-{env.time.now():%Y%m%d-%H%M%S}.db"
        advice = (
            f"Look in a backup, or in {copy}, which keeps the damaged rows until you delete it."
        )
        checks.append(Check("lost", "failed", f"{listed(lost)}.", advice))
        if not dry_run:
            ok(await env.store.copy_to(copy))
    if damaged and not dry_run:
        ok(await env.store.write(_mend_rows))
    return checks


_REINDEX = "rebuild the database's indexes"
# The later steps, keyed by the description shown to the user. Each must be safe to repeat.
STEPS: dict[str, Callable[[Env], Awaitable[Outcome[object, StoreProblem | LockProblem]]]] = {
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


@operation(Repair, "writes", local=True, upkeep=True)
@fallible
async def repair(ok: Ok[StoreProblem | LockProblem], env: Env, request: Repair) -> Repaired:
    """Restore damaged notes, and rebuild the indexes.

    It names whatever cannot be restored. Agents can go on reading meanwhile.

    $ threadnote repair
    """
    steps = STEPS | await local_ai_steps(env)
    if not request.dry_run:
        # First, since damaged rows are found through these indexes.
        ok(await env.store.reindex())
    mended = ok(await _restore(env, dry_run=request.dry_run))
    if not request.dry_run:
        for step in steps.values():
            ok(await step(env))
    checks = (*mended, *await check_store(env))
    return Repaired(steps=(_REINDEX, *steps), checks=checks, dry_run=request.dry_run)
