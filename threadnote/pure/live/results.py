"""Taking what a run reports into the suite."""

from collections.abc import Collection, Mapping, Sequence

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
    with_stale,
)
from threadnote.pure.live.tree import Tree, is_test_file

BLOCKED = "it could not be collected"


@frozen(kw_only=True)
class Result:
    """`closes` names the tests that set up the shared fixtures which this one tore down."""

    id: str
    outcome: TestOutcome
    seconds: float = 0.0
    fault: Fault | None = None
    inputs: frozenset[str] = frozenset()
    leaves_state: bool = False
    closes: tuple[str, ...] = ()
    teardown_failed: bool = False


@frozen(kw_only=True)
class Discovery:
    """`tests` gives each test's marks, in pytest's order, and `inputs` are those of collection."""

    tests: Mapping[str, Sequence[str]]
    inputs: frozenset[str] = frozenset()
    errors: tuple[Fault, ...] = ()
    libraries: tuple[str, ...] = ()


def inputs_for(kind: str, path: str, line: int, tree: Tree) -> tuple[str, ...]:
    """What the worker saw, as inputs. Whoever runs a function depends on its module too."""
    path = path.encode(errors="backslashreplace").decode()
    if kind != "code":
        return (f"{kind} {path}" if path else kind,)
    if path not in tree.outlines:
        return (inputs.file_input(path),)
    name = tree.outlines[path].function_at(line)
    return (inputs.module_input(path), *([inputs.function_input(path, name)] if name else []))


def with_discovery(suite: Suite, found: Discovery) -> Suite:
    table, (shared,) = inputs.entered(suite.table, [found.inputs])
    suite = evolve(suite, table=table)
    if reason := _upheaval(suite, found, shared):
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


def _upheaval(suite: Suite, found: Discovery, shared: int) -> str | None:
    """Why tests that no edit touched may now start from another state."""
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
    """`reasons` says why each test of this run was chosen."""
    table, masks = inputs.entered(suite.table, [result.inputs for result in results])
    cases = dict(suite.cases)
    carrier = None
    for result, mask in zip(results, masks, strict=True):
        case = cases[result.id]
        comparable = case.stale is None and case.alone == alone
        if result.leaves_state and case.stale and not case.leaves_state:
            carrier = carrier or case.id
        cases[case.id] = evolve(
            case,
            outcome=result.outcome,
            fault=result.fault,
            seconds=round(result.seconds, 5),
            # Alone, it may have taken another path than it does among the rest.
            inputs=mask | case.inputs if alone else mask,
            leaves_state=result.leaves_state or (alone and case.leaves_state),
            stale=None,
            reason=reasons[case.id],
            broke_because=_blame(case, result),
            flaky=comparable and (case.flaky or case.outcome != result.outcome),
            alone=alone,
        )
        cases |= {each: _with_teardown(cases[each], result, mask) for each in result.closes}
    suite = evolve(suite, table=table, cases=cases)
    return _after_new_carrier(suite, carrier, reasons) if carrier and not alone else suite


def _with_teardown(opener: Case, closer: Result, mask: int) -> Case:
    """A teardown runs again, or fails again, only if the test that set its fixture up runs too."""
    leaves_state = opener.leaves_state or closer.teardown_failed
    return evolve(opener, inputs=opener.inputs | mask, leaves_state=leaves_state)


def _blame(case: Case, result: Result) -> str | None:
    if result.outcome != "failed":
        return None
    return case.stale if case.outcome == "passed" else case.broke_because


def _after_new_carrier(suite: Suite, carrier: str, in_run: Collection[str]) -> Suite:
    """An edit has made a test leave state. Those after it that this run skips have not met that."""
    order = list(suite.cases)
    skipped = [each for each in order[order.index(carrier) :] if each not in in_run]
    return with_stale(suite, dict.fromkeys(skipped, after_state_of(carrier))) if skipped else suite
