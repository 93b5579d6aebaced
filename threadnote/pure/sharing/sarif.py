"""Doubtful notes as SARIF 2.1.0, which code hosts show beside the lines of a change."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from attrs import frozen

from threadnote.pure.code.assessment import Assessment
from threadnote.pure.memory.uri import mark_of
from threadnote.pure.sharing.layout import place_of

_RULES = {
    "stale": ("warning", "Code that a note cites has changed"),
    "missing": ("error", "Code that a note cites is gone"),
    "refuted": ("error", "A test that a note cites fails"),
}
_HELP = "If the note is still true, run `threadnote confirm`; if not, replace it. Then sync."


@frozen
class Finding:
    """What has become of one citation of a note, and the file and lines to show that at."""

    uri: str
    title: str
    assessment: Assessment
    path: str
    lines: tuple[int, int]


def sarif_of(findings: Iterable[Finding], version: str) -> dict[str, Any]:
    rules = [
        {
            "id": f"note-{state}",
            "shortDescription": {"text": text},
            "help": {"text": _HELP},
            "defaultConfiguration": {"level": level},
        }
        for state, (level, text) in _RULES.items()
    ]
    results = [_result(each) for each in findings]
    driver = {"name": "threadnote", "version": version, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _result(finding: Finding) -> dict[str, Any]:
    assessment, (start, end) = finding.assessment, finding.lines
    # A shared note's path is the same in every home, as its id and URI are not.
    note = (place_of(finding.uri) or ("", finding.uri))[1]
    location = {
        "artifactLocation": {"uri": quote(finding.path), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": start, "endLine": end},
    }
    what = (assessment.detail or assessment.cite).rstrip(".")
    text = f'{what}. The note "{finding.title}" ({note}) relies on it.'
    return {
        "ruleId": f"note-{assessment.state}",
        "level": _RULES[assessment.state][0],
        # In a message, brackets would make a link.
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"note/v1": mark_of(f"{note} {assessment.cite}")},
    }
