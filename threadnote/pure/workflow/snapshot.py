"""A run as its user sees it: snapshots of its versions, and the differences between two."""

from collections.abc import Iterator
from typing import Any, Literal

from attrs import evolve, frozen

from threadnote.pure.patch import ABSENT, fingerprint, path_of
from threadnote.pure.workflow.codec import dump, load
from threadnote.pure.workflow.context import Context
from threadnote.pure.workflow.persistent import FrozenList, FrozenMap
from threadnote.pure.workflow.run import Question, Run, RunError, Status
from threadnote.pure.workflow.steps import Step


@frozen
class Snapshot:
    """A run at one version.

    `step` is the step that led to it, and `next` the node that runs from it. The status of a past
    version is always "running".
    """

    run_id: str
    status: Status
    ctx: Context
    step: Step | None = None
    next: str | None = None
    questions: tuple[Question, ...] = ()
    error: RunError | None = None

    @property
    def version(self) -> int:
        return self.ctx.version


def past_snapshot(run: Run, ctx: Context, step: Step | None) -> Snapshot:
    return Snapshot(run.id, "running", ctx, step, step.next if step else run.start)


def latest_snapshot(run: Run, ctx: Context, step: Step | None, errors: int) -> Snapshot:
    """The run as it is now. `errors` counts failed attempts at the step not yet committed."""
    return evolve(
        past_snapshot(run, ctx, step),
        status=run.status,
        ctx=evolve(ctx, metrics=evolve(ctx.metrics, errors=ctx.metrics.errors + errors)),
        questions=tuple(evolve(each, question=load(each.question)) for each in run.questions),
        error=run.error,
    )


@frozen
class Difference:
    """One value that differs between two versions of a run's state, in its stored JSON form."""

    path: str
    kind: Literal["added", "removed", "changed"]
    before: Any = None
    after: Any = None


def differences(before: Any, after: Any, keys: tuple[str, ...] = ()) -> Iterator[Difference]:
    """Find what differs between two states. Lists are compared position by position.

    >>> [*differences(FrozenList([1]), FrozenList([1, 2]), ("data", "seen"))]
    [Difference(path='data.seen.1', kind='added', before=None, after=2)]
    """
    if type(before) is type(after) and type(before) in (FrozenMap, FrozenList):
        old, new = _entries(before), _entries(after)
        for key in old | new:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), (*keys, key))
    elif before is ABSENT:
        yield Difference(path_of(*keys), "added", after=dump(after))
    elif after is ABSENT:
        yield Difference(path_of(*keys), "removed", before=dump(before))
    elif fingerprint(before) != fingerprint(after):
        yield Difference(path_of(*keys), "changed", dump(before), dump(after))


def _entries(container: FrozenMap | FrozenList[Any]) -> dict[str, Any]:
    if isinstance(container, FrozenMap):
        return container.copy()
    return {str(index): item for index, item in enumerate(container)}
