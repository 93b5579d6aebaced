"""Ranking stale tests by how likely they are to fail quickly. This affects only speed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from threadnote.pure.live import inputs
from threadnote.pure.live.outline import Outline, filter_of
from threadnote.pure.live.suite import Case, Suite, file_of
from threadnote.pure.live.tree import Changes, Tree, changed_statements, users_of

_MOST = 400
_MOST_SUSPECTS = 200
_OVERHEAD_SECONDS = 0.004
# Collecting a file costs as much as several of its tests, so they go in batches.
_BATCH = 12


def suspects(changes: Changes, before: Tree, after: Tree) -> dict[str, float]:
    """The inputs through which these changes probably act, each with a weight.

    No test runs a module-level value, so the functions that mention it stand in for it.
    """
    weights = {each: 1.0 for each in changes.inputs if not each.startswith("module ")}
    weights |= dict.fromkeys(weights.keys() & {inputs.ANYTHING, inputs.ANY_DATA}, 0.02)
    for path in changes.paths:
        if inputs.module_input(path) in changes.inputs:
            weights[inputs.module_input(path)] = 0.05
            old, new = (tree.outlines.get(path, Outline()) for tree in (before, after))
            direct = changed_statements(old, new)
            derived = {
                name for each in users_of(direct, new.statements) for name in each.names[-1:]
            }
            weights |= _mentioning(derived, after, path, 0.2)
            weights |= _mentioning(
                {n for each in direct for n in each.names[-1:]}, after, path, 1.0
            )
        elif not path.endswith(".py"):
            stem = re.findall(r"[^\W\d]\w*", path.rpartition("/")[2])[:1]
            weights = _mentioning(stem, after, path, 0.2) | weights
    return weights


def _mentioning(names: Iterable[str], tree: Tree, home: str, weight: float) -> dict[str, float]:
    filters = [filter_of([name]) for name in sorted(names)[:20]]
    return {
        inputs.function_input(path, function.name): weight if path == home else weight / 2
        for name in filters
        for path, outline in tree.outlines.items()
        for function in outline.functions
        if function.words & name == name
    }


def likeliest_first(suite: Suite, cases: Sequence[Case], weights: dict[str, float]) -> list[str]:
    """Order tests by their chance of failing per second spent, and spread out similar tests.

    A changed input counts for more if few tests share it, or if the test is named after it.
    """
    numbered = [(1 << n, each) for n, each in enumerate(suite.table) if each in weights]
    numbered.sort(key=lambda pair: -weights[pair[1]])
    chances = {case.id: 1.0 if case.outcome == "failed" else 1e-4 for case in cases}
    for bit, each in numbered[:_MOST_SUSPECTS]:
        users = [case for case in cases if case.inputs & bit]
        if not users and inputs.path_of(each):
            users = _named_after(inputs.path_of(each), cases)
        words = _words(each.partition(" ")[2].rpartition("/")[2])
        for case in users:
            named = sum(word in case.id.lower() for word in words)
            chances[case.id] += weights[each] * (1 + 2 * named) / len(users) ** 0.5
    alike: Counter[object] = Counter()
    scores = {}
    for case in sorted(cases, key=lambda case: case.seconds):
        kinds = (case.id.partition("[")[0], case.inputs)
        repeats = sum(alike[kind] for kind in kinds)
        alike.update(kinds)
        cost = case.seconds + _OVERHEAD_SECONDS
        scores[case.id] = chances[case.id] / cost / (1 + repeats) ** 0.5
    return _batched(sorted(scores, key=lambda each: -scores[each])[:_MOST])


def _named_after(path: str, cases: Sequence[Case]) -> list[Case]:
    """Find the tests named after a file, as those generated from it at collection usually are."""
    stem = PurePosixPath(path).stem
    words = _words(stem)
    exactly = [case for case in cases if stem in case.id]
    return exactly or [case for case in cases if any(word in case.id.lower() for word in words)]


def _words(name: str) -> set[str]:
    parts = re.findall("[A-Z]?[a-z]{3,}", name)
    return {part.lower().removesuffix("s") for part in parts} - {"test", "get", "init"}


def _batched(ranked: list[str]) -> list[str]:
    batches: list[list[str]] = []
    open_batches: dict[str, list[str]] = {}
    for node_id in ranked:
        batch = open_batches.get(file_of(node_id))
        if batch is None or len(batch) == _BATCH:
            batch = open_batches[file_of(node_id)] = []
            batches.append(batch)
        batch.append(node_id)
    return [node_id for batch in batches for node_id in batch]
