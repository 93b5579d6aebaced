"""Presents the notes that wait for a reader, and their cases."""

from collections.abc import Iterator

from threadnote.operations.flows.verify import Verified
from threadnote.surfaces.presenters.lines import (
    bold,
    counted,
    dim,
    in_project,
    indented,
    plain,
    view,
    warning,
)


@view.register
def _verified(result: Verified) -> Iterator[str]:
    for case in result.cases:
        yield f"{bold(case.id)} {dim(case.verdict)}"
        yield from indented(plain(line.expandtabs(2)) for line in case.text.split("\n"))
        yield ""
    for note_id in result.without_case:
        yield warning(f"{note_id} has no case: its repository could not be read from here.")
    notes = counted(result.examined, "note")
    yield f"{result.waiting:,} of {notes}{in_project(result.project)} to look at."
    if result.waiting and not result.cases and not result.without_case:
        yield dim("See what decides each with: threadnote verify --cases")
