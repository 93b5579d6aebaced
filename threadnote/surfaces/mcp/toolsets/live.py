"""The live toolset: tools that run a project's tests as the agent edits it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from attrs import asdict, evolve

from threadnote.operations.features.live import control, reports
from threadnote.operations.features.live.control import PolicyChanged, Ran, Switched
from threadnote.operations.features.live.reports import Trace
from threadnote.pure.encoding import encode
from threadnote.pure.live.report import LiveStatus, TestReport
from threadnote.pure.live.suite import file_of
from threadnote.pure.outcome import Outcome, Problem, Success
from threadnote.surfaces.mcp.tool import (
    Argument,
    Connection,
    Reply,
    Tool,
    Toolset,
    forwarding,
    presented,
    same,
)

_STATES = {"new": "Detected", "disabled": "PolicyDisabled"}
_MOST_LINES = 3


def wire(result: object) -> dict[str, Any]:
    """Any live result as JSON, with the fields that SageFs's clients look for."""
    data: dict[str, Any] = encode(result)
    match result:
        case LiveStatus():
            return data | _their_status(result) | _their_tests(result)
        case Switched() | Ran():
            return data | {"success": True} | _their_status(result.status)
        case PolicyChanged():
            return data | {"success": True}
        case Trace():
            return data | _their_status(result.status) | _their_trace(result)
    return data


def _their_status(status: LiveStatus) -> dict[str, Any]:
    counts = {name.title(): count for name, count in asdict(status.summary).items()}
    return {
        "Enabled": status.enabled,
        "Summary": {**counts, "Enabled": status.enabled},
        "DiscoveryState": status.discovery_state,
        "DiscoveryHint": status.hint,
        "DiscoveryRequiresEval": False,
        "Generation": status.generation,
    }


def _their_tests(status: LiveStatus) -> dict[str, Any]:
    failed = [
        {
            "Name": each.id,
            "Message": each.message,
            "DurationMs": round(each.seconds * 1000, 1),
            "Location": {"File": each.file or file_of(each.id), "Line": each.line},
        }
        for each in status.failed
    ]
    tests = [
        {
            "TestId": each.id,
            "DisplayName": each.id.partition("::")[2],
            "FullName": each.id,
            "Origin": file_of(each.id),
            "Framework": "pytest",
            "Category": each.category,
            "CurrentPolicy": each.policy,
            "Status": _STATES.get(each.status, each.status.title()),
            "PreviousStatus": (each.outcome or "detected").title(),
        }
        for each in status.tests
    ]
    return {name: some for name, some in (("FailedTests", failed), ("Tests", tests)) if some}


def _their_trace(trace: Trace) -> dict[str, Any]:
    return {
        "IsRunning": trace.status.running,
        "History": [f"{each.count} ran: {each.reason}" for each in trace.chosen],
        "Timing": {"TestSeconds": trace.seconds},
        "Providers": ["pytest"],
        "Policies": dict(trace.policies),
    }


def _failures(tests: Iterable[TestReport], label: str) -> Iterator[str]:
    for each in tests:
        place = f" at {each.file}:{each.line}" if each.file else ""
        yield f"{label} {each.id}{place}{' (flaky)' if each.flaky else ''}"
        yield from (f"  {line}" for line in (each.message or "").splitlines()[:_MOST_LINES])


def _errors(status: LiveStatus) -> Iterator[str]:
    for error in status.errors:
        yield f"ERROR {' '.join(filter(None, [error.place, error.message]))}"


def _status_lines(status: LiveStatus) -> Iterator[str]:
    activity = "running" if status.running else "idle"
    yield f"{status.verdict}: {status.reason} ({status.discovery_state}, {activity})"
    yield from _errors(status)
    yield from _failures(status.failed, "FAILED")
    yield from _failures(status.early, "FAILED, not yet confirmed:")
    if more := status.summary.failed - len(status.failed):
        yield f"{more} more fail: call list_tests with status failed."
    yield from (f"{each.status} {each.id}" for each in status.tests)
    if status.tests and (more := status.summary.total - len(status.tests)):
        yield f"{more} more: page with list_tests."
    if status.verdict == "incomplete" or status.running or not status.enabled:
        yield status.hint


def _ran_lines(ran: Ran) -> Iterator[str]:
    yield ran.message
    yield from _errors(ran.status)
    yield from _failures(ran.failed, "FAILED")
    yield f"Whole project: {ran.status.verdict}: {ran.status.reason}"


def _reply(lines: Callable[[Any], Iterable[str]]) -> Callable[[Any], Reply]:
    return lambda result: Reply("\n".join(lines(result)), wire(result))


