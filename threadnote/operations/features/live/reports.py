"""Reading live tests' results: from this client's watcher if it is on, or else from the store."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from shlex import join
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import NoSuchFolder
from threadnote.effects.store.service import StoreProblem
from threadnote.effects.time import move_on_after
from threadnote.operations.doubt.test_results.cited import TestNotFound
from threadnote.operations.doubt.test_results.present import present_suite
from threadnote.operations.doubt.test_results.storage import load_policies
from threadnote.operations.features.live.watchers import watcher_for
from threadnote.operations.fields import Offset, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live import report
from threadnote.pure.live.machine import State
from threadnote.pure.live.policy import CATEGORIES, Category, Policy, policy_of
from threadnote.pure.live.query import matching, query_of
from threadnote.pure.live.report import LiveStatus, TestReport
from threadnote.pure.live.suite import Case
from threadnote.pure.live.verdict import Status
from threadnote.pure.outcome import Invalid
from threadnote.pure.shape import Spec

Unreadable: TypeAlias = NoSuchFolder | Invalid | StoreProblem

Folder = Annotated[Path | None, Spec("A folder of the pytest project.")]
Pattern = Annotated[str | None, Spec("Only tests whose id holds this text.", maximum=2000)]
File = Annotated[str | None, Spec("Only tests in this file, or that use it.", maximum=2000)]
OfCategory = Annotated[Category | None, Spec("Only tests of this category.")]
Page = Annotated[int, Spec("How many tests to give at most.", minimum=1, maximum=10_000)]

_MOST_FILES = 20


@fallible
async def state_at(ok: Ok[Unreadable], env: Env, cwd: Path | None) -> tuple[Path, State]:
    """A project's root and state, with any edit up to this moment taken in."""
    watcher = ok(await watcher_for(env, cwd))
    if watcher.enabled:
        await watcher.look()
        return (watcher.root, watcher.state)
    policies = ok(await env.store.read(lambda tx: load_policies(tx, watcher.root)))
    suite = ok(await present_suite(env, watcher.root))
    return (watcher.root, State(suite=suite, policies=policies))


@frozen(kw_only=True)
class GetStatus:
    file: File = None
    wait_seconds: Annotated[
        float,
        Spec("How long to wait for the verdict, if tests are running.", minimum=0, maximum=600),
    ] = 0
    cwd: Folder = field(default=None, converter=as_optional_path)


@operation(GetStatus, "reads", local=True)
@fallible
async def live_test_status(ok: Ok[Unreadable], env: Env, request: GetStatus) -> LiveStatus:
    """Show the verdict on the code as it is now, and what fails.

    $ threadnote live status
    """
    watcher = (await watcher_for(env, request.cwd)).value_or(None)
    if watcher is not None and request.wait_seconds:
        with move_on_after(env.time, request.wait_seconds):
            await watcher.settle()
    found = ok(await state_at(env, request.cwd))
    return report.status(*found, file=request.file)


@frozen
class ListTests:
    pattern: Pattern = None
    file: File = field(default=None, kw_only=True)
    category: OfCategory = field(default=None, kw_only=True)
    status: Annotated[Status | None, Spec("Only tests in this state.")] = field(
        default=None, kw_only=True
    )
    limit: Page = field(default=100, kw_only=True)
    offset: Offset = field(default=0, kw_only=True)
    cwd: Folder = field(default=None, kw_only=True, converter=as_optional_path)


@frozen(kw_only=True)
class TestList:
    __test__ = False

    tests: tuple[TestReport, ...]
    total: int
    offset: int
    hint: str


@operation(ListTests, "reads", local=True)
@fallible
async def list_tests(ok: Ok[Unreadable], env: Env, request: ListTests) -> TestList:
    """List the tests that were discovered, with their results.

    $ threadnote live list --status failed
    """
    root, state = ok(await state_at(env, request.cwd))
    cases = matching(state.suite, query_of(root, request.pattern, request.file, request.category))
    reports = [report.report(state, case) for case in cases]
    reports = [each for each in reports if request.status in (None, each.status)]
    page = tuple(reports[request.offset :][: request.limit])
    hint = report.hint(state)
    return TestList(tests=page, total=len(reports), offset=request.offset, hint=hint)


