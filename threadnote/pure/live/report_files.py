"""Reading the reports that test runners write: JUnit XML in its dialects, and `go test -json`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from threadnote.pure.formats.text import decode_text
from threadnote.pure.outcome import Failure, Outcome, Success

Ending: TypeAlias = Literal["passed", "failed", "skipped"]

MAX_REPORT_BYTES = 32 * 1024 * 1024

_GO_ENDINGS: dict[str, Ending] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_GO_FRAMING = re.compile(r"\s*(?:=== |--- )")
_LONGEST_MESSAGE = 20_000


class Entry(NamedTuple):
    """A test as a report has it. `places` may each be its file, class, module or package."""

    name: str
    outcome: Ending
    message: str = ""
    suites: tuple[str, ...] = ()
    places: tuple[str, ...] = ()


def read_report(data: bytes) -> Outcome[list[Entry], str]:
    """A failure reads on from the file's name.

    >>> read_report(b'<testsuite><testcase name="adds"><failure/></testcase></testsuite>').unwrap()
    [Entry(name='adds', outcome='failed', message='', suites=(), places=())]
    """
    text = decode_text(data).value_or(None)
    if text is not None and not text.lstrip().startswith("<"):
        entries = list(_go_entries(text))
        if not entries:
            return Failure("is neither JUnit XML nor the results of `go test -json`")
        return Success(entries)
    try:
        # Runners pass on the colour codes of a test's output, which XML does not allow.
        clean = data if text is None else re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", "", text).lstrip()
        root = ElementTree.fromstring(clean)
        if root.tag not in ("testsuites", "testsuite"):
            return Failure(f"is not JUnit XML: it opens with <{root.tag[:40]}>")
        return Success(list(_junit_entries(root, ())))
    except ParseError as error:
        return Failure(f"is not well-formed XML ({error})")
    except (ValueError, LookupError, RecursionError):
        return Failure("has entities, an unknown encoding or too deep a nesting")


def _junit_entries(parent: Element, above: tuple[Element, ...]) -> Iterator[Entry]:
    above = (*above, parent) if parent.tag == "testsuite" else above
    for each in parent:
        if each.tag == "testsuite":
            yield from _junit_entries(each, above)
        elif each.tag == "testcase" and (name := each.get("name", "").strip()):
            files = (it.get("file") or it.get("filepath") for it in (each, *reversed(above)))
            suites = tuple(filter(None, (suite.get("name") for suite in above)))
            places = tuple(filter(None, (*files, each.get("classname"), *suites)))
            yield Entry(name, *_ending_of(each), suites, places)


def _ending_of(case: Element) -> tuple[Ending, str]:
    # Node reports a to-do that fails as both.
    if case.find("skipped") is not None:
        return "skipped", ""
    for fault in (each for each in case if each.tag in ("failure", "error")):
        said = (fault.get("message", "").strip(), (fault.text or "").strip())
        # gotestsum's message is always this word.
        message = next((it for it in said if it and it != "Failed"), "")
        return "failed", _unframed(message[:_LONGEST_MESSAGE])
    return "passed", ""


def _go_entries(text: str) -> Iterator[Entry]:
    """Lines that are no event, such as a compiler's, are passed over."""
    output: dict[tuple[str, str], str] = {}
    for line in text.splitlines():
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"Test": str(name), "Action": str(action)} as event:
                    key = (str(event.get("Package", "")), name)
                    if action == "output" and len(said := output.get(key, "")) < _LONGEST_MESSAGE:
                        output[key] = said + str(event.get("Output", ""))
                    elif ending := _GO_ENDINGS.get(action):
                        printed = output.pop(key, "")
                        message = _unframed(printed) if ending == "failed" else ""
                        yield Entry(name, ending, message, (), key[:1])


def _unframed(message: str) -> str:
    return "\n".join(it for it in message.splitlines() if not _GO_FRAMING.match(it)).strip()
