"""Reports of live testing for people, agents and editors."""

from pathlib import Path

from attrs import evolve, frozen

from threadnote.pure.live.inputs import function_input, inputs_in, mask_of, path_of
from threadnote.pure.live.machine import DiscoveryState, State
from threadnote.pure.live.outline import Function
from threadnote.pure.live.policy import Category, Policy, policy_of
from threadnote.pure.live.query import matching, query_of
from threadnote.pure.live.suite import Case, Fault, Suite, TestOutcome
from threadnote.pure.live.tree import is_outside
from threadnote.pure.live.verdict import (
    Status,
    StatusCounts,
    Verdict,
    status_of,
    summary_of,
    verdict_of,
)

MOST_FAILURES = 20
_MOST_TESTS = 100


@frozen(kw_only=True)
class TestReport:
    """The state of one test.

    `outcome` is its latest result, even if stale. `reason` says why it must run, or else why it
    last ran.
    """

    __test__ = False

    id: str
    status: Status
    outcome: TestOutcome | None
    category: Category
    policy: Policy
    seconds: float
    flaky: bool
    reason: str
    message: str | None = None
    file: str | None = None
    line: int | None = None


@frozen(kw_only=True)
class LiveStatus:
    """The state of a project's tests.

    `failed` and `errors` hold the first 20. `tests` holds up to 100 tests of the requested file.
    `early` are failures that were found ahead of the run, which has yet to confirm them.
    """

    root: Path
    python: str | None
    enabled: bool
    discovery_state: DiscoveryState
    running: bool
    generation: int
    verdict: Verdict
    reason: str
    summary: StatusCounts
    failed: tuple[TestReport, ...]
    early: tuple[TestReport, ...]
    errors: tuple[Fault, ...]
    tests: tuple[TestReport, ...]
    hint: str

    @property
    def ok(self) -> bool:
        return self.verdict == "all_passed"


def report(state: State, case: Case) -> TestReport:
    fault = case.fault
    return TestReport(
        id=case.id,
        status=_status(state, case),
        outcome=case.outcome,
        category=case.category,
        policy=policy_of(case.category, state.policies),
        seconds=case.seconds,
        flaky=case.flaky,
        reason=case.stale or case.reason,
        message=fault.message if fault else None,
        file=fault.file if fault else None,
        line=fault.line if fault else None,
    )


def _status(state: State, case: Case) -> Status:
    run = state.run
    running = run is not None and case.id in run.reasons and case.id not in run.reported
    return status_of(case, state.policies, running)


def status(root: Path, state: State, file: str | None = None) -> LiveStatus:
    suite = state.suite
    verdict, reason = verdict_of(suite)
    if state.busy and verdict == "all_passed":
        verdict, reason = "incomplete", "tests are running"
    if not suite.tree.files:
        reason = "no tests have run here yet"
    cases = matching(suite, query_of(root, file=file))
    failing = [case for case in cases if case.failing]
    early = [
        evolve(suite.cases[each.id], outcome="failed", fault=each.fault)
        for each in state.cycle.early.values()
        if each.id in suite.cases
    ]
    return LiveStatus(
        root=root,
        python=suite.python,
        enabled=state.enabled,
        discovery_state=state.discovery,
        running=state.busy,
        generation=state.generation,
        verdict=verdict,
        reason=reason,
        summary=summary_of(_status(state, case) for case in cases),
        failed=tuple(report(state, case) for case in failing[:MOST_FAILURES]),
        early=tuple(report(state, case) for case in early[:MOST_FAILURES]),
        errors=suite.errors[:MOST_FAILURES] if suite.collected else (),
        tests=tuple(report(state, case) for case in cases[:_MOST_TESTS]) if file else (),
        hint=hint(state),
    )


def hint(state: State) -> str:
    """Tell the user or agent what to do next."""
    if not state.enabled:
        return "Live testing is off here. Run `threadnote watch`, or call enable_live_testing."
    if state.busy:
        return "Call get_live_test_status with wait_seconds to wait for the verdict."
    if state.suite.errors:
        return "Fix the error and save: the tests are collected again by themselves."
    if not state.suite.cases:
        return "pytest found no tests. A new test file is noticed when it is saved."
    return "Save a file, and the tests that it affects run by themselves."


def files_used(suite: Suite, case: Case) -> list[str]:
    paths = set(map(path_of, inputs_in(suite.table, case.inputs)))
    return sorted(path for path in paths if path and not is_outside(path))


@frozen(kw_only=True)
class Annotation:
    """What an editor can show in the margin beside one function.

    `tests` counts the tests that called it when they last ran. `stale` counts those of them that
    must run again, and `failed` names those that failed.
    """

    file: str
    function: str
    first_line: int
    last_line: int
    tests: int
    stale: int
    failed: tuple[str, ...]


def annotations_of(suite: Suite, file: str) -> list[Annotation]:
    """Annotate every function in the Python files whose path ends in `file`."""
    return [
        _annotation(suite, path, function)
        for path, outline in suite.tree.outlines.items()
        if f"/{path}".endswith(f"/{file}")
        for function in outline.functions
    ]


def _annotation(suite: Suite, path: str, function: Function) -> Annotation:
    called = mask_of(suite.table, {function_input(path, function.name)})
    callers = [case for case in suite.cases.values() if case.inputs & called]
    return Annotation(
        file=path,
        function=function.name,
        first_line=function.first,
        last_line=function.last,
        tests=len(callers),
        stale=sum(case.stale is not None for case in callers),
        failed=tuple(case.id for case in callers if case.failing)[:MOST_FAILURES],
    )
