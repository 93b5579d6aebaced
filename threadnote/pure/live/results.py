"""Updating the suite with what a run reports."""

from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from threadnote.pure.live import inputs
from threadnote.pure.live.policy import category_of
from threadnote.pure.live.suite import (
    NEW,
    Case,
    Fault,
    Suite,
    TestOutcome,
    after_state_of,
    all_stale,
    named_by,
    release_waiting,
)
from threadnote.pure.live.tree import Tree, is_test_file

BLOCKED = "it could not be collected"


@frozen(kw_only=True)
class Result:
    """The result of one test, as a worker reports it.

    `closes` names the tests that set up the shared fixtures which this one tore down.

    `left` is a digest of the state that it leaves, if one could be computed.
    """

    id: str
    outcome: TestOutcome
    seconds: float = 0.0
    fault: Fault | None = None
    inputs: frozenset[str] = frozenset()
    leaves_state: bool = False
    left: str = ""
    closes: tuple[str, ...] = ()
    teardown_failed: bool = False


@frozen(kw_only=True)
class Discovery:
    """What pytest's collection found.

    `tests` gives each test's marks, in pytest's order, and `inputs` are those of collection.
    """

    tests: Mapping[str, Sequence[str]]
    inputs: frozenset[str] = frozenset()
    errors: tuple[Fault, ...] = ()
    libraries: tuple[str, ...] = ()


def inputs_for(kind: str, path: str, line: int, tree: Tree) -> tuple[str, ...]:
    """Convert a worker's record to inputs. Running a function also depends on its module."""
    path = path.encode(errors="backslashreplace").decode()
    if kind != "code":
        return (f"{kind} {path}" if path else kind,)
    if path not in tree.outlines:
        return (inputs.file_input(path),)
    name = tree.outlines[path].function_at(line)
    return (inputs.module_input(path), *([inputs.function_input(path, name)] if name else []))


def with_discovery(suite: Suite, found: Discovery) -> Suite:
    table, (shared,) = inputs.intern_inputs(suite.table, [found.inputs])
    suite = evolve(suite, table=table)
    if reason := _why_all_stale(suite, found, shared):
        suite = all_stale(suite, reason)
    cases = {}
    for node_id, marks in found.tests.items():
        known = suite.cases.get(node_id) or Case(id=node_id, stale=NEW)
        category = category_of(node_id, marks)
        cases[node_id] = known if known.category == category else evolve(known, category=category)
    broken = {error.id for error in found.errors if error.id}
    for case in suite.cases.values():
        if case.id not in cases and named_by(broken, case.id):
            cases[case.id] = evolve(case, stale=BLOCKED)
    return evolve(
        suite,
        shared=shared,
        cases=cases,
        errors=found.errors,
        libraries=found.libraries,
        collected=True,
    )


def _why_all_stale(suite: Suite, found: Discovery, shared: int) -> str | None:
    """Return why even unedited tests may now start from different state, or None."""
    for each in inputs.inputs_in(suite.table, shared ^ suite.shared):
        if not is_test_file(inputs.path_of(each)):
            return f"collection has changed in whether it {inputs.use_of(each)}"
    carriers = {case.id for case in suite.cases.values() if case.leaves_state}
    kept = [each for each in suite.cases if each in found.tests or each in carriers]
    if carriers and kept != [each for each in found.tests if each in suite.cases]:
        return "tests that leave state behind were removed, or the order changed"
    return None


def with_results(
    suite: Suite, results: Sequence[Result], reasons: Mapping[str, str], alone: bool
) -> Suite:
    """Return the suite with a batch of results recorded.

    `reasons` says why each test of this run was chosen. Any other test was stale when it ran.
    """
    table, masks = inputs.intern_inputs(suite.table, [result.inputs for result in results])
    cases = dict(suite.cases)
    carrier = None
    for result, mask in zip(results, masks, strict=True):
        case = cases[result.id]
        comparable = case.stale is None and case.alone == alone and carrier is None
        if carrier is None and case.affected and not alone and _leaves_other_state(case, result):
            carrier = case.id
        reason = reasons.get(case.id) or (after_state_of(carrier) if carrier else case.stale)
        cases[case.id] = evolve(
            case,
            outcome=result.outcome,
            fault=result.fault,
            seconds=round(result.seconds, 5),
            # Run alone, a test may take a different path, so keep its earlier inputs too.
            inputs=mask | case.inputs if alone else mask,
            leaves_state=result.leaves_state or (alone and case.leaves_state),
            left=case.left if alone else result.left,
            stale=None,
            reason=reason or "",
            broke_because=_blame(case, result),
            flaky=comparable and (case.flaky or case.outcome != result.outcome),
            alone=alone,
        )
        cases |= {each: _with_teardown(cases[each], result, mask) for each in result.closes}
    suite = evolve(suite, table=table, cases=cases)
    return release_waiting(_after_other_state(suite, carrier, results) if carrier else suite)


def _leaves_other_state(case: Case, result: Result) -> bool:
    if case.leaves_state and result.leaves_state:
        return not result.left or result.left != case.left
    return case.leaves_state or result.leaves_state


def _with_teardown(opener: Case, closer: Result, mask: int) -> Case:
    """Add a shared fixture's teardown inputs to the test that set the fixture up.

    The teardown runs again, or fails again, only if that test runs too.
    """
    leaves_state = opener.leaves_state or closer.teardown_failed
    return evolve(opener, inputs=opener.inputs | mask, leaves_state=leaves_state)


def _blame(case: Case, result: Result) -> str | None:
    if result.outcome != "failed":
        return None
    return case.stale if case.outcome == "passed" else case.broke_because


def _after_other_state(suite: Suite, carrier: str, reported: Sequence[Result]) -> Suite:
    """Mark the tests after `carrier` stale, since it now leaves different state behind.

    Tests in `reported` have already run with the new state, and are left alone.
    """
    order, met = list(suite.cases), {result.id for result in reported}
    later = (suite.cases[each] for each in order[order.index(carrier) :] if each not in met)
    untouched = (case for case in later if case.stale is None or case.waiting)
    stale = {case.id: evolve(case, stale=after_state_of(carrier)) for case in untouched}
    return evolve(suite, cases={**suite.cases, **stale})
