"""A run's record, and every rule by which it changes status or owner.

    queued, paused, stopped, failed --claim--> running --release--> any other status
    paused --answer--> queued            any that has not ended --cancel--> cancelled

An owner holds a lease with a token of its own, and each of its writes is fenced: it is refused
unless the record still has that token. So a mistaken takeover may repeat work, but never commits a
step twice.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.workflow.problems import LeaseLost, QuestionNotFound, RunBusy, RunEnded

Status: TypeAlias = Literal[
    "queued", "running", "paused", "stopped", "completed", "failed", "cancelled"
]

ENDED = ("completed", "cancelled")
MAX_NAME = 200
MOST_TRIES = 5
DEFAULT_MAX_STEPS = 10_000


def is_name(text: object) -> bool:
    """Whether a value is a valid name for a run, a graph or a node."""
    return isinstance(text, str) and 0 < len(text) <= MAX_NAME and text.isprintable()


@frozen
class Question:
    """A question that a node asked.

    Its `id` is made of the run's version, the node's place in the graph, and the key if there is
    one.
    """

    id: str
    node: str
    question: Any


@frozen
class RunError:
    """Why a run failed, with secrets redacted."""

    code: str
    message: str
    traceback: str | None = None


@frozen
class Lease:
    """An owner's claim on a run, valid until a deadline.

    `lock` names the machine and folder of the file lock that the owner holds, if it has one.
    """

    token: str
    until: datetime
    lock: str | None = None


@frozen
class Tries:
    """How many workers in a row have claimed a run without it getting past `progress`."""

    progress: tuple[int, ...]
    count: int


@frozen(kw_only=True)
class Run:
    """The stored record of a run. Steps are stored separately and do not update this record.

    Questions are in their stored form.
    """

    id: str
    graph: str
    start: str
    status: Status
    max_steps: int
    created_at: datetime
    updated_at: datetime
    # The lease is kept after release, so its owner can recognise its own writes on a retry.
    lease: Lease
    source: str | None = None
    secrets: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    error: RunError | None = None
    forked_from: str | None = None
    tries: Tries | None = None


def is_abandoned(run: Run, lock: str | None, now: datetime) -> bool:
    """Whether the owner of a running run is gone.

    That is so if its lease has expired, or if the caller holds the same file lock, named by `lock`.
    """
    return run.lease.until <= now or (lock is not None and lock == run.lease.lock)


def claimed(run: Run, lease: Lease, now: datetime) -> Outcome[Run, RunBusy | RunEnded]:
    """Mark a run as running under a new lease, or fail if it is busy or has ended.

    A caller without the file lock can take a run only from an owner whose lease has expired.
    """
    if run.status in ENDED:
        return Failure(RunEnded(run.id, run.status))
    if run.status == "running":
        free = run.lease.token == lease.token or is_abandoned(run, lease.lock, now)
    else:
        free = lease.lock is not None
    if not free:
        return Failure(RunBusy(run.id))
    return Success(evolve(run, status="running", lease=lease, error=None, updated_at=now))


def tried(run: Run, progress: tuple[int, ...]) -> Run:
    """Count a worker's attempt at a run. The count is cleared when a worker releases it cleanly."""
    earlier = run.tries.count if run.tries and run.tries.progress == progress else 0
    return evolve(run, tries=Tries(progress, earlier + 1))


def has_too_many_tries(run: Run) -> bool:
    return run.tries is not None and run.tries.count > MOST_TRIES


def fenced_out(run: Run, token: str) -> LeaseLost | RunEnded | None:
    """Why the holder of `token` may not write, if it may not."""
    if run.status == "cancelled":
        return RunEnded(run.id, run.status)
    return None if run.lease.token == token else LeaseLost(run.id)


def cancelled(run: Run, now: datetime) -> Outcome[Run, RunEnded]:
    if run.status == "completed":
        return Failure(RunEnded(run.id, run.status))
    return Success(evolve(run, status="cancelled", questions=(), updated_at=now))


def questions_meant(run: Run, ids: Iterable[str | None]) -> Outcome[list[str], QuestionNotFound]:
    """Check the ids of answered questions. None stands for the only one that is open."""
    waiting = tuple(question.id for question in run.questions)
    meant = [waiting[0] if id is None and len(waiting) == 1 else id for id in ids]
    known = [id for id in meant if id is not None and id in waiting]
    return Success(known) if known == meant else Failure(QuestionNotFound(run.id, waiting))


def answered(run: Run, ids: Iterable[str], now: datetime) -> Run:
    closed = set(ids)
    questions = tuple(question for question in run.questions if question.id not in closed)
    status = "queued" if run.status == "paused" and not questions else run.status
    return evolve(run, status=status, questions=questions, updated_at=now)
