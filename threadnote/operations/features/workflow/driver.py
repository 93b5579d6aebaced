"""An owner's loop: take a step, commit it, and go on until the run ends, waits or fails."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import trio
from attrs import evolve

from threadnote.effects import user_code
from threadnote.effects.store.records import Records
from threadnote.effects.store.service import StoreProblem
from threadnote.effects.time import move_on_after
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.lease import Owner
from threadnote.operations.features.workflow.step import Stepped, take_step
from threadnote.operations.features.workflow.turn import (
    ANSWER,
    BEGUN,
    ONCE,
    StepProblem,
    Turn,
    Waiting,
)
from threadnote.pure.encoding import to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, mapped
from threadnote.pure.workflow.context import Context, changed
from threadnote.pure.workflow.graph import Graph, Plugin
from threadnote.pure.workflow.problems import (
    BranchConflict,
    NodeFailed,
    OwnershipLost,
    RunEnded,
    RunNotFound,
    StepLimitReached,
    VersionNotFound,
    WorkersLost,
)
from threadnote.pure.workflow.run import (
    ENDED,
    MOST_TRIES,
    Question,
    Run,
    RunError,
    Status,
    has_too_many_tries,
)
from threadnote.pure.workflow.secrecy import body_of, masked
from threadnote.pure.workflow.snapshot import Snapshot, latest_snapshot, past_snapshot
from threadnote.pure.workflow.steps import (
    Step,
    checkpoint_due,
    dump_checkpoint,
    dump_step,
    restore,
)

DriveProblem: TypeAlias = StepProblem | WorkersLost | VersionNotFound

_SECONDS_TO_RELEASE = 5.0
_STEPS_BETWEEN_YIELDS = 32
_MAX_ERROR_CHARACTERS = 8_000


class Saved(NamedTuple):
    """The stored state of a run, loaded so that a Driver can continue it."""

    ctx: Context
    step: Step | None
    memos: dict[str, Any]
    bytes_since_checkpoint: int
    checkpoint_bytes: int


@fallible
def load_saved(
    ok: Ok[RunNotFound], records: Records, owner: Owner, services: Mapping[str, Any]
) -> Saved:
    run = owner.run
    ok(ledger.find(records, run.id))
    history = ledger.history(records, run.id, ledger.head(records, run)[0], journal=True)
    ctx, step = restore(history)
    ctx = evolve(ctx, injected=ctx.injected | owner.secrets, services=services, run_id=run.id)
    since = history.steps[history.checkpoint["version"] :]
    sizes = len(to_json(since)), len(to_json(history.checkpoint))
    return Saved(ctx, step, ledger.memos(records, run.id), *sizes)


class Driver:
    """Drives a run that has been claimed."""

    def __init__(self, owner: Owner, graph: Graph, plugins: Sequence[Plugin], saved: Saved) -> None:
        self._owner = owner
        self._graph = graph
        self._plugins = plugins
        self._ctx, self._step, memos, self._step_bytes, self._checkpoint_bytes = saved
        self._turn = Turn(owner, plugins, memos)

    @fallible
    async def drive(self, ok: Ok[DriveProblem], if_interrupted: Status) -> Snapshot:
        """Run steps until the run completes, pauses or fails, and then release it.

        A cancellation, a bug in a hook or a store outage is not the run's fault, so it leaves the
        run in the status `if_interrupted`.
        """
        try:
            ran = await self._owner.keeping_lease(self._run)
            problem = ran.failure() if isinstance(ran, Failure) else None
            if isinstance(problem, StoreProblem):
                await self._release(if_interrupted, self._owner.run.questions)
                left: Outcome[Snapshot, DriveProblem] = Failure(problem)
            else:
                left = await self._leave(problem)
        except BaseException as error:
            with move_on_after(self._owner.host.time, _SECONDS_TO_RELEASE, shield=True):
                questions = self._owner.run.questions
                await self._release(if_interrupted, questions, crashed=_is_crash(error))
            raise
        snapshot = ok(left)
        if snapshot.status in ENDED:
            await self._owner.host.drop_lock(self._owner.run.id)
        await self._turn.notify("on_end", snapshot)
        return ok.fail(problem) if problem and snapshot.status == "failed" else snapshot

    @fallible
    async def _run(self, ok: Ok[DriveProblem]) -> None:
        run, time = self._owner.run, self._owner.host.time
        while (name := self._step.next if self._step else run.start) is not None:
            if self._ctx.version >= run.max_steps:
                ok.fail(StepLimitReached(run.max_steps, name))
            if has_too_many_tries(run):
                ok.fail(WorkersLost(MOST_TRIES, name))
            # In memory a step may never wait, and other tasks must still get their turn.
            if self._ctx.version % _STEPS_BETWEEN_YIELDS == 0:
                await trio.lowlevel.checkpoint()
            before = changed(self._ctx, now=time.now())
            taken = ok(await take_step(self._turn, self._graph, name, before))
            body = ok(body_of(dump_step(taken.step, self._ctx), self._owner.secrets))
            ok(await self._commit(taken, body))
            if self._plugins:
                for event in self._ctx.events[len(before.events) :]:
                    await self._turn.notify("on_event", event)
                await self._turn.notify("on_step", past_snapshot(run, self._ctx, self._step))

    async def _commit(
        self, taken: Stepped, body: str
    ) -> Outcome[None, OwnershipLost | StoreProblem]:
        """Store a step, whose JSON is `body`, and only then move on to it."""
        after = taken.ctx
        checkpoint, had_memos = None, bool(self._turn.memos)
        self._step_bytes += len(body)
        if checkpoint_due(self._step_bytes, self._checkpoint_bytes):
            checkpoint = to_json(dump_checkpoint(after))
            self._step_bytes, self._checkpoint_bytes = 0, len(checkpoint)

        def store(records: Records) -> None:
            run = self._owner.run
            ledger.put_version(records, ledger.STEPS, run.id, after.version, body)
            if checkpoint:
                ledger.put_version(records, ledger.CHECKPOINTS, run.id, after.version, checkpoint)
            if had_memos:
                ledger.drop_memos(records, run.id)

        if isinstance(written := await self._owner.write(store), Success):
            self._step, self._ctx = taken
            self._turn.clear()
        return written

    async def _leave(self, problem: Problem | None) -> Outcome[Snapshot, DriveProblem]:
        if problem is None:
            released = await self._release("completed")
        elif isinstance(problem, Waiting):
            released = await self._release("paused", problem.questions)
        elif isinstance(problem, OwnershipLost):
            released = Failure(problem)
        else:
            released = await self._release("failed", problem=problem)
        if isinstance(released, Success):
            run, errors = released.unwrap(), self._turn.errors
            return Success(latest_snapshot(run, self._ctx, self._step, errors))
        if isinstance(released.failure(), RunEnded):
            return await self._owner.host.read(partial(ledger.snapshot, run_id=self._owner.run.id))
        return released

    async def _release(
        self,
        status: Status,
        questions: tuple[Question, ...] = (),
        problem: Problem | None = None,
        crashed: bool = False,
    ) -> Outcome[Run, OwnershipLost | StoreProblem]:
        error = self._error_of(problem) if problem else None
        now, turn = self._owner.host.time.now(), self._turn

        def released(run: Run) -> Run:
            run = run if crashed else evolve(run, tries=None)
            return evolve(run, status=status, questions=questions, error=error, updated_at=now)

        def store(records: Records) -> None:
            run = ledger.find(records, self._owner.run.id).unwrap()
            # If it is not running, this write is a retry, and the run may have been answered since.
            if run.status == "running":
                ledger.save(records, released(run))
                if isinstance(problem, BranchConflict):
                    _forget_branches(records, run.id, turn.memos)
                if turn.errors:
                    ledger.put_memo(records, run.id, ledger.ERRORS_MEMO, str(turn.errors))

        return mapped(await self._owner.write(store), lambda _: released(self._owner.run))

    def _error_of(self, problem: Problem) -> RunError:
        cause = problem.cause if isinstance(problem, NodeFailed) else None
        trace = user_code.traceback_of(cause) if isinstance(cause, BaseException) else ""
        return RunError(
            problem.code,
            masked(problem.message, self._owner.secrets)[:_MAX_ERROR_CHARACTERS],
            masked(trace, self._owner.secrets)[-_MAX_ERROR_CHARACTERS:] or None,
        )


def _is_crash(error: BaseException) -> bool:
    """Whether an exception is anything other than a cancellation or a keyboard interrupt."""
    return BaseExceptionGroup("", [error]).split((trio.Cancelled, KeyboardInterrupt))[1] is not None


def _forget_branches(records: Records, run_id: str, memos: Mapping[str, Any]) -> None:
    """Delete the memos of finished branches, keeping answers and the records of `once`.

    Stored branches that conflict would conflict on every resume, so corrected code must get to run
    them again.
    """
    ledger.drop_memos(records, run_id)
    for name, memo in memos.items():
        if name.startswith((ANSWER, BEGUN, ONCE)):
            ledger.put_memo(records, run_id, name, to_json(memo))
