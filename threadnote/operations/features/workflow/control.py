"""Answering, cancelling, forking and pruning runs. Nothing here runs the user's code."""

from datetime import datetime, timedelta
from typing import Annotated, Any

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.features.workflow import changes, ledger
from threadnote.operations.features.workflow.host import Host, host_of
from threadnote.operations.features.workflow.reports import RunId, RunSummary, Version, summary_of
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, Success, mapped
from threadnote.pure.shape import Spec
from threadnote.pure.workflow.problems import AnswerProblem, ForkProblem, RunEnded, RunNotFound
from threadnote.pure.workflow.run import MAX_NAME, Run

Started = Annotated[
    datetime | None, Spec("The run's created_at; refuse if another run has taken its id.")
]


@fallible
async def _check_same_run(
    ok: Ok[RunNotFound | StoreProblem], host: Host, run_id: str, started: datetime | None
) -> None:
    """Fail if `started` is given and is not the run's creation time.

    A pruned run's id can be reused, and a decision about the old run must not apply to the new one.
    """
    if started and ok(await host.read(lambda it: ledger.find(it, run_id))).created_at != started:
        ok.fail(RunNotFound(run_id))


async def _summary(host: Host, run: Run) -> Outcome[RunSummary, StoreProblem]:
    return await host.read(lambda records: Success(summary_of(records, run)))


@frozen
class AnswerRun:
    run_id: RunId
    answer: Annotated[Any, Spec("The answer. From the command line it is text.")]
    question: Annotated[
        str | None, Spec("The question's id, if several are open.", maximum=10_000)
    ] = field(default=None, kw_only=True)
    started: Started = field(default=None, kw_only=True)


@operation(AnswerRun, "writes")
@fallible
async def answer_run(
    ok: Ok[AnswerProblem | StoreProblem], env: Env, request: AnswerRun
) -> RunSummary:
    """Answer a paused run.

    Once no question is open the run is queued, for a worker or `workflow resume` to go on with.

    $ threadnote workflow answer r1 yes
    """
    host, answers = host_of(env), {request.question: request.answer}
    ok(await _check_same_run(host, request.run_id, request.started))
    return ok(await _summary(host, ok(await changes.answer(host, request.run_id, answers))))


@frozen
class CancelRun:
    run_id: RunId
    started: Started = field(default=None, kw_only=True)


@operation(CancelRun, "writes")
@fallible
async def cancel_run(
    ok: Ok[RunNotFound | RunEnded | StoreProblem], env: Env, request: CancelRun
) -> RunSummary:
    """End a run for good, wherever it is running.

    $ threadnote workflow cancel r1
    """
    host = host_of(env)
    ok(await _check_same_run(host, request.run_id, request.started))
    return ok(await _summary(host, ok(await changes.cancel(host, request.run_id))))


@frozen(kw_only=True)
class ForkRun:
    run_id: RunId = field(kw_only=False)
    version: Version = None
    new_id: Annotated[str | None, Spec("The copy's id.", minimum=1, maximum=MAX_NAME)] = None
    started: Started = None


@operation(ForkRun, "writes")
@fallible
async def fork_run(
    ok: Ok[ForkProblem | Invalid | StoreProblem], env: Env, request: ForkRun
) -> RunSummary:
    """Copy a run up to a version, to resume from there.

    $ threadnote workflow fork r1 --version 3 --new-id r2
    """
    host = host_of(env)
    ok(await _check_same_run(host, request.run_id, request.started))
    target, mark = ok(changes.new_run_id(host, request.new_id)), host.lease()
    fork = await host.write(
        lambda records: changes.put_fork(records, request.run_id, request.version, target, mark)
    )
    return ok(await _summary(host, ok(fork)))


@frozen(kw_only=True)
class PruneRuns:
    older_than_days: Annotated[
        float, Spec("How long a run must have been over.", minimum=0, maximum=36_500)
    ] = 30
    graph: Annotated[str | None, Spec("Only runs of this graph.", maximum=MAX_NAME)] = None
    dry_run: Annotated[bool, Spec("Say what would go, and erase nothing.")] = False


@frozen
class Pruned:
    run_ids: tuple[str, ...]
    dry_run: bool


@operation(PruneRuns, "writes")
async def prune_runs(env: Env, request: PruneRuns) -> Outcome[Pruned, StoreProblem]:
    """Erase old runs that completed, failed or were cancelled.

    $ threadnote workflow prune --older-than-days 7 --dry-run
    """
    before = env.time.now() - timedelta(days=request.older_than_days)
    ids = await changes.prune(host_of(env), before, request.graph, dry_run=request.dry_run)
    return mapped(ids, lambda them: Pruned(them, request.dry_run))
