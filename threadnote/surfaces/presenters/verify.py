"""Presents the notes that wait for a reader, their cases, and its verdicts."""

from collections.abc import Iterator

from threadnote.operations.flows.verify import Verified
from threadnote.pure.ai.reading import Answer
from threadnote.pure.memory.summary import JudgedNote
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    dim,
    good,
    in_project,
    indented,
    one_line,
    plain,
    quoted,
    view,
    warning,
)
from threadnote.surfaces.presenters.reading import reading_lines


@view.register
def _verified(result: Verified) -> Iterator[str]:
    for case in result.cases:
        yield f"{bold(case.id)} {dim(case.verdict)}"
        yield from indented(plain(line.expandtabs(2)) for line in case.text.split("\n"))
        yield ""
    notes = {note.id: note for note in result.memories}
    answers = result.reading.answers if result.reading else ()
    for answer in sorted(answers, key=lambda it: it.verdict == "false"):
        if note := notes.get(answer.id):
            yield from _answer_lines(answer, note)
    for note_id in result.without_case:
        yield warning(f"{note_id} has no case: its repository could not be read from here.")
    if result.reading:
        yield from reading_lines(result.reading)
    examined = counted(result.examined, "note")
    yield f"{result.waiting:,} of {examined}{in_project(result.project)} to look at."
    if any(it.verdict == "false" for it in answers):
        yield dim("No note was rewritten. Correct one with: threadnote remember --replace ID TEXT")
    elif result.waiting and not (result.cases or result.without_case or result.reading):
        yield dim("See what decides each with --cases, or have them settled with --reader.")


def _answer_lines(answer: Answer, note: JudgedNote) -> Iterator[str]:
    yield f"{good('true ') if answer.verdict == 'true' else bad('false')} {quoted(note)}"
    details = [one_line(answer.reason), dim(one_line(f"line: {answer.line}"))]
    if answer.correction:
        details.append(one_line(f"proposed: {answer.correction}"))
    if (answer.verdict == "false") != (note.verdict == "false"):
        why = "; ".join(note.warnings) or "its tests pass"
        details.append(warning(one_line(f"Overruled, so its verdict is {note.verdict}: {why}")))
    yield from indented(filter(None, details), by=6)
