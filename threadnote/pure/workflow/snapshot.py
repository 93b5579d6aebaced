"""A run as its user sees it."""

from attrs import evolve, frozen

from threadnote.pure.workflow.codec import load
from threadnote.pure.workflow.context import Context
from threadnote.pure.workflow.run import Question, Run, RunError, Status
from threadnote.pure.workflow.steps import Step


@frozen
class Snapshot:
    """A run at one version. `step` led to it and `next` runs from it; a past one is "running"."""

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
    """`errors` counts the failed attempts at the step that is not yet committed."""
    return evolve(
        past_snapshot(run, ctx, step),
        status=run.status,
        ctx=evolve(ctx, metrics=evolve(ctx.metrics, errors=ctx.metrics.errors + errors)),
        questions=tuple(evolve(each, question=load(each.question)) for each in run.questions),
        error=run.error,
    )