_MESSAGE = _reply(lambda result: [result.message])
_PATTERN = Argument("pattern", "Part of a test's id")
_FILE = Argument("file", "Tests in this file, or that use it")
_STATUS_OUTPUTS = {
    "Enabled": "boolean",
    "Summary": "object",
    "DiscoveryState": "string",
    "DiscoveryRequiresEval": "boolean",
}
_MESSAGE_OUTPUTS = {"success": "boolean", "message": "string"}

TOOLS = (
    forwarding(
        "enable_live_testing",
        control.enable_live_testing,
        "Start running the project's pytest tests: all once, then those that each save affects.",
        {
            "python": Argument("python", "The project's interpreter. Default: found"),
            "cwd": Argument("cwd", "The project's folder. Default: the server's"),
        },
        reply=_MESSAGE,
        outputs={**_MESSAGE_OUTPUTS, "activation": "string", **_STATUS_OUTPUTS},
    ),
    forwarding(
        "disable_live_testing",
        control.disable_live_testing,
        "Stop live testing. Results are kept.",
        {},
        reply=_MESSAGE,
        outputs={**_MESSAGE_OUTPUTS, "activation": "string"},
    ),
    forwarding(
        "get_live_test_status",
        reports.live_test_status,
        "The verdict on the present code (all_passed, some_failed, incomplete) and what fails.",
        {"file": _FILE, "wait_seconds": Argument("wait_seconds", "Wait this long for a verdict")},
        reply=_reply(_status_lines),
        outputs={"verdict": "string", "failed": "array", "errors": "array", **_STATUS_OUTPUTS},
    ),
    forwarding(
        "get_test_trace",
        reports.test_trace,
        "Which tests the latest edit ran, which are waiting, and why.",
        {"pattern": _PATTERN},
        reply=presented("live", wire),
        outputs={"chosen": "array", "waiting": "array", "IsRunning": "boolean", **_STATUS_OUTPUTS},
    ),
    forwarding(
        "run_tests",
        control.run_tests,
        "Run tests now, stale or not; by default all. Live testing must be enabled.",
        {
            "pattern": _PATTERN,
            "category": "category",
            "file": _FILE,
            "timeout_seconds": Argument("timeout_seconds", "How long to wait; 0 does not"),
        },
        reply=_reply(_ran_lines),
        outputs={**_MESSAGE_OUTPUTS, "finished": "boolean", "summary": "object"},
        spellings={"file_path": "file", "wait_seconds": "timeout_seconds"},
    ),
    forwarding(
        "set_run_policy",
        control.set_run_policy,
        "When a category runs: every or save (when affected), demand (run_tests only), disabled.",
        {"category": "category", "policy": "policy"},
        reply=_MESSAGE,
        outputs=_MESSAGE_OUTPUTS,
    ),
    forwarding(
        "list_tests",
        reports.list_tests,
        "The discovered tests, with their states.",
        {
            "pattern": _PATTERN,
            "file": _FILE,
            **same("category", "status"),
            "limit": Argument("limit", default=50, maximum=200),
            "offset": "offset",
        },
        reply=presented("live", wire),
        spellings={"file_path": "file"},
    ),
    forwarding(
        "explain_test_failure",
        reports.explain_test_failure,
        "A test's traceback, the change that broke it, and the files that it uses.",
        {"test_name": Argument("test", "A test's id, or part of it")},
        reply=presented("live", wire),
        spellings={"test_id": "test_name", "name": "test_name", "pattern": "test_name"},
    ),
)


INSTRUCTIONS = (
    "In a pytest project, call enable_live_testing once. After each edit, call "
    "get_live_test_status with wait_seconds: the affected tests are already running. Only the "
    "verdict all_passed means that the code as it is now passes."
)


async def toolset(connection: Connection) -> Toolset:
    folder = connection.cwd

    def in_enabled_project(tool: Tool) -> Tool:
        """Wrap a tool so that it defaults to the folder given to `enable_live_testing`."""

        async def handle(caller: Connection, sent: Any) -> Outcome[Reply, Problem]:
            nonlocal folder
            outcome = await tool.handle(evolve(caller, cwd=folder), sent)
            if tool.name == "enable_live_testing" and isinstance(outcome, Success):
                folder = sent.cwd or folder
            return outcome

        return evolve(tool, handle=handle)

    aliases = {"get_pipeline_trace": "get_test_trace"}
    return Toolset(
        tools=[*map(in_enabled_project, TOOLS)], instructions=INSTRUCTIONS, aliases=aliases
    )
