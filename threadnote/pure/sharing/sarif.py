"""Doubtful notes as SARIF 2.1.0, which code hosts show beside the lines of a change."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from attrs import frozen

from threadnote.pure.code.assessment import DOUBTFUL, Assessment
from threadnote.pure.code.citation import Citation, parse_citation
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
    """One citation of the note with this URI and title, and what has become of it."""

    uri: str
    title: str
    citation: Citation
    assessment: Assessment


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
    results = [_result(each) for each in findings if each.assessment.state in DOUBTFUL]
    driver = {"name": "threadnote", "version": version, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _result(finding: Finding) -> dict[str, Any]:
    assessment, cited = finding.assessment, finding.citation
    now = parse_citation(assessment.now) if assessment.now else cited
    start, end = (now.start, now.end) if now.start else (cited.start, cited.end)
    start = max(start or 1, 1)
    # A shared note's path is the same in every home, as its id and URI are not.
    note = (place_of(finding.uri) or ("", finding.uri))[1]
    location = {
        "artifactLocation": {"uri": quote(now.path), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": start, "endLine": max(end or 1, start)},
    }
    text = (
        f'{assessment.detail or assessment.cite} The note "{finding.title}" ({note}) relies on it.'
    )
    return {
        "ruleId": f"note-{assessment.state}",
        "level": _RULES[assessment.state][0],
        # In a message, brackets would make a link.
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"note/v1": mark_of(f"{note} {assessment.cite}")},
    }
