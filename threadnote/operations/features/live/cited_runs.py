"""Running just the tests that are cited. Call this only where the user has asked for a run."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import trio

from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import PythonNotFound, project_root
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.test_results.cited import assess_tests, roots_above
from threadnote.operations.doubt.test_results.storage import load_heading
from threadnote.operations.features.live.watcher import Watcher
from threadnote.operations.features.live.watchers import watcher_at
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live import machine as m
from threadnote.pure.live.evidence import TestEvidence
from threadnote.pure.live.query import Query


def is_live(env: Env, top: Path, node_id: str) -> bool:
    """Whether this client has live testing on for the project that the test is in."""
    return any(watcher_at(env, root).enabled for root in roots_above(top, node_id))


@fallible
async def run_cited(
    ok: Ok[PythonNotFound | StoreProblem],
    env: Env,
    top: Path,
    node_ids: Sequence[str],
    python: str | Path | None = None,
) -> dict[str, TestEvidence]:
    """Run these tests and store their results, through this client's watcher if it is on."""
    by_root: defaultdict[Path, set[str]] = defaultdict(set)
    for node_id in node_ids:
        places = roots_above(top, node_id)
        if (root := await _root_among(env, list(places))) is not None:
            by_root[root].add(places[root])
    for root, ids in by_root.items():
        query = Query(node_ids=frozenset(ids))
        ok(await _run(env, root, query, None if python is None else str(python)))
    return ok(await assess_tests(env, top, node_ids))


async def _root_among(env: Env, roots: list[Path]) -> Path | None:
    """The root that is being watched, else one with stored results, else pytest's own."""
    stored = await env.store.read(lambda tx: [each for each in roots if load_heading(tx, each)])
    watched = [each for each in roots if watcher_at(env, each).enabled]
    if known := watched or stored.value_or([]):
        return known[0]
    found = project_root(roots[0], roots[-1]).value_or(None) if roots else None
    return found if found in roots else None


@fallible
async def _run(
    ok: Ok[PythonNotFound | StoreProblem], env: Env, root: Path, query: Query, python: str | None
) -> None:
    watcher = watcher_at(env, root)
    if watcher.enabled:
        await watcher.look()
        await watcher.tell(m.Requested(query))
        await watcher.settle()
    else:
        watcher = Watcher(env, root)
        try:
            ok(await watcher.enable(python, only=query))
            await watcher.settle()
        finally:
            with trio.CancelScope(shield=True):
                await watcher.disable()
    return None if watcher.unsaved is None else ok.fail(watcher.unsaved)
