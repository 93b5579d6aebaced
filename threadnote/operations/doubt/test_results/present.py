"""Stored results, marked stale where the files have changed. Nothing is run or written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from attrs import evolve

from threadnote.effects.live.scanning import scan
from threadnote.effects.needs import HasSettings, HasStore
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.test_results.storage import (
    bare_suite,
    load_cases,
    load_heading,
    load_suite,
)
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.suite import Suite, outdated
from threadnote.pure.live.tree import Changes, Tree, changes_between, touched


class _Needs(HasStore, HasSettings, Protocol): ...


@fallible
async def present_suite(ok: Ok[StoreProblem], env: _Needs, root: Path) -> Suite:
    """The whole suite, which is empty if no tests have run at `root`."""
    suite, mark = ok(await env.store.read(lambda tx: load_suite(tx, root)))
    return suite if mark is None else outdated(suite, *await _changes_since(env, root, suite))


@fallible
async def present_part(
    ok: Ok[StoreProblem], env: _Needs, root: Path, node_ids: Sequence[str]
) -> Suite | None:
    """Load a suite that has at least these tests, or None. Cheap if no file has changed."""

    def load(tx: Transaction) -> Suite | None:
        if (heading := load_heading(tx, root)) is None:
            return None
        tests = {each.partition("[")[0] for each in node_ids}
        cases = {k: v for each in tests for k, v in load_cases(tx, root, each).items()}
        return evolve(bare_suite(heading), cases=cases)

    if (part := ok(await env.store.read(load))) is None:
        return None
    changes, _ = await _changes_since(env, root, part)
    return ok(await present_suite(env, root)) if changes.paths else part


async def _changes_since(env: HasSettings, root: Path, suite: Suite) -> tuple[Changes, Tree]:
    home = str(env.settings.home.resolve())
    tree = await scan(root, suite.tree, outside=suite.outside, without={home})
    return changes_between(suite.tree, tree, touched(suite.tree, tree)), tree
