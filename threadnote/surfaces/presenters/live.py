"""Presents the results of live tests."""

from collections.abc import Iterable, Iterator

from threadnote.operations.features.live.control import PolicyChanged
from threadnote.operations.features.live.import_reports import ReportsImported
from threadnote.operations.features.live.own_command import CommandAllowed
from threadnote.operations.features.live.reports import Choice, Explanation, TestList, Trace
from threadnote.pure.live.report import MOST_FAILURES, LiveStatus, TestReport
from threadnote.surfaces.presenters.lines import (
    Line,
    Wording,
    bad,
    bold,
    counted,
    dim,
    facts,
    good,
    indented,
    plain,
    table,
    view,
    warning,
)

_MOST_LINES = 4
_STYLES = {"passed": good, "failed": bad, "stale": warning, "new": warning}


@view.register
def _status(result: LiveStatus) -> Iterator[str]:
    for error in result.errors:
        title = f"Cannot collect {error.id or 'the tests'}"
        yield from failure_lines(title, error.message, error.file, error.line)
    for test in result.failed:
        yield from failure_lines(test.id, test.message or "", test.file, test.line)
    if more := result.summary.failed - len(result.failed):
        yield dim(f"  ... and {more} more: threadnote live list --status failed")
    yield from _rows(result.tests)
    yield verdict_line(result.verdict, result.reason)
    if result.summary.stale or not result.summary.total:
        yield dim("To bring it up to date: threadnote watch --once")


def _rows(tests: Iterable[TestReport]) -> Iterator[str]:
    rows = [
        (
            _STYLES.get(each.status, dim)(each.status),
            dim(f"{each.seconds * 1000:6.0f} ms"),
            plain(each.id) + (warning(" flaky") if each.flaky else ""),
        )
        for each in tests
    ]
    return table(rows)


@view.register
def _list(result: TestList) -> Iterator[Line]:
    for test, row in zip(result.tests, _rows(result.tests), strict=True):
        yield Wording(row, plain(f"{test.status} {test.id}"))
    shown = result.offset + len(result.tests)
    if (more := result.total - shown) > 0:
        yield Wording(
            dim(f"... and {more:,} more: add --offset {shown}"),
            f"{more} more: call again with offset {shown}.",
        )
    elif not result.total:
        yield Wording(
            dim("No test matches. Tests are listed once `threadnote watch` has found them."),
            f"No test matches. {result.hint}",
        )


@view.register
def _trace(result: Trace) -> Iterator[Line]:
    if result.changed:
        yield f"{dim('Last saved')} {bold(', '.join(result.changed))}"
    for verb, choices in (("Ran", result.chosen), ("Waiting:", result.waiting)):
        for choice in choices:
            yield from _choice(verb, choice)
    yield f"{counted(result.spared, 'test')} had no need to run."
    held = [f"{k}: {v}" for k, v in result.policies.items() if v in ("demand", "disabled")]
    if held:
        yield facts(*held)
    yield Wording(agent=result.status.hint)


def _choice(verb: str, choice: Choice) -> Iterator[Line]:
    yield Wording(
        f"{verb} {counted(choice.count, 'test')}: {plain(choice.reason)}",
        f"{choice.count} {verb.rstrip(':').lower()}: {plain(choice.reason)}",
    )
    yield from indented(map(dim, choice.tests))
    if more := choice.count - len(choice.tests):
        yield dim(f"  ... and {more:,} more")


@view.register
def _explanation(result: Explanation) -> Iterator[Line]:
    test = result.test
    yield f"{bold(test.id)} {_STYLES.get(test.status, dim)(test.status)}"
    if test.status == "stale":
        yield warning(f"It {test.outcome} on earlier code: {test.reason}.")
    elif test.status not in ("passed", "failed", "skipped"):
        yield warning(f"It has no current result: {test.reason}.")
    if test.flaky:
        yield warning("It is flaky: its outcome has changed while its code did not.")
    yield from indented([plain(result.detail or "It did not fail when it last ran.")])
    if result.broke_because:
        yield f"It passed until this: {plain(result.broke_because)}."
    if result.uses:
        yield dim(f"Uses {', '.join(result.uses)}")
    yield dim(f"$ {result.rerun}")
    if result.others:
        yield dim(f"Also matching: {counted(result.others, 'other test')}.")


@view.register
def _policy(result: PolicyChanged) -> Iterator[str]:
    yield plain(result.message)


@view.register
def _reports_imported(result: ReportsImported) -> Iterator[str]:
    yield from map(bad, result.errors)
    yield from (f"{bad('failed')} {plain(each)}" for each in result.failures[:MOST_FAILURES])
    yield from (f"{warning('flaky')} {plain(each)}" for each in result.flaky[:MOST_FAILURES])
    counts = {"passed": result.passed, "failed": result.failed, "skipped": result.skipped}
    if result.flaky:
        counts["flaky"] = len(result.flaky)
    yield ", ".join(f"{count:,} {name}" for name, count in counts.items()) + "."
    for name in result.outdated:
        yield warning(f"{name} is older than an edit, so it proves nothing. Run the tests again.")
    if result.unplaced:
        yield warning("No one file has these, so they cannot be cited. Give each its own name:")
        yield from indented(map(plain, result.unplaced))


@view.register
def _command_allowed(result: CommandAllowed) -> Iterator[str]:
    yield f"{good('Allowed') if result.allowed else 'No longer allowed'}: {plain(result.command)}"


def failure_lines(title: str, message: str, file: str | None, line: int | None) -> Iterator[str]:
    place = dim(f"{file}:{line}" if line else file) if file else ""
    yield f"  {bad('✗')} {plain(title)}  {place}".rstrip()
    yield from (f"      {plain(each)}".rstrip() for each in message.splitlines()[:_MOST_LINES])


def verdict_line(verdict: str, reason: str) -> str:
    words = {"all_passed": good("PASS"), "some_failed": bad("FAIL")}
    return f"{words.get(verdict, warning('INCOMPLETE'))} {plain(reason)}"
