"""The ways in which a workflow fails."""

from typing import TypeAlias

from attrs import field, frozen

from threadnote.pure.outcome import Blame, Problem
from threadnote.pure.patch import PatchRefused


@frozen
class GraphInvalid(Problem):
    """The graph failed validation, so nothing was run. Every fault is listed."""

    code = "graph_invalid"
    blame = Blame.REQUEST

    graph: str
    faults: tuple[str, ...]

    @property
    def message(self) -> str:
        return f"The graph {self.graph!r} cannot run: {'; '.join(self.faults)}."


@frozen
class NodeFailed(Problem):
    """A node raised, returned a Failure or ran out of time. `cause` is the exception or failure."""

    code = "node_failed"

    node: str
    reason: str
    cause: object = field(default=None, eq=False)

    @property
    def message(self) -> str:
        return f"Node {self.node!r} failed: {self.reason.rstrip('.')}. Resume the run to try again."


@frozen
class BranchConflict(Problem):
    """One branch would have undone another's work, so the step committed nothing."""

    code = "branch_conflict"
    blame = Blame.CONFLICT

    path: str
    branches: tuple[str, str]

    @property
    def message(self) -> str:
        first, second = self.branches
        return (
            f"Branches {first!r} and {second!r} disagree about {self.path}. "
            "Give each a path of its own, or use inc, push-uniq or append, which combine."
        )


@frozen
class StepLimitReached(Problem):
    code = "step_limit_reached"

    max_steps: int
    node: str

    @property
    def message(self) -> str:
        return (
            f"Stopped before node {self.node!r}, at the limit of {self.max_steps:,} steps. "
            "If the loop is meant to go on, resume the run with a higher max_steps."
        )


@frozen
class WorkersLost(Problem):
    """Several workers died at the same point of the run, so no other will take it."""

    code = "workers_lost"

    count: int
    node: str

    @property
    def message(self) -> str:
        return (
            f"{self.count} workers in a row died at node {self.node!r}. "
            "Look for what ends their process, or raises in a hook, and then resume the run."
        )


@frozen
class SecretInState(Problem):
    """A step, a question or a result quoted a secret, and was not stored."""

    code = "secret_in_state"

    name: str

    @property
    def message(self) -> str:
        return (
            f"The value of the secret {self.name!r} was about to be stored. "
            "Keep it out of the data, of questions and of the results of once."
        )


@frozen
class SecretsMissing(Problem):
    code = "secrets_missing"
    blame = Blame.REQUEST

    names: tuple[str, ...]

    @property
    def message(self) -> str:
        return f"Secrets are never stored, so give these again: {', '.join(self.names)}."


@frozen
class RunNotFound(Problem):
    code = "run_not_found"
    blame = Blame.MISSING

    run_id: str

    @property
    def message(self) -> str:
        return f"There is no run {self.run_id!r}. See the runs with: threadnote workflow list"


@frozen
class VersionNotFound(Problem):
    code = "version_not_found"
    blame = Blame.MISSING

    run_id: str
    version: int
    latest: int

    @property
    def message(self) -> str:
        return f"Run {self.run_id!r} has versions 0 to {self.latest}, and no {self.version}."


@frozen
class RunExists(Problem):
    code = "run_exists"
    blame = Blame.CONFLICT

    run_id: str

    @property
    def message(self) -> str:
        return f"There is already a run {self.run_id!r}. Resume it, or choose another id."


@frozen
class RunBusy(Problem):
    """Somebody else owns the run. Nothing was changed."""

    code = "run_busy"
    blame = Blame.CONFLICT

    run_id: str

    @property
    def message(self) -> str:
        return (
            f"Run {self.run_id!r} is being run elsewhere. Wait for it or cancel it. "
            "If its machine is gone, it is free when its lease expires."
        )


@frozen
class LeaseLost(Problem):
    """Another owner took the run over. This owner's step in progress was not committed."""

    code = "lease_lost"
    blame = Blame.CONFLICT

    run_id: str

    @property
    def message(self) -> str:
        return (
            f"Run {self.run_id!r} was taken over after our lease expired. "
            "If a node held up the event loop, make it a plain function, or lengthen the lease."
        )


@frozen
class RunEnded(Problem):
    code = "run_ended"
    blame = Blame.CONFLICT

    run_id: str
    status: str

    @property
    def message(self) -> str:
        return f"Run {self.run_id!r} is {self.status}. Fork it to go on from one of its versions."


@frozen
class QuestionNotFound(Problem):
    """An answer did not name exactly one open question. No answer was stored."""

    code = "question_not_found"
    blame = Blame.CONFLICT

    run_id: str
    open: tuple[str, ...]

    @property
    def message(self) -> str:
        if not self.open:
            return f"Run {self.run_id!r} is not waiting for an answer."
        return f"Say which question of run {self.run_id!r} is answered: {', '.join(self.open)}."


OwnershipLost: TypeAlias = LeaseLost | RunEnded | RunNotFound
AnswerProblem: TypeAlias = RunNotFound | RunBusy | QuestionNotFound | PatchRefused
ForkProblem: TypeAlias = RunNotFound | VersionNotFound | RunExists
