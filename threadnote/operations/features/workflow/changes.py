"""Changes to a run that need no graph and no ownership. Each is safe to repeat."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any

from attrs import evolve

from threadnote.effects.store.records import Records
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.host import Host
from threadnote.operations.features.workflow.turn import ANSWER
from threadnote.pure.encoding import to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.patch import PatchRefused
from threadnote.pure.workflow.codec import dump
from threadnote.pure.workflow.problems import (
    AnswerProblem,
    ForkProblem,
    QuestionNotFound,
    RunBusy,
    RunEnded,
    RunExists,
    RunNotFound,
    VersionNotFound,
)
from threadnote.pure.workflow.run import (
    MAX_NAME,
    Lease,
    Run,
    answered,
    cancelled,
    is_name,
    questions_meant,
)
from threadnote.pure.workflow.values import freeze

Answers = Mapping[str | None, Any]

_PRUNABLE = ("completed", "cancelled", "failed")
_RUNS_PER_TRANSACTION = 50


def new_run_id(host: Host, chosen: str | None) -> Outcome[str, Invalid]:
    if chosen is None:
        return Success(f"run_{host.ids.hex(12)}")
    if not is_name(chosen):
        return invalid("run_id", f"must be 1 to {MAX_NAME} printable characters")
    return Success(chosen)


def is_new(records: Records, run_id: str, lease: Lease) -> Outcome[bool, RunExists]:
    """Check that a run id is unused. Fails if another run has it.

    Gives False if this write is a retry, and its first attempt already created the run.
    """
    there = records.get(ledger.RUNS, run_id)
    if there is not None and there.lease.token != lease.token:
        return Failure(RunExists(run_id))
    return Success(there is None)


@fallible
def put_answers(
    ok: Ok[QuestionNotFound | PatchRefused],
    records: Records,
    run: Run,
    answers: Answers,
    now: datetime,
) -> Run:
    """Store answers by question id, and give the run's record as it should now be saved."""
    ids = ok(questions_meant(run, answers))
    for id, given in zip(ids, answers.values(), strict=True):
        value = ok(freeze(given, "answer"))
        ledger.put_memo(records, run.id, ANSWER + id, to_json(dump(value)))
    return answered(run, ids, now)


async def answer(
    host: Host, run_id: str, answers: Answers
) -> Outcome[Run, AnswerProblem | StoreProblem]:
    mark, now = host.lease(), host.time.now()

    @fallible
    def store(ok: Ok[AnswerProblem], records: Records) -> Run:
        run = ok(ledger.find(records, run_id))
        if run.lease.token == mark.token:
            return run
        if run.status == "running" and run.questions:
            ok.fail(RunBusy(run_id))
        run = ok(put_answers(records, evolve(run, lease=mark), answers, now))
        ledger.save(records, run)
        return run

    return await host.write(store)


async def cancel(host: Host, run_id: str) -> Outcome[Run, RunNotFound | RunEnded | StoreProblem]:
    now = host.time.now()

    @fallible
    def store(ok: Ok[RunNotFound | RunEnded], records: Records) -> Run:
        run = ok(cancelled(ok(ledger.find(records, run_id)), now))
        ledger.save(records, run)
        return run

    stored = await host.write(store)
    if isinstance(stored, Success) and run_id in host.owned:
        host.owned[run_id].set()
    return stored


@fallible
def put_fork(
    ok: Ok[ForkProblem],
    records: Records,
    source: str,
    version: int | None,
    target: str,
    mark: Lease,
) -> Run:
    """Copy a run up to a version, as a stopped run. The new lease `mark` identifies a retry."""
    if not ok(is_new(records, target, mark)):
        return ok(ledger.find(records, target))
    run = ok(ledger.find(records, source))
    latest = ledger.head(records, run)[0]
    version = latest if version is None else version
    if version not in range(latest + 1):
        ok.fail(VersionNotFound(source, version, latest))
    fork = evolve(
        run,
        id=target,
        status="stopped",
        created_at=mark.until,
        updated_at=mark.until,
        lease=mark,
        questions=(),
        error=None,
        forked_from=f"{source}@{version}",
    )
    ledger.copy_versions(records, source, target, version)
    ledger.save(records, fork)
    return fork


@fallible
async def prune(
    ok: Ok[StoreProblem], host: Host, before: datetime, graph: str | None, *, dry_run: bool = False
) -> tuple[str, ...]:
    """Erase the completed, cancelled and failed runs that last changed before an instant."""

    def is_old(run: Run) -> bool:
        return run.status in _PRUNABLE and run.updated_at < before and graph in (None, run.graph)

    def choose(records: Records) -> Success[list[str]]:
        runs = (run for status in _PRUNABLE for run in records.newest(ledger.RUNS, status).values())
        return Success([run.id for run in runs if is_old(run)])

    def erase(records: Records, ids: list[str]) -> Success[list[str]]:
        runs = records.get_many(ledger.RUNS, ids)
        # One may have been resumed since it was chosen.
        for run in filter(is_old, runs.values()):
            ledger.erase(records, run)
        return Success([id for id in ids if id not in runs or is_old(runs[id])])

    chosen = ok(await host.read(choose))
    if dry_run:
        return tuple(chosen)
    pruned: list[str] = []
    for start in range(0, len(chosen), _RUNS_PER_TRANSACTION):
        batch = chosen[start : start + _RUNS_PER_TRANSACTION]
        for run_id in ok(await host.write(partial(erase, ids=batch))):
            pruned.append(run_id)
            await host.drop_lock(run_id)
    return tuple(pruned)
