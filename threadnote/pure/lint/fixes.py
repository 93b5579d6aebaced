"""Making replacements in a document, each of exactly the characters that a claim named."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from threadnote.pure.doubt.claims.references import Reference
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.lint.excerpt import Span
from threadnote.pure.lint.statements import Statement

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")


class Replacement(NamedTuple):
    """New text for a span of a document, which lies within one line."""

    span: Span
    text: str


def replacement_for(statement: Statement, finding: Finding) -> Replacement | None:
    """Return the edit that fixes a finding, if it is certain and the words are contiguous."""
    claim = finding.claim
    if not finding.certain:
        return None
    if isinstance(claim, Reference):
        return Replacement(claim.span, finding.after)
    start, end = claim.span
    span = statement.source_span(start, end)
    is_exact = statement.text[start:end] == claim.written
    return Replacement(span, finding.after) if span and is_exact else None


def with_replacements(saved: str, linted: str, replacements: Iterable[Replacement]) -> str:
    r"""Apply replacements to the `saved` text. Their spans refer to the text that was `linted`.

    The two may differ in their line endings. Any other difference raises ValueError.

    >>> with_replacements("x\r\na a\n", "x\na a\n", [Replacement((4, 5), "b")])
    'x\r\na b\n'
    """
    if re.sub(r"\r\n?", "\n", saved) != linted:
        raise ValueError("it has changed since it was read; run lint again")
    lines = _LINE.findall(saved)
    offsets = list(accumulate((len(line) + 1 for line in linted.split("\n")), initial=0))
    untouched_until = len(linted)
    for (start, end), text in sorted(set(replacements), reverse=True):
        if end <= untouched_until:
            index = bisect_right(offsets, start) - 1
            line, begins = lines[index], offsets[index]
            lines[index] = line[: start - begins] + text + line[end - begins :]
            untouched_until = start
    return "".join(lines)
