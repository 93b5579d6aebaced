"""Presents notes."""

from collections.abc import Iterator

from threadnote.operations.flows.remember import Remembered
from threadnote.operations.notes.projects import Projects
from threadnote.pure.memory.summary import Summary
from threadnote.surfaces.presenters.lines import (
    Line,
    Wording,
    bold,
    dim,
    excerpt_line,
    good,
    one_line,
    plain,
    redactions,
    rivals,
    view,
    warning,
    warning_lines,
)

_MOST_ANCHORS = 6
_STATUS_WORDS = {"created": "Remembered", "replaced": "Replaced", "duplicate": "Already known:"}


@view.register
def _remembered(result: Remembered) -> Iterator[Line]:
    place = f"in {result.project}" if result.project else "for all projects"
    yield f"{good(_STATUS_WORDS[result.status])} {result.id} {plain(place)}"
    yield dim(result.uri)
    if result.cites:
        yield dim(f"Cites {', '.join(result.cites)}")
    if result.anchors:
        yield Wording(
            terminal=dim(one_line(f"Tied to {', '.join(result.anchors)}")),
            agent=plain(one_line(f"Tied to {', '.join(result.anchors[:_MOST_ANCHORS])}")),
        )
    if result.tests:
        yield dim(f"To have a test check it, cite one of: {', '.join(result.tests)}")
    if result.displaced:
        yield f"{dim('It said:')} {plain(result.displaced)}"
    yield from warning_lines(result.warnings)
    yield from redactions(result.redacted)
    for note in result.similar:
        yield excerpt_line(f"{warning('Similar to')} {note.id}", note.excerpt)
    yield from rivals(result.conflicts)
    if result.conflicts:
        settle = f"threadnote conflicts settle {result.id}"
        yield Wording(terminal=dim(f"Recall puts the newer first. To retire the other: {settle}"))
    if result.similar or result.conflicts:
        yield Wording(agent="If one of those is now wrong, correct it with replaceUri.")


@view.register
def _summary(note: Summary) -> Iterator[str]:
    yield f"{note.id} is {good(note.status)}: {plain(note.title)}"
    yield dim(note.uri)


@view.register
def _projects(result: Projects) -> Iterator[str]:
    for name in result.names:
        yield f"{bold(name)} {dim('(here)')}" if name == result.here else plain(name)
    if result.more:
        yield dim("More follow: pass the last name as --after.")
    elif not result.names:
        yield dim("No project has any notes.")
