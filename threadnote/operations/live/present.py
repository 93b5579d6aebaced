"""Stored results as they stand against the files as they are now. Nothing is run or written."""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.live.scanning import scan
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.live.storage import bare_suite, load_cases, load_heading, load_suite
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.suite import Suite, outdated
from threadnote.pure.live.tree import Changes, Tree, changes_between, touched
from threadnote.pure.outcome import Failure, Outcome, Success


@fallible
async def present_suite(ok: Ok[StoreProblem], env: Env, root: Path) -> Suite:
    """The whole suite, which is empty if no tests have run at `root`."""
    suite, mark = ok(await env.store.read(lambda tx: load_suite(tx, root)))
    return suite if mark is None else outdated(suite, *await _since(env, root, suite))


async def present_part(
    env: Env, root: Path, node_ids: Sequence[str]
) -> Outcome[Suite | None, StoreProblem]:
    """A suite with at least these tests, if any was stored. Cheap while the files are unchanged."""

    def load(tx: Transaction) -> Suite | None:
        if (heading := load_heading(tx, root)) is None:
            return None
        tests = {each.partition("[")[0] for each in node_ids}
        cases = {k: v for each in tests for k, v in load_cases(tx, root, each).items()}
        return evolve(bare_suite(heading), cases=cases)

    loaded = await env.store.read(load)
    if isinstance(loaded, Failure) or (part := loaded.unwrap()) is None:
        return loaded
    changes, _ = await _since(env, root, part)
    if not changes.paths:
        return loaded
    whole = await present_suite(env, root)
    return whole if isinstance(whole, Failure) else Success(whole.unwrap())


async def _since(env: Env, root: Path, suite: Suite) -> tuple[Changes, Tree]:
    home = str(env.settings.home.resolve())
    tree = await scan(root, suite.tree, outside=suite.outside, without={home})
    return changes_between(suite.tree, tree, touched(suite.tree, tree)), tree
