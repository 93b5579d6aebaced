"""Turning lost quotes into evidence. They flag a note for review, but never make it false."""

from collections.abc import Sequence

from threadnote.pure.code.assessment import CodeChange, CodeEvidence
from threadnote.pure.code.baseline import with_places
from threadnote.pure.code.outline import digest
from threadnote.pure.doubt.evidence import cited_first
from threadnote.pure.doubt.quotes import (
    RESEMBLES,
    Trace,
    changed_lines,
    changes_around,
    redacted_excerpt,
    why_lost,
)
from threadnote.pure.memory.summary import DOUBTED, opening

# About this share of notes are false where a quote is lost and no rule applies.
_QUOTED, _PICKED = 0.3, 0.2
_MOST_CHANGES = 5
_SHORT_HASH = 7
# A verdict covers the lines most like a lost quote, plus this many lines on either side.
_JUDGED_AROUND = 6


def with_traces(
    evidence: CodeEvidence, traces: Sequence[Trace], since: str | None, unexamined: str | None
) -> CodeEvidence:
    """Add the traces of a note's quotes to its evidence. They were pinned at the commit `since`."""
    lost = sorted(
        (it for it in traces if it.needs_a_look), key=lambda it: (it.quote.picked, it.added)
    )
    # A note's citations describe its code better than the lines that we picked, so those lines are
    # not listed for a note that has citations.
    told = (
        it for it in traces if it.state != "lost" and not (it.quote.picked and evidence.citations)
    )
    places = (f"{it.file.path}:{it.line}" for it in told if it.file)
    evidence = evidence._replace(
        anchors=with_places(evidence.anchors, places),
        unexamined=evidence.unexamined or unexamined,
    )
    if not lost:
        return evidence
    changes = [*map(_change, lost)]
    when = f" (changed since {since[:_SHORT_HASH]})" if since and lost[0].quote.line else ""
    warning = cited_first(changes[0].reason + when, changes[0], evidence.citations)
    shown_false = {(it.path, it.line) for it in evidence.changes if it.doubt >= DOUBTED}
    untold = [it for it in changes if (it.path, it.line) not in shown_false]
    # When doubts are equal, a quote comes first, because it has lines to show.
    by_doubt = sorted([*untold, *evidence.changes], key=lambda change: -change.doubt)
    seen = "\0".join([evidence.seen, *map(_state, lost)])
    return evidence._replace(
        doubt=max(evidence.doubt, changes[0].doubt),
        warning=evidence.warning if evidence.doubt >= DOUBTED else warning,
        changes=tuple(by_doubt[:_MOST_CHANGES]),
        seen=digest(seen.encode(errors="backslashreplace")),
    )


def _change(trace: Trace) -> CodeChange:
    if trace.file and trace.displaced:
        path, line = trace.file.path, trace.line
        reason = f"`{opening(trace.quote.text, 100)}` {trace.displaced}, {path}:{line}"
        diff = changes_around(trace) or None
        return CodeChange(doubt=_QUOTED, reason=reason, path=path, line=line, diff=diff)
    if trace.file and trace.added:
        path, code = trace.file.path, redacted_excerpt(trace.file, trace.added, trace.added).strip()
        reason = f"{path}:{trace.added} is new, and has words of the note: `{opening(code, 120)}`"
        return CodeChange(
            doubt=_PICKED, reason=reason, path=path, line=trace.added, diff=f"+{code}"
        )
    is_near = trace.file is not None and trace.line and trace.likeness >= RESEMBLES
    return CodeChange(
        doubt=_PICKED if trace.quote.picked else _QUOTED,
        reason=why_lost(trace),
        path=trace.file.path if trace.file and is_near else trace.quote.path,
        line=trace.line if is_near else 1,
        diff=changed_lines(trace) or None,
    )


def _state(trace: Trace) -> str:
    """Return the code that a verdict on this lost quote covers, with white space removed."""
    if trace.file is None:
        return trace.quote.text
    line, last_line = trace.added or trace.line, trace.added or trace.last_line
    # If nothing in the file resembles the quote, any part of the file may have replaced it.
    last_line = last_line or len(trace.file.lines)
    first, last = max(line - 1 - _JUDGED_AROUND, 0), last_line + _JUDGED_AROUND
    return (
        trace.quote.text + trace.displaced + "".join("".join(trace.file.lines[first:last]).split())
    )
