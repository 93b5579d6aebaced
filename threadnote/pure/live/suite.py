"""A project's tests with their results, and the rules for which results an edit makes stale.

The aim is that the current results are those that plain pytest would give. A result holds until:

1. one of the test's own inputs changes;
2. an input of collection changes (`shared`). Import-time code, conftest and settings reach tests in
   ways that cannot be followed, so this outdates every result; or
3. an earlier test that leaves state behind is outdated, since a cache or a singleton that it filled
   serves later tests, which never run the code that filled it. Such results wait: they hold again
   if that test runs and leaves what it left before.

For the same reason a run repeats the earlier tests that leave state, in their order.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import reduce
from itertools import takewhile
from operator import or_
from typing import Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.pure.live.inputs import (
    file_input,
    inputs_in,
    intern_inputs,
    mask_of,
    module_input,
    path_of,
    use_of,
)
from threadnote.pure.live.policy import Category, Policy, policy_of, runs_unasked
from threadnote.pure.live.tree import Changes, Tree, changes_between, is_outside, touched

TestOutcome: TypeAlias = Literal["passed", "failed", "skipped"]

NEW = "it has not run yet"

_WAITING = "it may meet state left by "


@frozen(kw_only=True)
class Fault:
    """A test failure or a collection error. For the latter, `id` is the file's, or None."""

    message: str
    detail: str = ""
    file: str | None = None
    line: int | None = None
    id: str | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or self.id or ""


@frozen(kw_only=True)
class Case:
    """A test and its last result.

    `stale` is why that result no longer holds, and `reason` why the test last ran. `alone` means
    that it ran without the earlier tests that leave state. `left` is a digest of the state that it
    leaves, if one could be computed.
    """

    id: str
    category: Category = "unit"
    outcome: TestOutcome | None = None
    fault: Fault | None = None
    seconds: float = 0.0
    inputs: int = 0
    leaves_state: bool = False
    stale: str | None = None
    reason: str = ""
    broke_because: str | None = None
    flaky: bool = False
    alone: bool = False
    left: str = ""

    @property
    def waiting(self) -> bool:
        """Whether it is stale only because an earlier test may now leave other state."""
        return self.stale is not None and self.stale.startswith(_WAITING)

    @property
    def affected(self) -> bool:
        """Whether the test may behave differently than last time when run with the other tests."""
        return self.alone or (self.stale is not None and not self.waiting)

    @property
    def failing(self) -> bool:
        return self.outcome == "failed" and self.stale is None


@frozen(kw_only=True)
class Suite:
    """A project's tests and their latest results.

    `cases` are in pytest's order. Unless stale, their results are valid for the files in `tree`.

    `collected` means that the list of cases and `errors` are valid for `tree` too. Input masks are
    bit masks over `table`.
    """

    tree: Tree = field(factory=Tree)
    table: tuple[str, ...] = ()
    shared: int = 0
    cases: Mapping[str, Case] = field(factory=dict)
    errors: tuple[Fault, ...] = ()
    collected: bool = False
    libraries: tuple[str, ...] = ()
    python: str | None = None
    last_changed: tuple[str, ...] = ()
    last_ran: frozenset[str] = frozenset()

    @property
    def outside(self) -> set[str]:
        """The paths beyond the root that results depend on."""
        return {path for path in map(path_of, self.table) if is_outside(path)}


def file_of(node_id: str) -> str:
    return node_id.partition("::")[0]


def selectors_of(node_id: str) -> Iterator[str]:
    """Every id that names this test: its folders, its file, its classes, itself.

    >>> list(selectors_of("t/a.py::A::f[x::y]"))
    ['t', 't/a.py', 't/a.py::A', 't/a.py::A::f', 't/a.py::A::f[x::y]']
    """
    path, _, rest = node_id.partition("::")
    folders, names = path.split("/"), rest.partition("[")[0].split("::") if rest else []
    yield from ("/".join(folders[:count]) for count in range(1, len(folders) + 1))
    yield from ("::".join([path, *names[:count]]) for count in range(1, len(names) + 1))
    if "[" in rest:
        yield node_id


def named_by(selectors: Collection[str], node_id: str) -> bool:
    return any(each in selectors for each in selectors_of(node_id))


def with_stale(suite: Suite, reasons: Mapping[str, str]) -> Suite:
    """Mark these tests stale, along with later tests that may see state left by one of them."""
    cases = dict(suite.cases)
    carrier: str | None = None
    for case in suite.cases.values():
        reason = reasons.get(case.id)
        if (case.stale is None and (reason or carrier)) or (reason and case.waiting):
            cases[case.id] = evolve(case, stale=reason or carrier)
        if reason and case.leaves_state and carrier is None:
            carrier = f"{_WAITING}{case.id}, which was affected"
    return evolve(suite, cases=cases)


