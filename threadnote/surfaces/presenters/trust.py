"""Presents the results of check and confirm."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from threadnote.operations.doubt.checked import CheckedNote
from threadnote.operations.doubt.confirm import Confirmed
from threadnote.operations.flows.check import Checked
from threadnote.pure.code.assessment import CodeChange, by_change
from threadnote.pure.memory.summary import DOUBTED, opening
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    diff_lines,
    dim,
    evidence_lines,
    good,
    in_project,
    indented,
    not_judged_lines,
    one_line,
    plain,
    state_word,
    view,
    warning,
)

_ADVICE = (
    "Still true:  threadnote confirm ID...",
    'Now wrong:   threadnote remember "..." --replace ID',
    "Obsolete:    threadnote archive ID",
)
_READER_ADVICE = "Ask a model: threadnote verify --reader AGENT"
_DIFF_LINES = 14


@view.register
def _checked(result: Checked) -> Iterator[str]:
    if result.sarif is not None:
        yield json.dumps(result.sarif, indent=2)
        return
    yield from map(plain, result.github or ())
    place, notes = in_project(result.project), result.memories
    if result.github is None:
        yield from not_judged_lines(result.not_judged)
    if result.on_other_branches:
        left_out = counted(result.on_other_branches, "note")
        yield dim(f"Left out {left_out} about work on branches that are not merged here.")
    if (result.not_judged or result.on_other_branches) and not result.examined:
        return
    if not result.examined:
        yield f"No notes with citations or anchors to check{place}."
        yield dim('Cite code with: threadnote remember "..." --cite src/app.py::main')
        return
    if result.github is None:
        yield from _whole(notes[0]) if len(notes) == 1 == result.examined else _many(notes)
    else:
        # Without a change to the code there is no line to mark, so the log names these notes.
        unmarked = (it for it in notes if it.doubt >= DOUBTED and not it.changes)
        yield from (one_line(f"Doubted: {it.id}: {'; '.join(it.warnings)}") for it in unmarked)
    states = Counter(note.evidence_state for note in notes if note.evidence)
    tally = [f"{count:,} {state_word(state)}" for state, count in states.items()]
    tally.insert(0, (bad if result.doubted else good)(f"{result.doubted:,} doubted"))
    if unchecked := sum(note.verdict == "unchecked" for note in notes):
        tally.insert(1, warning(f"{unchecked:,} unchecked"))
    yield f"Checked {counted(result.examined, 'note')}{place}: {', '.join(tally)}."
    if result.doubtful or result.doubted or unchecked:
        yield from indented(map(dim, [*_ADVICE, _READER_ADVICE] if unchecked else _ADVICE))


def _many(notes: Sequence[CheckedNote]) -> Iterator[str]:
    doubted = [note for note in notes if note.doubt >= DOUBTED]
    for change, group in by_change(doubted):
        since = f" (since {change.commit})" if change and change.commit else ""
        yield warning(one_line(change.reason + since) if change else "Doubted for other reasons")
        if change and change.diff:
            yield from indented(_cut(change.diff.split("\n")), 4)
        for note in group:
            yield f"  {_line(note)}"
            told = note.changes[0].reason if note.changes else ""
            others = [it for it in note.warnings if not change or not _tells(it, change)]
            yield from indented(
                (dim(one_line(it)) for it in others or [told] if it != (change and change.reason)),
                7,
            )
        yield ""
    if unchecked := [note for note in notes if note.verdict == "unchecked"]:
        yield bold("Unchecked: their code has changed, and nobody has looked")
        for note in unchecked:
            yield f"  {_line(note)}"
            yield from indented(map(one_line, note.warnings[:1]), 7)
            yield from indented(diff_lines((note.changed_lines or "").splitlines()), 9)
        yield ""


def _tells(warning: str, change: CodeChange) -> bool:
    return change.reason in warning or (" is gone" in warning and " is gone" in change.reason)


def _cut(diff: list[str]) -> Iterator[str]:
    yield from diff_lines(diff[:_DIFF_LINES])
    if len(diff) > _DIFF_LINES:
        yield dim("More in: threadnote check ID")


def _line(note: CheckedNote) -> str:
    return f"{note.doubt:.2f} {note.id} {bold(opening(note.title, 70))}"


def _whole(note: CheckedNote) -> Iterator[str]:
    yield _line(note)
    yield from indented(warning(one_line(f"! {text}")) for text in note.warnings)
    yield from indented(evidence_lines(note.evidence))
    shown = {each.diff for each in note.evidence}
    for change in note.changes:
        if change.diff and change.diff not in shown and (change.doubt >= DOUBTED or not shown):
            yield from indented(
                [dim(one_line(change.reason)), *indented(diff_lines(change.diff.split("\n")))]
            )
    if note.anchors:
        yield from indented([dim(one_line(f"Tied to {', '.join(note.anchors)}"))])
    yield ""


@view.register
def _confirmed(result: Confirmed) -> Iterator[str]:
    for each in (result, *result.others):
        done = "Took back the confirmation of" if result.undone else good("Confirmed")
        yield f"{done if each.changed else 'Nothing to confirm in'} {each.id}"
        yield from indented(evidence_lines(each.evidence))
        yield from indented(warning(f"no longer cites {cite}") for cite in each.dropped)