@frozen
class GetTrace:
    pattern: Pattern = None
    limit: Page = field(default=30, kw_only=True)
    cwd: Folder = field(default=None, kw_only=True, converter=as_optional_path)


@frozen(kw_only=True)
class Choice:
    """A group of tests chosen for one reason. `tests` is a sample, and `count` the total."""

    reason: str
    count: int
    tests: tuple[str, ...]


@frozen(kw_only=True)
class Trace:
    """Which tests ran or are due to run, and why.

    `chosen` ran for the latest edit or request, `waiting` should run, and `spared` need not.
    """

    status: LiveStatus
    changed: tuple[str, ...]
    chosen: tuple[Choice, ...]
    waiting: tuple[Choice, ...]
    spared: int
    seconds: float
    policies: Mapping[str, Policy]


@operation(GetTrace, "reads", local=True)
@fallible
async def test_trace(ok: Ok[Unreadable], env: Env, request: GetTrace) -> Trace:
    """Say which tests the latest edit ran, which are waiting, and why each was chosen.

    $ threadnote live trace
    """
    root, state = ok(await state_at(env, request.cwd))
    suite = state.suite
    cases = matching(suite, query_of(root, request.pattern))
    waiting = {case.id: case.stale for case in cases if case.stale}
    latest = state.cycle.ran if state.busy else suite.last_ran
    ran = {case.id: case.reason for case in cases if case.id in latest and not case.stale}
    return Trace(
        status=report.status(root, state),
        changed=(state.cycle.changed or suite.last_changed)[: request.limit],
        chosen=_choices(ran, request.limit),
        waiting=_choices(waiting, request.limit),
        spared=len(cases) - len(ran) - len(waiting),
        seconds=round(sum(suite.cases[each].seconds for each in ran), 3),
        policies={each: policy_of(each, state.policies) for each in CATEGORIES},
    )


def _choices(reasons: Mapping[str, str], limit: int) -> tuple[Choice, ...]:
    groups: dict[str, list[str]] = {}
    for node_id, reason in reasons.items():
        groups.setdefault(reason, []).append(node_id)
    share = max(1, limit // max(1, len(groups)))
    choices = (Choice(reason=k, count=len(v), tests=tuple(v[:share])) for k, v in groups.items())
    return tuple(choices)[:limit]


@frozen
class Explain:
    test: Annotated[str, Spec("A test's id, or a part of it.", minimum=1, maximum=2000)]
    cwd: Folder = field(default=None, kw_only=True, converter=as_optional_path)


@frozen(kw_only=True)
class Explanation:
    """The details of one test's failure.

    `broke_because` is the reason for the run in which it went from passing to failing.

    `uses` are the project's files that it ran or read. `others` counts the other tests that match
    the request.
    """

    test: TestReport
    detail: str
    broke_because: str | None
    uses: tuple[str, ...]
    others: int
    rerun: str


@operation(Explain, "reads", local=True)
@fallible
async def explain_test_failure(
    ok: Ok[Unreadable | TestNotFound], env: Env, request: Explain
) -> Explanation:
    """Show how a test failed, and which change broke it.

    $ threadnote live explain test_split_comments
    """
    root, state = ok(await state_at(env, request.cwd))
    cases = matching(state.suite, query_of(root, request.test))
    if not cases:
        close = get_close_matches(request.test, state.suite.cases, n=1, cutoff=0.4)
        advice = f"Did you mean {close[0]}?" if close else report.hint(state)
        ok.fail(TestNotFound(f"No test matches {request.test!r}. {advice}"))
    case = min(cases, key=lambda each: (each.id != request.test, each.outcome != "failed"))
    return evolve(explanation_of(state, case), others=len(cases) - 1)


def explanation_of(state: State, case: Case) -> Explanation:
    return Explanation(
        test=report.report(state, case),
        detail=case.fault.detail if case.fault else "",
        broke_because=case.broke_because,
        uses=tuple(report.files_used(state.suite, case)[:_MOST_FILES]),
        others=0,
        rerun=join([state.suite.python or "python", "-m", "pytest", case.id]),
    )
