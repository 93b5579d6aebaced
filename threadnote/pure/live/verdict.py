"""Summarising a suite's results as counts and a verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.live.policy import Policy, policy_of
from threadnote.pure.live.suite import Case, Suite

Verdict: TypeAlias = Literal["all_passed", "some_failed", "incomplete"]
Status: TypeAlias = Literal["passed", "failed", "skipped", "stale", "new", "running", "disabled"]


@frozen(kw_only=True)
class StatusCounts:
    """The number of tests in each status. `stale` includes those that have never run."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    stale: int = 0
    running: int = 0
    disabled: int = 0


def status_of(case: Case, policies: Mapping[str, Policy], running: bool = False) -> Status:
    if running:
        return "running"
    if case.stale is None and case.outcome is not None:
        return case.outcome
    if policy_of(case.category, policies) == "disabled":
        return "disabled"
    return "stale" if case.outcome else "new"


def summary_of(statuses: Iterable[Status]) -> StatusCounts:
    counts = Counter(str(each).replace("new", "stale") for each in statuses)
    return StatusCounts(total=counts.total(), **counts)


def failed_in(suite: Suite) -> list[str]:
    """The files that cannot be collected, as pytest too counts them, and the failing tests."""
    files = [error.id for error in suite.errors if error.id and suite.collected]
    return [*dict.fromkeys(files), *(case.id for case in suite.cases.values() if case.failing)]


def verdict_of(suite: Suite) -> tuple[Verdict, str]:
    """Return the verdict and its reason. Only passes on the current source count as passing."""
    cases = suite.cases.values()
    if failing := sum(case.failing for case in cases):
        return "some_failed", f"{failing} of {len(cases)} failed"
    if suite.errors and suite.collected:
        error = suite.errors[0]
        grounds = ": ".join(filter(None, [error.place, error.message.partition("\n")[0]]))
        return "some_failed" if failed_in(suite) else "incomplete", grounds
    if stale := sum(case.stale is not None for case in cases):
        return "incomplete", f"no result on the present source for {stale} of {len(cases)}"
    if not suite.collected:
        return "incomplete", "the tests have not been collected from the present source"
    if not (passed := sum(case.outcome == "passed" for case in cases)):
        return "incomplete", "every test was skipped" if cases else "pytest found no tests"
    skipped = f", {len(cases) - passed} skipped" if passed < len(cases) else ""
    return "all_passed", f"{passed} passed{skipped}"
