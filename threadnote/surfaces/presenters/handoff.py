"""Presents handoffs, and the briefs that start from them."""

from collections.abc import Iterator

from threadnote.operations.flows.handoff import HandedOff
from threadnote.pure.briefing.brief import Briefing, brief_lines
from threadnote.surfaces.presenters.lines import (
    Line,
    Wording,
    bold,
    dim,
    good,
    in_project,
    indented,
    plain,
    redactions,
    view,
    warning,
    warning_lines,
)


@view.register
def _handed_off(result: HandedOff) -> Iterator[Line]:
    done = "Unchanged handoff" if result.status == "duplicate" else "Handed off"
    yield f"{good(done)} {result.id}{in_project(result.project)}"
    yield dim(result.uri)
    # An agent has just sent the text, and need not read it again.
    yield from (Wording(terminal=line) for line in indented(["", plain(result.text)]))
    yield from redactions(result.redacted)
    yield from warning_lines(result.warnings)


@view.register
def _briefing(result: Briefing) -> Iterator[str]:
    for line in brief_lines(result):
        if line.startswith("    !"):
            yield warning(line)
        elif not line or line.startswith(" "):
            yield plain(line)
        else:
            yield bold(line)
    if result.text:
        yield from ("", plain(result.text))
