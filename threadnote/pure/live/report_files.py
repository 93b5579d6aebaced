"""Reading the reports that test runners write: JUnit XML in its dialects, and `go test -json`.

A test counts as passed only where its report says so. Whatever else did not fail is skipped.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, ParseError

from attrs import define, field
from defusedxml import ElementTree

from threadnote.pure.formats.text import decode_text
from threadnote.pure.outcome import Failure, Outcome, Success

# A flaky test both failed and passed in one run.
Ending: TypeAlias = Literal["passed", "failed", "skipped", "flaky"]

MAX_REPORT_BYTES = 32 * 1024 * 1024

_GO_FRAMING = re.compile(r"\s*(?:=== |--- )")
# Before Go 1.24, a package that does not build gets this line and no event.
_GO_UNBUILT = re.compile(r"FAIL\s+(\S+) (\[\w+ failed\])")
_LONGEST_MESSAGE = 20_000
# Runners pass on the colour codes of a test's output, raw or as references. XML allows neither.
_NOT_XML = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?i:[0-8bcef]|1[\da-f]);"
)
_FAULTS = ("failure", "error")
_RETRIED = ("flakyFailure", "flakyError")
_PASSING = ("", "run", "completed", "pass", "passed", "success", "ok")
_FAILING = ("fail", "failed", "failure", "error")
# What Gradle, gotestsum, Jest and Mocha call a failure that belongs to no one test.
_SET_UP = re.compile(
    r"(?:initializationError|executionError|classMethod|TestMain)$|Test suite failed to run"
    r'|.*"(?:before|after) (?:all|each)" hook'
)
_NODE_FAULTS = re.compile(r"<!-- fail (\d{1,9}) -->\s*<!-- cancelled (\d{1,9}) -->")
_DATA_SET = re.compile(r"(?s)(?<=\w) with data set (.*)")


class Entry(NamedTuple):
    """One test in a report. Each of `places` may be its file, class, module or package.

    An entry with no `name` is a failure of the whole file or package, such as a load error.
    """

    name: str
    outcome: Ending
    message: str = ""
    suites: tuple[str, ...] = ()
    places: tuple[str, ...] = ()


class Run(NamedTuple):
    """A parsed report: its tests, and its start time if stated, perhaps without a time zone."""

    entries: list[Entry]
    began: datetime | None = None


def read_report(data: bytes) -> Outcome[Run, str]:
    """Parse a JUnit XML or `go test -json` report.

    A failure's text is worded to follow the file's name in a sentence.

    >>> report = b'<testsuite><testcase name="adds"><failure/></testcase></testsuite>'
    >>> read_report(report).unwrap().entries
    [Entry(name='adds', outcome='failed', message='', suites=(), places=())]
    """
    text = decode_text(data).value_or(None)
    if text is not None and not text.lstrip().startswith("<"):
        run = _go_run(text)
        if not run.entries:
            return Failure("is neither JUnit XML nor the results of `go test -json`")
        return Success(run)
    try:
        root = ElementTree.fromstring(data if text is None else _NOT_XML.sub("", text).lstrip())
        if root.tag not in ("testsuites", "testsuite"):
            return Failure(f"is not JUnit XML: it opens with <{root.tag[:40]}>")
        began = _earliest(each.get("timestamp") for each in (root, *root.iter("testsuite")))
        entries = list(_junit_entries(root, ()))
        if _node_counts_more_faults(text or "", entries):
            entries += _unproved_groups(entries)
        return Success(Run(entries, began))
    except ParseError as error:
        return Failure(f"is not well-formed XML ({error})")
    except (ValueError, LookupError, RecursionError):
        return Failure("has entities, an unknown encoding or too deep a nesting")


def _earliest(stamps: Iterable[object]) -> datetime | None:
    times = []
    for stamp in filter(None, stamps):
        with suppress(ValueError):
            times.append(datetime.fromisoformat(str(stamp)))
    # GoogleTest dates what it did not run at the start of 1970.
    real = (each for each in times if 1970 < each.year < 3000)
    return min(real, key=lambda each: each.replace(tzinfo=None), default=None)


def _junit_entries(parent: Element, above: tuple[Element, ...]) -> Iterator[Entry]:
    above = (*above, parent) if parent.tag == "testsuite" else above
    suites = tuple(filter(None, (suite.get("name") for suite in above)))

    def entry(element: Element, name: str, ending: Ending, message: str) -> Entry:
        files = (it.get("file") or it.get("filepath") for it in (element, *reversed(above)))
        places = tuple(filter(None, (*files, element.get("classname"), *suites)))
        return Entry(name, ending, message, suites, places)

    for each in parent:
        if each.tag == "testsuite":
            yield from _junit_entries(each, above)
        elif each.tag in _FAULTS:
            yield entry(parent, "", "failed", _message_of(each))
        elif each.tag == "testcase":
            name, (ending, message) = each.get("name", "").strip(), _ending_of(each)
            if ending == "failed" and (not name or _SET_UP.match(name)):
                yield entry(each, "", ending, message)
            elif name:
                yield entry(each, _DATA_SET.sub(r"[\1]", name), ending, message)
    if _counts_unlisted_faults(parent):
        yield entry(parent, "", "failed", "its report counts a failure that it does not list")


def _counts_unlisted_faults(suite: Element) -> bool:
    if suite.find("testsuite") is not None:
        return False
    counted = any(suite.get(name, "").strip("0 ").isdigit() for name in ("errors", "failures"))
    return counted and not any(
        each.tag in (*_FAULTS, *_RETRIED) or each.get("status") in _FAILING for each in suite.iter()
    )


def _node_counts_more_faults(text: str, entries: list[Entry]) -> bool:
    """Whether Node's closing totals count more failures than its report lists.

    Node does not list the failure of a test that has subtests.
    """
    totals = _NODE_FAULTS.search(text)
    listed = sum(each.outcome == "failed" for each in entries)
    return totals is not None and int(totals[1]) + int(totals[2]) > listed


def _unproved_groups(entries: list[Entry]) -> list[Entry]:
    """Mark as skipped each group with no listed failure, since it may itself have failed."""
    has_failure: dict[tuple[str, ...], bool] = defaultdict(bool)
    for each in entries:
        for depth in range(1, len(each.suites) + 1):
            has_failure[each.suites[:depth]] |= each.outcome == "failed"
    groups = (names for names, failed in has_failure.items() if not failed)
    return [Entry(names[-1], "skipped", "", names[:-1]) for names in groups]


def _ending_of(case: Element) -> tuple[Ending, str]:
    children = {each.tag: each for each in reversed(case)}
    said = {case.get(name, "").lower() for name in ("status", "result")}
    # Node reports a to-do that fails as both.
    if "skipped" in children and children["skipped"].get("type") == "todo":
        return "skipped", ""
    if tag := next((each for each in _FAULTS if each in children), None):
        return "failed", _message_of(children[tag])
    if not said.isdisjoint(_FAILING):
        return "failed", ""
    if "skipped" in children or "warning" in children or not said.issubset(_PASSING):
        return "skipped", ""
    if tag := next((each for each in _RETRIED if each in children), None):
        return "flaky", _message_of(children[tag])
    return "passed", ""


def _message_of(fault: Element) -> str:
    said = (fault.get("message", "").strip(), (fault.text or "").strip())
    # gotestsum's message is always this word.
    message = next((it for it in said if it and it != "Failed"), "")
    return _unframed(message[:_LONGEST_MESSAGE])


@define
class _GoTest:
    """The state of one Go test or package. `last` is its last action other than output."""

    endings: set[str] = field(factory=set)
    last: str = ""
    output: str = ""

    def take(self, action: str, event: dict[str, Any]) -> None:
        if action.endswith("output"):
            if len(self.output) < _LONGEST_MESSAGE:
                self.output += str(event.get("Output", ""))
            return
        self.last = action
        if action in ("pass", "fail", "skip"):
            self.endings.add(action)

    def ending(self, package: "_GoTest") -> Ending:
        # One that was running when its package failed has timed out, panicked or exited.
        died = self.last in ("run", "cont") and "fail" in package.endings
        if died or "fail" in self.endings:
            return "flaky" if "pass" in self.endings else "failed"
        return "passed" if self.last == "pass" else "skipped"


def _go_run(text: str) -> Run:
    """Parse `go test -json` output, skipping lines that are not events, such as a compiler's."""
    packages: dict[str, dict[str, _GoTest]] = defaultdict(lambda: defaultdict(_GoTest))
    first_time = None
    for line in text.split("\n"):
        if unbuilt := _GO_UNBUILT.match(line):
            packages[unbuilt[1]][""] = _GoTest({"fail"}, "fail", unbuilt[2])
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"Action": str(action)} as event:
                    built = str(event.get("ImportPath", "")).partition(" ")[0]
                    package = str(event.get("Package") or built)
                    packages[package][str(event.get("Test") or "")].take(action, event)
                    first_time = first_time or event.get("Time")
    entries = [each for name, tests in packages.items() for each in _go_entries(name, tests)]
    return Run(entries, _earliest([first_time]))


def _go_entries(package: str, tests: dict[str, _GoTest]) -> list[Entry]:
    whole = tests.pop("", _GoTest())
    entries, latest = [], next(reversed(tests), "")
    for name, test in tests.items():
        # Older versions report a subtest's end only with its parent's. It ended if another began.
        if "/" in name and test.last == "run" and not f"{latest}/".startswith(f"{name}/"):
            test.last = ""
        has_failed = (ending := test.ending(whole)) in ("failed", "flaky")
        unfinished = "" if test.endings else "it did not finish"
        message = _unframed(test.output) or unfinished if has_failed else ""
        entries.append(Entry(name, ending, message, (), (package,)))
    if "fail" in whole.endings and all(it.outcome in ("passed", "skipped") for it in entries):
        # The compiler's output opens with the package's name after a #.
        said = re.sub(r"\A# .*\n", "", _unframed(whole.output))
        entries.append(Entry("", "failed", said, (), (package,)))
    return entries


def _unframed(message: str) -> str:
    return "\n".join(it for it in message.splitlines() if not _GO_FRAMING.match(it)).strip()
