"""Turning live testing on and off, and asking for runs."""

from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import PythonNotFound
from threadnote.effects.store.service import Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.doubt.test_results.cited import TestNotFound
from threadnote.operations.doubt.test_results.storage import save_policy
from threadnote.operations.features.live.reports import (
    File,
    Folder,
    OfCategory,
    Pattern,
    Unreadable,
)
from threadnote.operations.features.live.watcher import Watcher
from threadnote.operations.features.live.watchers import watcher_for
from threadnote.operations.fields import as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live import machine as m
from threadnote.pure.live import report
from threadnote.pure.live.policy import Category, Policy, policy_of
from threadnote.pure.live.query import Query, matching, query_of
from threadnote.pure.live.report import MOST_FAILURES, LiveStatus, TestReport
from threadnote.pure.live.verdict import StatusCounts, summary_of
from threadnote.pure.outcome import Blame, Problem, Success
from threadnote.pure.shape import Spec


@frozen
class LiveTestingOff(Problem):
    code = "live_testing_off"
    blame = Blame.CONFLICT

    @property
    def message(self) -> str:
        return "Live testing is disabled, so nothing was run. Call enable_live_testing first."


@frozen(kw_only=True)
class Enable:
    python: Annotated[
        str | None, Spec("The project's interpreter. By default it is found.", maximum=4096)
    ] = None
    timeout: Annotated[
        float | None, Spec("Seconds that one test may take.", minimum=0.1, maximum=86_400)
    ] = None
    cwd: Folder = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Switched:
    """The result of turning live testing on or off.

    `start` is cold if no tests were known, and warm if some were.
    """

    activation: Literal["active", "inactive"]
    start: Literal["cold", "warm"] | None
    message: str
    status: LiveStatus


@operation(Enable, "executes")
@fallible
async def enable_live_testing(
    ok: Ok[Unreadable | PythonNotFound], env: Env, request: Enable
) -> Switched:
    """Discover and run the project's tests, and from then on those that each save affects.

    It returns at once, and lasts until it is disabled or the client closes.

    $ threadnote watch
    """
    watcher = ok(await watcher_for(env, request.cwd))
    was_on = watcher.enabled
    ok(await watcher.enable(request.python, request.timeout))
    known = len(watcher.state.suite.cases)
    if was_on:
        news = "Live testing was already enabled."
    elif known:
        news = f"Live testing enabled (warm): {known} tests are known, and the stale ones will run."
    else:
        news = "Live testing enabled (cold): discovery has started, and every test will run once."
    status = report.status(watcher.root, watcher.state)
    return Switched(
        activation="active",
        start="warm" if known else "cold",
        message=f"{news} {status.hint}",
        status=status,
    )


@frozen(kw_only=True)
class Disable:
    cwd: Folder = field(default=None, converter=as_optional_path)


@operation(Disable, "writes", local=True)
@fallible
async def disable_live_testing(ok: Ok[Unreadable], env: Env, request: Disable) -> Switched:
    """Stop watching, and end any run. Results are kept.

    $ threadnote watch
    """
    watcher = ok(await watcher_for(env, request.cwd))
    message = "Live testing disabled." if watcher.enabled else "Live testing was already disabled."
    await watcher.disable()
    status = report.status(watcher.root, watcher.state)
    return Switched(activation="inactive", start=None, message=message, status=status)


@frozen
class SetPolicy:
    category: Annotated[Category, Spec("Which tests.")]
    policy: Annotated[
        Policy, Spec("every or save: whenever affected. demand: when asked. disabled: never.")
    ]
    cwd: Folder = field(default=None, kw_only=True, converter=as_optional_path)


@frozen(kw_only=True)
class PolicyChanged:
    category: Category
    policy: Policy
    message: str


@operation(SetPolicy, "writes", local=True)
@fallible
async def set_run_policy(ok: Ok[Unreadable], env: Env, request: SetPolicy) -> PolicyChanged:
    """Say when a category of tests runs in this project.

    While an affected test is held back, the verdict is incomplete.

    $ threadnote live policy integration demand
    """
    found = ok(await watcher_for(env, request.cwd))
    watcher, category, policy = found, request.category, request.policy

    def work(tx: Transaction) -> Success[None]:
        save_policy(tx, watcher.root, category, policy)
        return Success(None)

    ok(await env.store.write(work))
    await watcher.tell(m.PolicySet(category, policy))
    when = {"demand": "run only when asked for", "disabled": "never run"}
    message = (
        f"{category.title()} tests now {when.get(policy, 'run whenever a save affects them')}."
    )
    return PolicyChanged(category=category, policy=policy, message=message)


@frozen
class RunTests:
    pattern: Pattern = None
    category: OfCategory = field(default=None, kw_only=True)
    file: File = field(default=None, kw_only=True)
    timeout_seconds: Annotated[
        float, Spec("How long to wait for the results; 0 does not wait.", minimum=0, maximum=600)
    ] = field(default=30, kw_only=True)
    cwd: Folder = field(default=None, kw_only=True, converter=as_optional_path)


@frozen(kw_only=True)
class Ran:
    """The result of a request to run tests.

    `summary` and `failed` cover the requested tests, and `status` the whole project.

    If `finished` is false, the run continues in the background.
    """

    finished: bool
    message: str
    summary: StatusCounts
    failed: tuple[TestReport, ...]
    status: LiveStatus


@operation(RunTests, "executes")
@fallible
async def run_tests(
    ok: Ok[Unreadable | LiveTestingOff | TestNotFound], env: Env, request: RunTests
) -> Ran:
    """Run tests now, whether or not their results are stale. Live testing must be enabled.

    $ threadnote watch --once
    """
    watcher = ok(await watcher_for(env, request.cwd))
    if not watcher.enabled:
        ok.fail(LiveTestingOff())
    query = query_of(watcher.root, request.pattern, request.file, request.category)
    await watcher.look()
    await watcher.tell(m.Requested(query))
    with move_on_after(env.time, request.timeout_seconds):
        await watcher.settle()
    ran = _ran(watcher, query)
    if ran.finished and not ran.summary.total and not ran.status.errors:
        ok.fail(TestNotFound("No test matches. Call list_tests to see what there is."))
    return ran


def _ran(watcher: Watcher, query: Query) -> Ran:
    state = watcher.state
    cases = matching(state.suite, query)
    reports = [report.report(state, case) for case in cases]
    counts = summary_of(each.status for each in reports)
    off = sum(policy_of(case.category, state.policies) == "disabled" for case in cases)
    if state.busy:
        message = f"The tests are still running. {report.hint(state)}"
    else:
        message = f"{counts.passed} passed, {counts.failed} failed, {counts.skipped} skipped."
        message += f" {counts.stale} could not be run." if counts.stale else ""
        message += f" {off} were not run, as their policy is disabled." if off else ""
    return Ran(
        finished=not state.busy,
        message=message,
        summary=counts,
        failed=tuple(each for each in reports if each.status == "failed")[:MOST_FAILURES],
        status=report.status(watcher.root, state),
    )
