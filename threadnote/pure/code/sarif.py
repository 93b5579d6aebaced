"""Formatting findings as annotations for code hosts: SARIF 2.1.0 and GitHub workflow commands."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias
from urllib.parse import quote

from threadnote.pure.memory.uri import short_hash

Rule: TypeAlias = Literal["note-stale", "note-missing", "note-refuted", "note-doubted", "statement"]

_SETTLE = "If the note is still true, run `threadnote confirm`; if not, replace it. Then sync."
_RULES: dict[Rule, tuple[str, str, str]] = {
    "note-stale": ("warning", "Code that a note cites has changed", _SETTLE),
    "note-missing": ("error", "Code that a note cites is gone", _SETTLE),
    "note-refuted": ("error", "A test that a note cites fails", _SETTLE),
    "note-doubted": ("warning", "A change touches what a note says", _SETTLE),
    "statement": (
        "warning",
        "A statement has likely become false",
        "Correct it, or put <!-- threadnote: ignore --> on it or on the line above.",
    ),
}


class Annotation(NamedTuple):
    """A finding attached to lines of a file.

    `identity` stays the same for the same finding in later runs, even if its lines move.
    """

    rule: Rule
    text: str
    path: str
    lines: tuple[int, int]
    identity: str


def sarif_of(
    annotations: Iterable[Annotation], version: str, not_judged: Sequence[str] = ()
) -> dict[str, Any]:
    """A SARIF log of one run, which counts as unsuccessful if something was not judged."""
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": text},
            "help": {"text": advice},
            "defaultConfiguration": {"level": level},
        }
        for rule, (level, text, advice) in _RULES.items()
    ]
    driver = {"name": "threadnote", "version": version, "rules": rules}
    invocation = {
        "executionSuccessful": not not_judged,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(it)} for it in not_judged
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [*map(_result, annotations)],
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }


def _result(annotation: Annotation) -> dict[str, Any]:
    rule, text, path, (start, end), identity = annotation
    location = {
        "artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": start, "endLine": end},
    }
    return {
        "ruleId": rule,
        "level": _RULES[rule][0],
        "message": _message(text),
        "locations": [{"physicalLocation": location}],
        # GitHub matches alerts across runs by this key alone.
        "partialFingerprints": {"primaryLocationLineHash": short_hash(identity)},
    }


def _message(text: str) -> dict[str, str]:
    # In a message, brackets would make a link.
    return {"text": text.replace("[", r"\[").replace("]", r"\]")}


def github_lines(annotations: Iterable[Annotation], not_judged: Sequence[str]) -> tuple[str, ...]:
    """A workflow command for each finding, and one for each thing that was not judged."""
    errors = (f"::error title=threadnote::Not judged: {_escaped(it)}" for it in not_judged)
    return (*map(github_line, annotations), *errors)


def github_line(annotation: Annotation) -> str:
    r"""A workflow command. Text is escaped, so that it cannot start another.

    >>> github_line(Annotation("statement", "100%\nsure", "a,b.md", (3, 4), ""))
    '::warning file=a%2Cb.md,line=3,endLine=4,title=threadnote::100%25%0Asure'
    """
    rule, text, path, (start, end), _ = annotation
    place = _escaped(path).replace(":", "%3A").replace(",", "%2C")
    about = f"file={place},line={start},endLine={end},title=threadnote"
    return f"::{_RULES[rule][0]} {about}::{_escaped(text)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
