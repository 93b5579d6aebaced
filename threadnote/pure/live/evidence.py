"""Deciding whether the results of a cited test verify or refute the note that cites it."""

from collections.abc import Sequence
from typing import Literal

from attrs import frozen

from threadnote.pure.live.results import BLOCKED
from threadnote.pure.live.suite import Case, Fault

_HOW = "Run `threadnote check --run`, or keep `threadnote watch` running."


@frozen
class TestEvidence:
    """The state of a cited test. `detail` is a redacted sentence or two that name the test."""

    __test__ = False

    state: Literal["verified", "refuted", "stale", "missing"]
    detail: str


def evidence_of(
    node_id: str, cases: Sequence[Case], errors: Sequence[Fault], how: str = _HOW
) -> TestEvidence:
    """Judge a cited test: one failure refutes, and only a current pass of every case verifies."""
    if failing := [case for case in cases if case.failing]:
        first = failing[0]
        others = f" (and {len(failing) - 1} more)" if len(failing) > 1 else ""
        flaky = ", though it is flaky" if first.flaky else ""
        return TestEvidence("refuted", f"{first.id} fails{others}{flaky}: {_brief(first.fault)}")
    stale = [case for case in cases if case.stale]
    if errors and (not cases or any(case.stale == BLOCKED for case in stale)):
        return TestEvidence("stale", f"{node_id} could not be run: {_brief(errors[0])}")
    if not any(case.outcome for case in cases):
        return TestEvidence("stale", f"{node_id} has not been run here. {how}")
    if stale:
        return TestEvidence(
            "stale", f"{stale[0].id} has no current result: {stale[0].stale}. {how}"
        )
    if unproved := [case for case in cases if case.outcome != "passed"]:
        first_id = node_id if len(unproved) == len(cases) else unproved[0].id
        return TestEvidence("stale", f"{first_id} was skipped or is expected to fail.")
    flaky = ", though it is flaky" if any(case.flaky for case in cases) else ""
    return TestEvidence("verified", f"{node_id} passes on the present code{flaky}.")


def _brief(fault: Fault | None) -> str:
    if fault is None:
        return "no reason was given"
    line = fault.message.partition("\n")[0][:200]
    return f"{line} ({fault.place})" if fault.file else line
