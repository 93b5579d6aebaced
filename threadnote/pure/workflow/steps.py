"""Steps, which take a run from one version to the next, and their stored form.

Applying `replayed` to a run's steps in order, from its origin or from any checkpoint, gives the
context that the run had at each version.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from attrs import evolve, frozen

from threadnote.pure.instants import from_microseconds, to_microseconds
from threadnote.pure.patch import ABSENT, Patch, keys_of, value_at
from threadnote.pure.workflow.codec import dump, load
from threadnote.pure.workflow.context import Context, Metrics, applied, changed, state_of
from threadnote.pure.workflow.journal import Journal
from threadnote.pure.workflow.persistent import FrozenList, FrozenMap

_FEWEST_BYTES_BETWEEN_CHECKPOINTS = 32_768


class Step(NamedTuple):
    """The changes made by running one node, and the node to run next.

    `visits` names the node and every node that ran inside it. `traversals` counts the edges
    followed between those inner nodes.
    """

    node: str
    at: datetime
    patches: tuple[Patch, ...] = ()
    visits: tuple[str, ...] = ()
    next: str | None = None
    traversals: int = 0
    errors: int = 0


def advance(ctx: Context, step: Step, state: Mapping[str, Any]) -> Context:
    """Build the context of the next version. `state` must have the step's patches `applied`.

    The edge to the next node is not counted yet: `routed` does that.
    """
    by_node = ctx.metrics.by_node
    for name in step.visits:
        by_node |= {name: by_node.get(name, 0) + 1}
    metrics = Metrics(
        ctx.metrics.traversals + step.traversals, ctx.metrics.errors + step.errors, by_node
    )
    journal, version = ctx.journal + step.patches, ctx.version + 1
    return changed(ctx, **state, now=step.at, version=version, journal=journal, metrics=metrics)


def routed(ctx: Context, following: str | None) -> Context:
    """Count the edge to the following node, if there is one."""
    if following is None:
        return ctx
    metrics = ctx.metrics
    return changed(ctx, metrics=Metrics(metrics.traversals + 1, metrics.errors, metrics.by_node))


def replayed(ctx: Context, step: Step) -> Context:
    """Replay a step that was committed earlier, and return the context after it."""
    return routed(advance(ctx, step, applied(ctx, step.patches).unwrap()), step.next)


def dump_step(step: Step, before: Context) -> dict[str, Any]:
    """Encode a step for storage, omitting defaults. Most patches become `[op, path, value]`."""
    patches = []
    latest: dict[str, Any] = {}
    for patch in step.patches:
        row = [
            patch.op,
            patch.path,
            dump(patch.value, _replaced(patch.op, patch.path, before, latest)),
        ]
        if patch.op == "set":
            latest[patch.path] = patch.value
        if patch.ts is not step.at:
            row += [patch.by, dump(patch.ts)]
        elif patch.by != step.node:
            row.append(patch.by)
        patches.append(row)
    document = {
        "node": step.node,
        "at": to_microseconds(step.at),
        "next": step.next,
        "patches": patches,
    }
    if step.visits != (step.node,):
        document["visits"] = Counter(step.visits)
    if step.traversals or step.errors:
        document |= {"traversals": step.traversals, "errors": step.errors}
    return document


def load_step(document: dict[str, Any], before: Context) -> Step:
    node, at = document["node"], from_microseconds(document["at"])
    patches = []
    latest: dict[str, Any] = {}
    for op, path, stored, *stamps in document["patches"]:
        value = load(stored, _replaced(op, path, before, latest))
        if op == "set":
            latest[path] = value
        ts = load(stamps[1]) if len(stamps) > 1 else at
        patches.append(Patch(op, path, value, ts, stamps[0] if stamps else node))
    visits = tuple(Counter(document["visits"]).elements()) if "visits" in document else (node,)
    counts = document.get("traversals", 0), document.get("errors", 0)
    return Step(node, at, tuple(patches), visits, document["next"], *counts)


def _replaced(op: str, path: str, before: Context, latest: dict[str, Any]) -> Any:
    """Find the value that a `set` patch overwrites, so that only an addition need be stored."""
    if op != "set":
        return ABSENT
    return latest[path] if path in latest else value_at(state_of(before), keys_of(path))


def checkpoint_due(step_bytes: int, checkpoint_bytes: int) -> bool:
    """Whether the steps since the last checkpoint take more space than that checkpoint.

    Every checkpoint is then amortised over as many bytes of steps, so the average time and space of
    a step do not grow with the size of the state.
    """
    return step_bytes >= max(checkpoint_bytes, _FEWEST_BYTES_BETWEEN_CHECKPOINTS)


def dump_checkpoint(ctx: Context) -> dict[str, Any]:
    """Encode the whole state at a version. Version 0 also holds `global_` and `injected`."""
    metrics = ctx.metrics
    document = {
        "version": ctx.version,
        "at": to_microseconds(ctx.now),
        "state": dump(FrozenMap(state_of(ctx))),
        "metrics": [metrics.traversals, metrics.errors, dict(metrics.by_node)],
        "patches": len(ctx.journal),
    }
    if ctx.version == 0:
        document |= {"global": dump(ctx.global_), "injected": dump(ctx.injected)}
    return document


@frozen
class History:
    """The stored documents that rebuild one version. `steps` starts after version `skipped`."""

    origin: dict[str, Any]
    checkpoint: dict[str, Any]
    steps: Sequence[dict[str, Any]]
    skipped: int = 0


def restore(history: History) -> tuple[Context, Step | None]:
    """Rebuild the final context of a history, and return it with the last step.

    The context's journal can be read only if the history holds every step.
    """
    ctx = _load_checkpoint(history.origin, history.checkpoint)
    covered = ctx.version - history.skipped

    @cache
    def earlier() -> FrozenList[Patch]:
        origin = _load_checkpoint(history.origin, history.origin)
        return FrozenList(_replay(origin, history.steps[:covered])[0].journal)

    ctx = evolve(ctx, journal=Journal(history.checkpoint["patches"], earlier))
    return _replay(ctx, history.steps[covered:])


def _replay(ctx: Context, documents: Sequence[dict[str, Any]]) -> tuple[Context, Step | None]:
    step = None
    for document in documents:
        step = load_step(document, ctx)
        ctx = replayed(ctx, step)
    return ctx, step


def _load_checkpoint(origin: dict[str, Any], document: dict[str, Any]) -> Context:
    return Context(
        **load(document["state"]),
        global_=load(origin["global"]),
        injected=load(origin["injected"]),
        now=from_microseconds(document["at"]),
        version=document["version"],
        metrics=Metrics(*document["metrics"]),
    )