def release_waiting(suite: Suite) -> Suite:
    """Make waiting results current again, if no earlier test can still change their state."""
    before = takewhile(lambda case: not (case.leaves_state and case.affected), suite.cases.values())
    free = {case.id: evolve(case, stale=None) for case in before if case.waiting}
    return evolve(suite, cases={**suite.cases, **free}) if free else suite


def after_state_of(node_id: str) -> str:
    return f"it runs after {node_id}, which was affected and leaves state behind"


def all_stale(suite: Suite, reason: str) -> Suite:
    return evolve(with_stale(suite, dict.fromkeys(suite.cases, reason)), collected=False)


def outdated(suite: Suite, changes: Changes, tree: Tree) -> Suite:
    """Return the suite updated to `tree`, with the results that `changes` affect marked stale."""
    suite = evolve(suite, tree=tree)
    if not changes.paths:
        return suite
    changed = mask_of(suite.table, changes.inputs)
    contained = mask_of(suite.table, set(map(module_input, changes.test_files)))
    if shared := suite.shared & changed & ~contained:
        return all_stale(suite, f"collection {_use(suite, shared, changes)}")
    if changes.everything:
        return all_stale(suite, changes.everything)
    reasons = {}
    suite = _without_digests(suite, changes, changed)
    for case in suite.cases.values():
        if case.inputs & changed:
            reasons[case.id] = f"it {_use(suite, case.inputs & changed, changes)}"
        elif file_of(case.id) in changes.test_files:
            reasons[case.id] = f"its file changed: {file_of(case.id)}"
    recollect = changes.may_change_collection or changes.test_files or suite.errors
    return evolve(with_stale(suite, reasons), collected=suite.collected and not recollect)


def keeps_collection(suite: Suite, earlier: Tree) -> bool:
    """Whether a collection made at `earlier` is still valid, as none of its inputs changed."""
    paths = touched(earlier, suite.tree)
    changes = changes_between(earlier, suite.tree, paths)
    # A file that is unchanged now may have had other content when it was read.
    used = changes.inputs | set(map(file_input, paths))
    return (
        all(path in earlier.files and path in suite.tree.files for path in paths)
        and not changes.everything
        and not suite.shared & mask_of(suite.table, used)
    )


def _without_digests(suite: Suite, changes: Changes, changed: int) -> Suite:
    """Drop the leftover-state digests of tests that load a changed module.

    A digest omits much of a module, such as signatures, so it could miss the change.
    """
    modules = changed & mask_of(suite.table, set(map(module_input, changes.paths)))
    doubted = [case for case in suite.cases.values() if case.left and case.inputs & modules]
    return evolve(suite, cases={**suite.cases, **{c.id: evolve(c, left="") for c in doubted}})


def _use(suite: Suite, mask: int, changes: Changes) -> str:
    first = next(inputs_in(suite.table, mask))
    return use_of(first) + (
        ", which changed" if path_of(first) else f"; {changes.paths[0]} changed"
    )


def compacted(suite: Suite) -> Suite:
    """Drop unused inputs from the table, once they are more than half of it."""
    masks = [suite.shared, *(case.inputs for case in suite.cases.values())]
    if 2 * reduce(or_, masks).bit_count() >= len(suite.table):
        return suite
    table, (shared, *own) = intern_inputs((), (frozenset(inputs_in(suite.table, m)) for m in masks))
    pairs = zip(suite.cases.values(), own, strict=True)
    cases = {case.id: evolve(case, inputs=mask) for case, mask in pairs}
    return evolve(suite, table=table, shared=shared, cases=cases)


def due(suite: Suite, policies: Mapping[str, Policy]) -> Iterator[Case]:
    """The tests that should run without being asked for."""
    for case in suite.cases.values():
        if (case.stale or case.alone) and runs_unasked(policy_of(case.category, policies)):
            yield case


def needed(suite: Suite, policies: Mapping[str, Policy]) -> Iterator[Case]:
    """Yield the tests that are due, except waiting ones that this run may make current again."""
    may_release, blocked, follows = False, False, False
    for case in suite.cases.values():
        runs = runs_unasked(policy_of(case.category, policies))
        spared = case.waiting and may_release and not blocked
        if runs and (case.stale or case.alone) and (follows or not spared):
            yield case
        # The next test runs too, so that fixtures end, or live on, as in a run of everything.
        follows = case.leaves_state and case.affected
        if follows:
            may_release, blocked = True, blocked or not (runs and case.left)


def with_stateful_tests(
    suite: Suite, chosen: Iterable[str], policies: Mapping[str, Policy]
) -> list[str]:
    """List the chosen tests, plus the earlier tests that leave state, in pytest's order."""
    wanted = set(chosen)
    run = []
    for case in suite.cases.values():
        if not wanted:
            break
        repeats = case.leaves_state and runs_unasked(policy_of(case.category, policies))
        if case.id in wanted or repeats:
            wanted.discard(case.id)
            run.append(case.id)
    return run
